// The host's classes that choose a TCubeTiling. Each choice is valid, but need not be the vendor's.
#pragma once

#include "kernel_tiling/cube_tiling.h"
#include "tilewright/operand.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

using ::TCubeTiling;

enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR, COLUMN_MAJOR };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

// Numbered as ge::DataType, from which users cast.
enum class DataType : int32_t {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_BF16 = 27,
    DT_BFLOAT16 = DT_BF16,
    DT_UNDEFINED = 28,
    DT_INT4 = 29,
    DT_HIFLOAT8 = 34,
    DT_FLOAT8_E5M2 = 35,
    DT_FLOAT8_E4M3FN = 36,
    DT_FLOAT8_E8M0 = 37,
    DT_FLOAT4_E2M1 = 40,
    DT_FLOAT4_E1M2 = 41,
    DT_MAX = 42,
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType = 1;
    bool enableL1CacheUB = false;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    MatrixTraverse traverse = MatrixTraverse::NOSET;
    bool enVecND2NZ = false;

    MatmulConfigParams(int32_t type = 1, bool cachesUb = false,
                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse traverse = MatrixTraverse::NOSET, bool vectorNd2Nz = false)
        : mmConfigType(type),
          enableL1CacheUB(cachesUb),
          scheduleType(schedule),
          traverse(traverse),
          enVecND2NZ(vectorNd2Nz) {}
};

}  // namespace matmul_tiling

namespace tilewright {

// All that the setters have been given. A number below 1 is left to the choice.
struct TilingRequest {
    struct Matrix {
        matmul_tiling::TPosition position = matmul_tiling::TPosition::GM;
        matmul_tiling::CubeFormat format = matmul_tiling::CubeFormat::ND;
        matmul_tiling::DataType type = matmul_tiling::DataType::DT_FLOAT16;
        bool is_transposed = false;
    };
    struct Axis {
        int32_t length = -1;
        int32_t single = -1, min_single = -1, max_single = -1, single_multiple = -1;
        int32_t base = -1;
    };

    Matrix a, b, c, bias;
    Axis m, n, k;
    int32_t cores = 1;
    bool splits_k = false;
    bool has_scales = false;
    bool is_sparse = false;
    bool is_mx = false;
    matmul_tiling::PlatformInfo room = {};
    // The fields that pass through unchanged.
    TCubeTiling given;
};

bool choose_tiling(const TilingRequest& request, TCubeTiling& tiling);

}  // namespace tilewright

namespace matmul_tiling {

// Setters return 0, as the vendor's do for success. What cannot be met makes GetTiling return -1.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform);
    explicit MatmulApiTilingBase(const PlatformInfo& platform) { request_.room = platform; }
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool isTransposed = false);
    int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool isTransposed = false);
    int32_t SetCType(TPosition position, CubeFormat format, DataType type);
    int32_t SetBiasType(TPosition position, CubeFormat format, DataType type);
    int32_t SetDequantType(DequantType type);
    int32_t SetShape(int32_t m, int32_t n, int32_t k);
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb);
    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k);
    int32_t SetBatchNum(int32_t count);
    int32_t EnableBias(bool enabled = false);
    int32_t SetBias(bool enabled = false) { return EnableBias(enabled); }
    int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1);
    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1,
                           int32_t btSize = -1);
    int32_t SetSparse(bool is_sparse = false);
    int32_t SetTraverse(MatrixTraverse traverse);
    void SetMatmulConfigParams(const MatmulConfigParams& params) { SetTraverse(params.traverse); }
    void SetMatmulConfigParams(int32_t = 1, bool = false, ScheduleType = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverse = MatrixTraverse::NOSET, bool = false) {
        SetTraverse(traverse);
    }
    int32_t SetMadType(MatrixMadType type) {
        request_.is_mx = type == MatrixMadType::MXMODE;
        return 0;
    }
    // The choice does not depend on where the scales lie.
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return 0; }
    // The reference marks these two as having no effect yet.
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1,
                          int32_t = -1) {
        return 0;
    }

    int64_t GetTiling(TCubeTiling& tiling, TILEWRIGHT_SITE);
    int32_t GetBaseM() const { return chosen_.baseM; }
    int32_t GetBaseN() const { return chosen_.baseN; }
    int32_t GetBaseK() const { return chosen_.baseK; }
    bool EnableL1BankConflictOptimise() const { return false; }

protected:
    tilewright::TilingRequest request_;
    TCubeTiling chosen_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores);
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1);
    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                           int32_t minN = -1, int32_t minK = -1);
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k);
    void EnableMultiCoreSplitK(bool enabled) { request_.splits_k = enabled; }
    void SetSplitK(bool enabled) { EnableMultiCoreSplitK(enabled); }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const;
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const;
};

class BatchMatmulTiling : public MultiCoreMatmulTiling {
public:
    using MultiCoreMatmulTiling::MultiCoreMatmulTiling;

    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN, int32_t& batchM,
                       int32_t& batchN) const {
        batchM = batchN = 1;
        return MultiCoreMatmulTiling::GetCoreNum(cores, alongM, alongN);
    }
};

}  // namespace matmul_tiling

#define TILEWRIGHT_MATMUL_SPACE(Name)                                                            \
    inline int32_t Name(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& space) { \
        space = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};                   \
        return 0;                                                                                \
    }

TILEWRIGHT_MATMUL_SPACE(MatmulGetTmpBufSize)
TILEWRIGHT_MATMUL_SPACE(MatmulGetTmpBufSizeV2)
TILEWRIGHT_MATMUL_SPACE(MultiCoreMatmulGetTmpBufSize)
TILEWRIGHT_MATMUL_SPACE(MultiCoreMatmulGetTmpBufSizeV2)
TILEWRIGHT_MATMUL_SPACE(BatchMatmulGetTmpBufSize)
TILEWRIGHT_MATMUL_SPACE(BatchMatmulGetTmpBufSizeV2)
#undef TILEWRIGHT_MATMUL_SPACE
