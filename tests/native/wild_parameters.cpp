// Calls whose every number comes from the test.
#include "kernel_operator.h"
using namespace AscendC;

template <typename T, TPosition position = TPosition::VECCALC>
LocalTensor<T> take(TPipe& pipe, uint32_t bytes = 8192) {
    TBuf<position> buffer;
    pipe.InitBuffer(buffer, bytes);
    return buffer.template Get<T>();
}

#define CALL(...) \
    if (call-- == 0) return void(__VA_ARGS__)

__global__ __vector__ void on_vector_core(GM_ADDR memory, int call, int64_t* p) {
    TPipe pipe;
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer((float*)memory);
    const auto x = take<float>(pipe), y = take<float>(pipe), z = take<float>(pipe);
    const auto words = take<uint32_t>(pipe);
    const auto bytes = take<uint8_t>(pipe, 32768);
    const auto halves = take<half>(pipe);
    Duplicate(words, 0, 2048);
    const UnaryRepeatParams one{p[2], p[3], p[4], p[5]};
    const BinaryRepeatParams two{p[2], p[3], p[4], p[5], p[6], p[7]};
    const uint16_t lengths[] = {uint16_t(p[2]), uint16_t(p[3]), uint16_t(p[4]), uint16_t(p[5])};
    const uint32_t to[] = {uint32_t(p[0]), uint32_t(p[1])}, from[] = {uint32_t(p[0]), 1};
    const SliceInfo slices[] = {{to[0], to[1], uint32_t(p[2]), uint32_t(p[3]), uint32_t(p[4])},
                                {uint32_t(p[5]), uint32_t(p[6]), uint32_t(p[7]), 1, 8}};
    uint64_t kept;
    CALL(DataCopy(x, gm[p[1]], p[0]));
    CALL(DataCopy(gm[p[4]], x, DataCopyParams(p[0], p[1], p[2], p[3])));
    CALL(DataCopy(x[p[4]], y, DataCopyParams(p[0], p[1], p[2], p[3])));
    CALL(DataCopyPad(x, gm[p[6]], DataCopyExtParams(p[0], p[1], p[2], p[3], 0), {true, p[4], p[5], 0}));
    CALL(DataCopyPad(gm[p[4]], x, DataCopyExtParams(p[0], p[1], p[2], p[3], 0)));
    CALL(DataCopy(x, gm, Nd2NzParams(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7])));
    CALL(DataCopy(x, y, Nd2NzParams(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7])));
    CALL(DataCopy(gm, x, Nz2NdParamsFull(p[0], p[1], 16, p[3], p[4], p[5], p[6])));
    CALL(DataCopy(x, gm, slices, slices, 2));
    CALL(tilewright::copy_elements({"asc_copy_gm2ub", tilewright::Site::here()}, tilewright::operand(x),
                                   tilewright::operand(gm), p[0]));
    CALL(InitGlobalMemory(gm[p[1]], p[0], 0));
    CALL(gm.SetValue(p[0], gm.GetValue(p[1])));
    CALL(x.SetValue(p[0], y(p[1])));
    CALL(DumpTensor(gm[p[1]], 0, p[0]));
    CALL(Add(z[p[1]], x[p[2]], y, p[0]));
    CALL(Add(z, z, y, p[0], p[1], two));
    CALL(Cast(halves, x, RoundMode::CAST_RINT, p[0], p[1], one));
    CALL(CastDeq<int8_t, int16_t, true, false>(bytes.ReinterpretCast<int8_t>(),
                                               halves.ReinterpretCast<int16_t>(), p[0], p[1], one));
    CALL(ShiftLeft(words, words, p[6], p[0], p[1], one));
    CALL(Duplicate(z, 1, p[0], p[1], p[2], p[3]));
    CALL(CreateVecIndex(z, 1, p[0], p[1], p[2], p[3]));
    CALL(Brcb(z, x, p[0], {p[1], p[2]}));
    CALL(Copy(z, x, p[0], p[1], {p[2], p[3], p[4], p[5]}));
    CALL(Compare(bytes, x, y, CMPMODE::LT, p[0]));
    CALL(Compare(bytes, x, y, CMPMODE::LT, p[0], p[1], two));
    CALL(Compare(x, y, CMPMODE::LT, p[0], two));
    CALL(Select(z, bytes, x, y, SELMODE(p[8] & 3), p[0], p[1], two));
    CALL(Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(z, x, y, p[0], two));
    CALL(Gather(z, x, words, p[3], p[0], p[1], p[2]));
    CALL(Gatherb(z, x, words, p[0], {p[1], p[2]}));
    CALL(GatherMask(z, x, words, p[5] & 1, p[0], {p[1], p[2] % 300, p[3], p[4]}, kept));
    CALL(GatherMask(z, x, p[6], p[5] & 1, p[0], {p[1], p[2] % 300, p[3], p[4]}, kept));
    CALL(WholeReduceMax(z, x, p[0], p[1], p[2], p[3], p[4], ReduceOrder(p[5] & 3)));
    CALL(BlockReduceSum(z, x, p[0], p[1], p[2], p[3], p[4]));
    CALL(ReduceMax(z, x, y, p[0], p[1], p[2], true));
    CALL(ReduceSum(z, x, y, p[0], p[1], p[2]));
    CALL(Sort32(z, x, words, p[0]));
    CALL(MrgSort(z, {x, x, y, y}, MrgSort4Info(lengths, p[6] & 1, p[0], p[1])));
    CALL(Transpose(z, x, bytes, {p[0], p[1], p[2], p[3], TransposeType::TRANSPOSE_NCHW2NHWC}));
    CALL(BilinearInterpolation(halves, halves[2048], words, halves[1024], p[0], p[1], p[5] & 1, p[2], p[3],
                               p[4], bytes));
    CALL(Tanh(z, x, bytes[p[1]], p[0]));
    CALL(SoftMax(z, x, bytes, SoftMaxTiling(), {p[0], p[1], p[0], p[2]}));
    CALL(Sum(z, x, bytes, {to[0], to[1], uint32_t(p[2])}));
    CALL(ReduceProd<float, Pattern::Reduce::AR>(z, x, bytes, to, true));
    CALL(ReduceSum<float, Pattern::Reduce::RA>(z, x, bytes, to, true));
    CALL(CumSum(z, y, x, bytes, {to[0], to[1]}));
    CALL(Broadcast<float, 2, 1>(z, x, to, from, bytes));
    CALL(DropOut(z, x, bytes, 0.5, {to[0], to[1], uint32_t(p[2])}));
    CALL(Arange(z, 0, 1, p[0]));
    CALL(Extract(z, words, x, p[0]));
    CALL(TopK(z, words.ReinterpretCast<int32_t>(), x, {}, {}, bytes, p[3], TopkTiling(),
              {int32_t(p[0]), int32_t(p[1]), int32_t(p[2])}));
    CALL(GroupBarrier<PipeMode::MTE3_MODE>(memory, p[0], p[1]).Arrive(p[2]));
    CALL(ffts_cross_core_sync(pipe_t(p[0] & 15), p[1]));
    CALL(set_flag(pipe_t(p[0] & 15), pipe_t(p[1] & 15), p[2]));
    CALL(pipe_barrier(pipe_t(p[0] & 15)));
    CALL(Duplicate(LocalTensor<float>(TPosition::VECCALC, p[0], p[1]), 0, p[2]));
    CALL(Duplicate(take<float>(pipe, p[0]), 0, p[1]));
}

