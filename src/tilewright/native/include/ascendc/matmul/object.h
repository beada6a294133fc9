// The Matmul object. It only keeps what it is told; the runtime turns that into instructions.
#pragma once

#include "ascendc/matmul/types.h"
#include "ascendc/pipe.h"
#include "ascendc/system.h"
#include "tilewright/rules.h"

namespace tilewright {

template <bool kIsClient, class A, class B, class C, class Bias, const auto& kConfig, class Callbacks>
class MatmulApi {
    template <typename T>
    using Global = AscendC::GlobalTensor<T>;
    template <typename T>
    using Local = AscendC::LocalTensor<T>;
    static constexpr MatmulConfig kSwitches = config_of(kConfig);

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using SrcT = typename A::T;
    using SrcAT = typename A::T;
    using SrcBT = typename B::T;
    using DstT = typename C::T;
    using BiasT = typename Bias::T;

    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) {
        matmul_init(object_, with_constants(tiling ? *tiling : TCubeTiling{}, kConfig));
    }
    void End() { matmul_end(object_); }

    void SetOrgShape(int m, int n, int k, TILEWRIGHT_SITE) { SetOrgShape(m, n, k, k, 0, site); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableSetOrgShape)
            report_left_out({"SetOrgShape", site}, "enableSetOrgShape");
        matmul_set_whole({"SetOrgShape", site}, object_, {m, n, ka, kb, kc, true});
    }
    void SetTail(int m = -1, int n = -1, int k = -1, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableSetTail) report_left_out({"SetTail", site}, "enableSetTail");
        SetSingleShape(m, n, k);
    }
    void SetSingleShape(int m, int n, int k) {
        const Extents& now = object_.single;
        object_.single = {m == -1 ? now.m : m, n == -1 ? now.n : n, k == -1 ? now.k : k};
        object_.starts_over = true;
    }

    // Each takes a GlobalTensor, or a LocalTensor in UB or L1.
    template <template <typename> class Tensor>
    void SetTensorA(const Tensor<SrcAT>& matrix, bool isTransposed = false, TILEWRIGHT_SITE) {
        object_.a.is_transposed = isTransposed;
        set_input({"SetTensorA", site}, MatmulInput::a, matrix);
    }
    template <template <typename> class Tensor>
    void SetTensorB(const Tensor<SrcBT>& matrix, bool isTransposed = false, TILEWRIGHT_SITE) {
        object_.b.is_transposed = isTransposed;
        set_input({"SetTensorB", site}, MatmulInput::b, matrix);
    }
    template <template <typename> class Tensor>
    void SetBias(const Tensor<BiasT>& bias, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableSetBias)
            require({"SetBias", site}, false, "enableSetBias in the MatmulConfig", 0,
                    "true, or no bias is added");
        set_input({"SetBias", site}, MatmulInput::bias, bias);
    }
    template <template <typename> class Tensor>
    void SetQuantVector(const Tensor<uint64_t>& scales, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableQuantVector)
            report_left_out({"SetQuantVector", site}, "enableQuantVector");
        set_input({"SetQuantVector", site}, MatmulInput::scales, scales);
    }
    void SetTensorA(SrcAT, TILEWRIGHT_SITE) { unsupported({"SetTensorA", site}, "SetTensorA of a scalar"); }
    void SetTensorB(SrcBT, TILEWRIGHT_SITE) { unsupported({"SetTensorB", site}, "SetTensorB of a scalar"); }
    template <typename T>
    void SetTensorScaleA(const Global<T>& scales, bool isTransposed = false) {
        object_.a.block_scales = operand(scales);
        object_.a.scales_are_transposed = isTransposed && A::isScaleTrans;
    }
    template <typename T>
    void SetTensorScaleB(const Global<T>& scales, bool isTransposed = true) {
        object_.b.block_scales = operand(scales);
        object_.b.scales_are_transposed = isTransposed && B::isScaleTrans;
    }
    void SetSparseIndex(const Global<uint8_t>& index, TILEWRIGHT_SITE) {
        require_on_chip({"SetSparseIndex", site});
        object_.sparse_index = operand(index);
    }
    void SetQuantScalar(uint64_t scale, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableQuantVector)
            report_left_out({"SetQuantScalar", site}, "enableQuantVector");
        object_.scale = scale;
        object_.has_scale = true;
        object_.scales = {};
    }
    void DisableBias() { object_.bias = {}; }
    void ClearBias() { DisableBias(); }
    void SetHF32(bool enabled = false, int32_t mode = 0, TILEWRIGHT_SITE) {
        const Call call{"SetHF32", site};
        require_on_chip(call);
        recommend(call, !(kIsClient && enabled), "enableHF32", enabled,
                  "0, unless ASCENDC_CUBE_ONLY is defined");
        recommend(call, mode == 0 || mode == 1, "transMode", mode, "0 or 1");
        object_.in_hf32 = enabled;
        object_.hf32_ties_away = mode == 1;
    }
    void SetBatchNum(int32_t a, int32_t b) { batch_ = {a, b}; }
    void SetUserDefInfo(uint64_t tiling) { object_.user_tiling = tiling; }
    void SetSelfDefineData(uint64_t data, TILEWRIGHT_SITE) {
        if constexpr (!kSwitches.enableSetDefineData)
            report_left_out({"SetSelfDefineData", site}, "enableSetDefineData");
        object_.user_data = data;
    }
    void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
    uint8_t GetSubBlockIdx() const { return kIsClient ? AscendC::GetSubBlockIdx() : sub_block_; }
    // Only chips whose cube shares a core with UB need this space.
    void SetLocalWorkspace(const Local<uint8_t>&) {}
    template <typename T>
    void SetWorkspace(const Global<T>& workspace) {
        object_.workspace = {workspace.ref_, kTypeOf<DstT>, sizeof(DstT)};
    }
    template <typename T>
    void SetWorkspace(const T* workspace, int) {
        object_.workspace = {locate(workspace), kTypeOf<DstT>, sizeof(DstT)};
    }

    template <bool sync = true>
    bool Iterate(bool accumulates = false, TILEWRIGHT_SITE) {
        recommend_one_master({"Iterate", site});
        return matmul_iterate({"Iterate", site}, object_, sync, accumulates, nullptr);
    }
    template <bool sync = true, typename T>
    bool Iterate(bool accumulates, const Local<T>& result, TILEWRIGHT_SITE) {
        const Operand own = operand(result);
        return matmul_iterate({"Iterate", site}, object_, true, accumulates, &own);
    }

    template <bool sync = true, bool doPad = false, template <typename> class Tensor>
    void GetTensorC(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false, TILEWRIGHT_SITE) {
        matmul_get_tile({"GetTensorC", site}, object_, {operand(c), atomic, sequential}, nullptr);
    }
    // The last four are obsolete, and are to be left at 0.
    template <bool sync = true, bool doPad = false>
    void GetTensorC(const Local<DstT>& c, uint8_t atomic, bool sequential, uint32_t height,
                    uint32_t width = 0, uint32_t srcGap = 0, uint32_t dstGap = 0, TILEWRIGHT_SITE) {
        if (height || width || srcGap || dstGap) unsupported({"GetTensorC", site}, "GetTensorC with padding");
        GetTensorC<sync>(c, atomic, sequential, site);
    }
    template <bool sync = true>
    void GetTensorC(const Global<DstT>& gm, const Local<DstT>& c, uint8_t atomic = 0, bool sequential = false,
                    TILEWRIGHT_SITE) {
        const Operand copy = operand(c);
        matmul_get_tile({"GetTensorC", site}, object_, {operand(gm), atomic, sequential}, &copy);
    }
    template <bool sync = true>
    Global<DstT> GetTensorC(uint8_t = 0, bool = false, TILEWRIGHT_SITE) {
        return next_result({"GetTensorC", site});
    }
    void AsyncGetTensorC(const Local<DstT>& c, TILEWRIGHT_SITE) { GetTensorC<false>(c, 0, true, site); }
    // What a high-level API leaves in UB is ordered before its uses already.
    void WaitGetTensorC(TILEWRIGHT_SITE) { require_on_chip({"WaitGetTensorC", site}); }

    template <bool sync = true, template <typename> class Tensor>
    void IterateAll(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false, bool willWait = false,
                    bool isFake = false, TILEWRIGHT_SITE) {
        matmul_iterate_all({"IterateAll", site}, object_, {operand(c), atomic, sequential},
                           completion(sync, willWait), isFake);
    }
    void WaitIterateAll(TILEWRIGHT_SITE) { matmul_wait({"WaitIterateAll", site}, object_); }

    template <bool sync = true, bool willWait = false, template <typename> class Tensor>
        requires kIsClient
    void IterateBatch(const Tensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool sequential,
                      uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, bool accumulates = false,
                      uint8_t atomic = 0, TILEWRIGHT_SITE) {
        iterate_batch(site, {operand(c), atomic, sequential}, {batchA, batchB, strideA, strideB}, accumulates,
                      completion(sync, willWait));
    }
    template <template <typename> class Tensor>
        requires(!kIsClient)
    void IterateBatch(const Tensor<DstT>& c, bool accumulates, uint8_t atomic, bool sequential,
                      uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, TILEWRIGHT_SITE) {
        iterate_batch(site, {operand(c), atomic, sequential},
                      {batch_.a_count, batch_.b_count, strideA, strideB}, accumulates, Completion::awaited);
    }
    template <bool sync = true, bool willWait = false>
    void IterateNBatch(uint32_t loops, uint32_t batchA, uint32_t batchB, bool sequential,
                       uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, TILEWRIGHT_SITE) {
        matmul_iterate_batch({"IterateNBatch", site}, object_, {object_.workspace, 0, sequential},
                             {batchA, batchB, strideA, strideB, loops}, completion(sync, willWait));
    }
    void WaitIterateBatch(TILEWRIGHT_SITE) { matmul_wait({"WaitIterateBatch", site}, object_); }
    template <bool sync = true>
    Global<DstT> GetBatchTensorC(uint32_t, uint32_t, bool = false, TILEWRIGHT_SITE) {
        return next_result({"GetBatchTensorC", site});
    }
    template <bool sync = true>
    void GetBatchTensorC(const Local<DstT>& c, uint32_t, uint32_t, bool = false, TILEWRIGHT_SITE) {
        matmul_copy_result({"GetBatchTensorC", site}, object_, operand(c));
    }
    template <bool sync = true, typename... Arguments>
    auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<sync>(arguments...);
    }

