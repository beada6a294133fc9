// MatmulConfig and the functions that make one. As with the vendor's, these names have no namespace.
#pragma once

#include <cstdint>

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR, COLUMN_MAJOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255,
};

// In the order of the reference page, since users fill it by position too.
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0;
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false;
    bool doIBShareNorm = false, doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 0;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                       bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                                       bool enUnitFlag = true, bool enableMixDualMaster = false,
                                       BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH) {
    return {.doNorm = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .batchMode = bmmMode,
            .enableReuse = isMsgReuse,
            .iterateOrder = iterateOrder,
            .scheduleType = scheduleType,
            .enableMixDualMaster = enableMixDualMaster,
            .bmmOutMode = bmmOutMode};
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                    bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false, bool enableKdimReorderLoad = false) {
    return {.doMultiDataLoad = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .doMTE2Preload = doMTE2Preload,
            .enUnitFlag = enUnitFlag,
            .isPerTensor = isPerTensor,
            .hasAntiQuantOffset = hasAntiQuantOffset,
            .enableReuse = isMsgReuse,
            .enableUBReuse = enableUBReuse,
            .enableL1CacheUB = enableL1CacheUB,
            .enableMixDualMaster = enableMixDualMaster,
            .enableKdimReorderLoad = enableKdimReorderLoad};
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
    MatmulConfig config =
        GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    return {.doBasicBlock = true,
            .basicM = basicM,
            .basicN = basicN,
            .basicK = basicK,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enUnitFlag = false,
            .batchMode = bmmMode};
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
    return {.intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .doIBShareNorm = true,
            .batchMode = bmmMode,
            .enableDoubleCache = isDoubleCache};
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 256, 64);

struct MatmulShapeParams {
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t basicM = 0, basicN = 0, basicK = 0;

    constexpr void apply_to(MatmulConfig& config) const {
        config.singleCoreM = singleCoreM;
        config.singleCoreN = singleCoreN;
        config.singleCoreK = singleCoreK;
        config.basicM = basicM;
        config.basicN = basicN;
        config.basicK = basicK;
    }
};

struct MatmulQuantParams {
    bool isPerTensor = false, hasAntiQuantOffset = false;

    constexpr void apply_to(MatmulConfig& config) const {
        config.isPerTensor = isPerTensor;
        config.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};

struct MatmulBatchParams {
    bool isNBatch = false;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;

    constexpr void apply_to(MatmulConfig& config) const {
        config.isNBatch = isNBatch;
        config.batchMode = batchMode;
        config.isBiasBatch = isBiasBatch;
        config.bmmOutMode = bmmOutMode;
    }
};

struct MatmulFuncParams {
    bool intrinsicsLimit = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true, enableUBReuse = true, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;

    constexpr void apply_to(MatmulConfig& config) const {
        config.intrinsicsCheck = intrinsicsLimit;
        config.enVecND2NZ = enVecND2NZ;
        config.enableDoubleCache = enableDoubleCache;
        config.enableL1CacheUB = enableL1CacheUB;
        config.doMTE2Preload = doMTE2Preload;
        config.iterateOrder = iterateOrder;
        config.scheduleType = scheduleType;
        config.enableReuse = enableReuse;
        config.enableUBReuse = enableUBReuse;
        config.isPartialOutput = isPartialOutput;
        config.isA2B2Shared = isA2B2Shared;
        config.isEnableChannelSplit = isEnableChannelSplit;
        config.enableKdimReorderLoad = enableKdimReorderLoad;
        config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    }
};

template <MatmulConfigMode mode, typename... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
    constexpr MatmulConfig kDefaults[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = kDefaults[static_cast<int>(mode)];
    (params.apply_to(config), ...);
    return config;
}

namespace AscendC {
using ::BatchMode, ::BatchOutMode, ::CubeFormat, ::IterateMode, ::IterateOrder, ::LayoutMode, ::ScheduleType;
using ::CFG_IBSHARE_NORM, ::CFG_MDL, ::CFG_NORM, ::MatmulConfig, ::MatmulConfigMode;
using ::GetBasicConfig, ::GetIBShareNormConfig, ::GetMDLConfig, ::GetMMConfig, ::GetNormalConfig,
    ::GetSpecialMDLConfig;
using ::MatmulBatchParams, ::MatmulFuncParams, ::MatmulQuantParams, ::MatmulShapeParams;
}  // namespace AscendC