__global__ __cube__ void on_cube_core(GM_ADDR memory, int call, int64_t* p) {
    TPipe pipe;
    GlobalTensor<half> gm;
    gm.SetGlobalBuffer((half*)memory);
    const auto l1 = take<half, TPosition::A1>(pipe), a = take<half, TPosition::A2>(pipe),
               b = take<half, TPosition::B2>(pipe);
    const auto c = take<float, TPosition::CO1>(pipe), bias = take<float, TPosition::C2>(pipe, 512);
    const uint8_t pads[] = {uint8_t(p[9]), 0, uint8_t(p[10]), 1};
    const FixpipeParamsV220 drain(p[0], p[1], p[2], p[3], false, F322F16, 0, p[4], p[5], p[6], p[7] & 3);
    CALL(LoadData(a, l1, LoadData2DParams(p[0], p[1], p[2], 0, p[3], p[4] & 1, p[5] & 1)));
    CALL(LoadData(l1, gm, LoadData2DParams(p[0], p[1], p[2], 0, p[3], false, p[5] & 1)));
    CALL(LoadDataWithTranspose(b.ReinterpretCast<int8_t>(), l1.ReinterpretCast<int8_t>(),
                               {p[0], p[1], p[2], p[3], p[4], p[5] & 1}));
    CALL(LoadData(p[11] & 1 ? a : b, l1,
                  LoadData3DParamsV2<half>(pads, p[0], p[1], p[2] * 4, p[3], p[4], p[5] * 16, p[6], 1, 2,
                                           p[7], 1, p[8], 1, p[11] & 2, false, 0)));
    CALL(InitConstValue(l1, InitConstValueParams<half>(p[0], p[1], p[2], 0)));
    CALL(DataCopy(bias, l1, DataCopyParams(p[0], p[1], p[2], p[3])));
    CALL(Mmad(c, a, b, MmadParams(p[0], p[1], p[2], p[3] & 3, p[4] & 1, p[5] & 1)));
    CALL(Fixpipe(gm[p[8]], c, drain));
    CALL(Fixpipe<half, float, CFG_NZ>(gm, c, drain));
    CALL(Fixpipe<half, float, CFG_NZ>(l1, c, drain));
}