private:
    static void recommend_one_master(const Call& call) {
        if constexpr (kSwitches.enableMixDualMaster)
            recommend(call, false, "enableMixDualMaster in the MatmulConfig", 1, "0, or use IterateAll");
    }
    static constexpr Completion completion(bool sync, bool will_wait) {
        return sync ? Completion::awaited : will_wait ? Completion::awaited_later : Completion::never_awaited;
    }
    template <typename T>
    void set_input(const Call& call, MatmulInput which, const Global<T>& tensor) {
        matmul_set_input(call, object_, which, operand(tensor), 0);
    }
    template <typename T>
    void set_input(const Call& call, MatmulInput which, const Local<T>& tensor) {
        matmul_set_input(call, object_, which, operand(tensor), tensor.GetLength());
    }
    void iterate_batch(Site site, const Delivery& delivery, const BatchCall& batch, bool accumulates,
                       Completion end) {
        recommend_one_master({"IterateBatch", site});
        if (accumulates) unsupported({"IterateBatch", site}, "IterateBatch with enPartialSum");
        matmul_iterate_batch({"IterateBatch", site}, object_, delivery, batch, end);
    }
    Global<DstT> next_result(const Call& call) {
        Global<DstT> result;
        result.ref_ = matmul_take_result(call, object_);
        return result;
    }

    MatmulObject object_{kIsClient,
                         options_of(kSwitches),
                         matrix_of<A, Callbacks::CopyA1Ptr>(),
                         matrix_of<B, Callbacks::CopyB1Ptr>(),
                         matrix_of<C>(),
                         C::pos != AscendC::TPosition::GM,
                         storer_of<Callbacks::DataCopyOutPtr>()};
    BatchCall batch_ = {0, 0};
    uint8_t sub_block_ = 0;
};

