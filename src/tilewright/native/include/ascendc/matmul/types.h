// The template arguments of a Matmul object: its matrices, its constant tiling and its callbacks.
#pragma once

#include "ascendc/matmul/config.h"
#include "ascendc/tensor.h"
#include "ascendc/utilities.h"
#include "tilewright/matmul.h"

// A field of 0 is left to the tiling that Init is given.
struct MatmulApiStaticTiling : TCubeTiling {
    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::MatmulApiStaticTiling;

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = ISTRANS;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool ibShare = IBSHARE;
    static constexpr TPosition srcPos = SRCPOS;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, typename TYPE,
          bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static_assert(POSITION == TPosition::GM && INDEX_POSITION == TPosition::GM &&
                      std::is_same_v<TYPE, int8_t> && ISTRANS,
                  "a sparse factor is a transposed matrix of int8_t, in GM with its index");
    static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, typename TYPE,
          bool ISTRANS = false, TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT,
          bool SCALE_ISTRANS = ISTRANS, TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS> {
    static_assert(SCALE_POSITION == TPosition::GM && SCALE_FORMAT == CubeFormat::ND,
                  "unsupported: the scales of an MX product other than in GM as ND");
    static constexpr TPosition scalePosition = SCALE_POSITION;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_ISTRANS;
    static constexpr TPosition srcScalePos = SCALE_SRCPOS;
};

template <typename T>
struct GetMmDstType {
    using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};
template <typename T>
using GetDstType = GetMmDstType<T>;

// Not in the reference, but public kernels call it. The empty pack lets a kernel's own win.
template <typename T, typename... None>
    requires(sizeof...(None) == 0 && std::is_integral_v<T>)
constexpr T Align(T value, std::type_identity_t<T> multiple, None...) {
    return CeilAlign(value, multiple);
}

struct DataCopyOutParams {
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0, cbufWorkspaceAddr = 0;
};

template <
    void (*DataCopyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
    void (*CopyA1)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
    void (*CopyB1)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = DataCopyOut;
    static constexpr auto CopyA1Ptr = CopyA1;
    static constexpr auto CopyB1Ptr = CopyB1;
};

namespace Impl {
inline constexpr int32_t L1_SIZE = 512 * 1024;
namespace Detail {
template <const auto& config, typename... Types>
struct MatmulPolicy {};
template <const auto& config, typename... Types>
struct MatmulWithScalePolicy {};
// It keeps other blocks in L1, which changes no result.
template <const auto& config, typename... Types>
struct NBuffer33MatmulPolicy {};
}  // namespace Detail
}  // namespace Impl

// Both factors get the same share of K in L1, twice over.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1Size = Impl::L1_SIZE) {
    constexpr int64_t kL0Bytes = 64 * 1024, kL0CBytes = 128 * 1024;
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (!config.basicM || !config.basicN || !config.basicK) return tiling;
    tiling.singleCoreM = config.singleCoreM;
    tiling.singleCoreN = config.singleCoreN;
    tiling.singleCoreK = config.singleCoreK;
    tiling.baseM = config.basicM;
    tiling.baseN = config.basicN;
    tiling.baseK = config.basicK;
    const int64_t a_bytes = tilewright::bytes_of<typename A::T>(config.basicM * config.basicK);
    const int64_t b_bytes = tilewright::bytes_of<typename B::T>(config.basicN * config.basicK);
    const int64_t room = l1Size - config.basicN * (sizeof(typename Bias::T) + sizeof(uint64_t));
    const int64_t fitting = room / (2 * (a_bytes + b_bytes)),
                  needed = (config.singleCoreK - 1) / config.basicK + 1;
    tiling.isBias = config.enableSetBias;
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = tiling.stepKb = fitting < 1 ? 1 : fitting < needed ? fitting : needed;
    tiling.depthA1 = tiling.depthB1 = fitting < 1 ? 1 : 2 * tiling.stepKa;
    tiling.dbL0A = 2 * a_bytes <= kL0Bytes ? 2 : 1;
    tiling.dbL0B = 2 * b_bytes <= kL0Bytes ? 2 : 1;
    tiling.dbL0C = 2 * config.basicM * config.basicN * sizeof(float) <= kL0CBytes ? 2 : 1;
    return tiling;
}

}  // namespace AscendC

#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) \
    template <const auto&, typename...>   \
    class MATMUL_POLICY = ::AscendC::Impl::Detail::DEFAULT

namespace tilewright {

constexpr const MatmulConfig& config_of(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& config_of(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

constexpr TCubeTiling with_constants(TCubeTiling tiling, const MatmulConfig& config) {
    if (config.iterateOrder != IterateOrder::UNDEF)
        tiling.iterateOrder = static_cast<int>(config.iterateOrder);
    return tiling;
}

constexpr TCubeTiling with_constants(TCubeTiling tiling, const MatmulApiStaticTiling& constants) {
#define TILEWRIGHT_TAKE_CONSTANT(type, name) \
    if (constants.name > 0) tiling.name = constants.name;
    TILEWRIGHT_CUBE_TILING_FIELDS(TILEWRIGHT_TAKE_CONSTANT)
#undef TILEWRIGHT_TAKE_CONSTANT
    return with_constants(tiling, constants.cfg);
}

constexpr MatmulOptions options_of(const MatmulConfig& config) {
    return {config.doMultiDataLoad || config.doSpecialMDL,
            config.enUnitFlag,
            config.intrinsicsCheck,
            config.isBiasBatch,
            config.isEnableChannelSplit,
            config.enableRelu,
            config.scheduleType == ScheduleType::OUTER_PRODUCT,
            config.isPartialOutput,
            config.intraBlockPartSum,
            config.doBasicBlock || config.doSpecialBasicBlock,
            config.enableEnd,
            config.enableGetTensorC,
            config.iterateMode,
            config.doMTE2Preload,
            config.basicM,
            config.basicN,
            config.basicK};
}

template <auto copy>
void load_by_callback(const MatmulObject& object, const Ref& l1, const void* matrix, int row, int column,
                      int rows, int columns) {
    copy({l1, AscendC::TPosition::A1}, matrix, row, column, rows, columns, object.user_tiling,
         object.user_data);
}

template <auto copy>
void store_by_callback(const MatmulObject& object, const void* place, const Ref& l0c, int rows, int columns,
                       int pitch) {
    const AscendC::DataCopyOutParams params{uint16_t((columns + 15) / 16),
                                            uint16_t(2 * rows),
                                            0,
                                            uint32_t(pitch),
                                            uint16_t(columns),
                                            false,
                                            object.scale};
    copy(place, {l0c, AscendC::TPosition::CO1}, &params, object.user_tiling, object.user_data);
}

template <typename Described, auto copy = nullptr>
constexpr Matrix matrix_of() {
    Matrix matrix{kTypeOf<typename Described::T>, static_cast<MatrixFormat>(Described::format),
                  static_cast<BatchLayout>(Described::layout), Described::ibShare, Described::isTrans};
    if constexpr (copy != nullptr) matrix.loader = load_by_callback<copy>;
    matrix.is_sparse = requires { Described::indexPosition; };
    matrix.is_scaled = requires { Described::scalePosition; };
    return matrix;
}

template <auto copy>
constexpr TileStorer storer_of() {
    if constexpr (copy != nullptr) return store_by_callback<copy>;
    return nullptr;
}

}  // namespace tilewright
