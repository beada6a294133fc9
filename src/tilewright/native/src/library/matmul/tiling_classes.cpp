// The host's tiling classes, which only collect wishes.
#include "common/types.h"
#include "link/faults.h"
#include "tiling/matmul_tiling.h"

namespace matmul_tiling {
namespace {

using Axis = tilewright::TilingRequest::Axis;

int32_t set_axes(tilewright::TilingRequest& request, int32_t Axis::* field, int32_t m, int32_t n, int32_t k) {
    request.m.*field = m;
    request.n.*field = n;
    request.k.*field = k;
    return 0;
}

template <typename T>
int32_t set(T& field, const T& value) {
    field = value;
    return 0;
}

int32_t set_all(std::initializer_list<int32_t*> fields, std::initializer_list<int32_t> values) {
    const int32_t* value = values.begin();
    for (int32_t* field : fields) *field = *value++;
    return 0;
}

// Only against the lengths that the user gave: the vendor's split across cores need not be ours.
void check_fixed_split(const tilewright::Call& call, const char* name, const Axis& axis, int64_t whole,
                       int64_t granule) {
    const int64_t length = axis.single > 0 ? axis.single : axis.length > 0 ? axis.length : whole;
    if (axis.base <= tilewright::round_up(length, granule)) return;
    tilewright::report_now(
        "reference.fixed-split", call,
        tilewright::JsonObject().with("parameter", name).with("value", axis.base).with("length", length));
}

}  // namespace

MatmulApiTilingBase::MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using platform_ascendc::CoreMemType;
    platform.GetCoreMemSize(CoreMemType::L1, request_.room.l1Size);
    platform.GetCoreMemSize(CoreMemType::L0_A, request_.room.l0ASize);
    platform.GetCoreMemSize(CoreMemType::L0_B, request_.room.l0BSize);
    platform.GetCoreMemSize(CoreMemType::L0_C, request_.room.l0CSize);
    platform.GetCoreMemSize(CoreMemType::UB, request_.room.ubSize);
}

int32_t MatmulApiTilingBase::SetAType(TPosition position, CubeFormat format, DataType type,
                                      bool isTransposed) {
    return set(request_.a, {position, format, type, isTransposed});
}

int32_t MatmulApiTilingBase::SetBType(TPosition position, CubeFormat format, DataType type,
                                      bool isTransposed) {
    return set(request_.b, {position, format, type, isTransposed});
}

int32_t MatmulApiTilingBase::SetCType(TPosition position, CubeFormat format, DataType type) {
    return set(request_.c, {position, format, type});
}

int32_t MatmulApiTilingBase::SetBiasType(TPosition position, CubeFormat format, DataType type) {
    return set(request_.bias, {position, format, type});
}

int32_t MatmulApiTilingBase::SetDequantType(DequantType type) {
    return set(request_.has_scales, type == DequantType::TENSOR);
}

int32_t MatmulApiTilingBase::SetShape(int32_t m, int32_t n, int32_t k) {
    return set_axes(request_, &Axis::length, m, n, k);
}

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    TCubeTiling& t = request_.given;
    return set_all({&t.M, &t.N, &t.Ka, &t.Kb}, {m, n, ka, kb});
}

int32_t MatmulApiTilingBase::SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return set_all({&t.ALayoutInfoB, &t.ALayoutInfoS, &t.ALayoutInfoN, &t.ALayoutInfoG, &t.ALayoutInfoD},
                   {b, s, n, g, d});
}

int32_t MatmulApiTilingBase::SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return set_all({&t.BLayoutInfoB, &t.BLayoutInfoS, &t.BLayoutInfoN, &t.BLayoutInfoG, &t.BLayoutInfoD},
                   {b, s, n, g, d});
}

int32_t MatmulApiTilingBase::SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return set_all({&t.CLayoutInfoB, &t.CLayoutInfoS1, &t.CLayoutInfoN, &t.CLayoutInfoG, &t.CLayoutInfoS2},
                   {b, s, n, g, d});
}

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n,
                                                   int32_t k) {
    const int32_t batch = batchA > batchB ? batchA : batchB;
    SetALayout(batchA, m, 1, 1, k);
    SetBLayout(batchB, n, 1, 1, k);
    SetCLayout(batch, m, 1, 1, n);
    return SetBatchNum(batch);
}

int32_t MatmulApiTilingBase::SetBatchNum(int32_t count) { return set(request_.given.BatchNum, count); }

int32_t MatmulApiTilingBase::EnableBias(bool enabled) { return set<int32_t>(request_.given.isBias, enabled); }

int32_t MatmulApiTilingBase::SetFixSplit(int32_t baseM, int32_t baseN, int32_t baseK) {
    return set_axes(request_, &Axis::base, baseM, baseN, baseK);
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1Size, int32_t l0CSize, int32_t ubSize, int32_t) {
    const auto limit = [](uint64_t& bytes, int32_t given) {
        if (given >= 0 && static_cast<uint64_t>(given) < bytes) bytes = given;
    };
    limit(request_.room.l1Size, l1Size);
    limit(request_.room.l0CSize, l0CSize);
    limit(request_.room.ubSize, ubSize);
    return 0;
}

int32_t MatmulApiTilingBase::SetSparse(bool is_sparse) {
    request_.is_sparse = is_sparse;
    return 0;
}

int32_t MatmulApiTilingBase::SetTraverse(MatrixTraverse traverse) {
    return traverse == MatrixTraverse::NOSET
               ? 0
               : set<int32_t>(request_.given.iterateOrder, traverse == MatrixTraverse::FIRSTN);
}

int64_t MatmulApiTilingBase::GetTiling(TCubeTiling& tiling, tilewright::Site site) {
    if (!tilewright::choose_tiling(request_, chosen_)) return -1;
    const tilewright::Call call{"GetTiling", site};
    check_fixed_split(call, "baseM", request_.m, chosen_.M, 16);
    check_fixed_split(call, "baseN", request_.n, chosen_.N,
                      request_.a.type == DataType::DT_INT4   ? 64
                      : request_.a.type == DataType::DT_INT8 ? 32
                                                             : 16);
    if (request_.splits_k && chosen_.isBias) tilewright::report_now("reference.bias-with-split-k", call, {});
    return set(tiling, chosen_);
}

int32_t MultiCoreMatmulTiling::SetDim(int32_t cores) { return set(request_.cores, cores); }

int32_t MultiCoreMatmulTiling::SetSingleShape(int32_t m, int32_t n, int32_t k) {
    return set_axes(request_, &Axis::single, m, n, k);
}

int32_t MultiCoreMatmulTiling::SetSingleRange(int32_t maxM, int32_t maxN, int32_t maxK, int32_t minM,
                                              int32_t minN, int32_t minK) {
    set_axes(request_, &Axis::max_single, maxM, maxN, maxK);
    return set_axes(request_, &Axis::min_single, minM, minN, minK);
}

int32_t MultiCoreMatmulTiling::SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    return set_axes(request_, &Axis::single_multiple, m, n, k);
}

int32_t MultiCoreMatmulTiling::GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return set_all({&m, &n, &k}, {chosen_.singleCoreM, chosen_.singleCoreN, chosen_.singleCoreK});
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
    if (chosen_.usedCoreNum == 0) return -1;
    cores = chosen_.usedCoreNum;
    alongM = tilewright::ceil_div(request_.m.length > 0 ? request_.m.length : chosen_.M, chosen_.singleCoreM);
    alongN = tilewright::ceil_div(request_.n.length > 0 ? request_.n.length : chosen_.N, chosen_.singleCoreN);
    return 0;
}

}  // namespace matmul_tiling