// Each object is followed by its tiling, which a lone one may leave out.
template <typename... Arguments>
std::integral_constant<int64_t, (sizeof...(Arguments) + 1) / 2> count_matmuls(Arguments&&...);

inline void init_matmuls() {}

// A lone object may get its tiling later, from Init.
template <typename Object>
void init_matmuls(Object& object) {
    object.Init(nullptr);
}

template <typename Object, typename... Others>
void init_matmuls(Object& object, const TCubeTiling* tiling, Others&&... others) {
    object.Init(tiling);
    init_matmuls(others...);
}

}  // namespace tilewright

namespace AscendC {

#define TILEWRIGHT_MATMUL_PARAMETERS                                              \
    template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, \
              const auto& MM_CFG = CFG_NORM, class MM_CB = MatmulCallBackFunc<>,  \
              MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>

TILEWRIGHT_MATMUL_PARAMETERS
class MatmulImpl : public tilewright::MatmulApi<false, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB> {};

TILEWRIGHT_MATMUL_PARAMETERS
class MatmulClient : public tilewright::MatmulApi<true, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB> {};

#ifdef ASCENDC_CUBE_ONLY

TILEWRIGHT_MATMUL_PARAMETERS
using Matmul = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

#define REGIST_MATMUL_OBJ(pipe, workspace, ...) ::tilewright::init_matmuls(__VA_ARGS__)

#else

TILEWRIGHT_MATMUL_PARAMETERS
using Matmul = MatmulClient<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

// From here on the cube core only serves the vector cores, so it leaves the user's function.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                      \
    if (::tilewright::register_matmuls({"REGIST_MATMUL_OBJ", ::tilewright::Site::here()}, workspace, \
                                       decltype(::tilewright::count_matmuls(__VA_ARGS__))::value))   \
        return;                                                                                      \
    ::tilewright::init_matmuls(__VA_ARGS__)

#endif
#undef TILEWRIGHT_MATMUL_PARAMETERS

#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}
