// What the host and the kernel share of the high-level API: its tiling structs, and a few enumerations.
// Apart from SoftMaxTiling, each struct has only the vendor's fields that describe the shape.
#pragma once

#include "ascendc/shape_info.h"
#include "tilewright/library_tiling.h"

// clang-format off
#define TILEWRIGHT_SOFTMAX_FIELDS(FIELD)                                                         \
    FIELD(uint32_t, srcM) FIELD(uint32_t, srcK) FIELD(uint32_t, srcSize)                         \
    FIELD(uint32_t, outMaxM) FIELD(uint32_t, outMaxK) FIELD(uint32_t, outMaxSize)                \
    FIELD(uint32_t, splitM) FIELD(uint32_t, splitK) FIELD(uint32_t, splitSize)                   \
    FIELD(uint32_t, reduceM) FIELD(uint32_t, reduceK) FIELD(uint32_t, reduceSize)                \
    FIELD(uint32_t, rangeM) FIELD(uint32_t, tailM) FIELD(uint32_t, tailSplitSize) FIELD(uint32_t, tailReduceSize)
#define TILEWRIGHT_NORM_FIELDS(FIELD) \
    FIELD(uint32_t, bLength) FIELD(uint32_t, sLength) FIELD(uint32_t, hLength) FIELD(uint32_t, originalHLength)
#define TILEWRIGHT_SEPARATE_NORM_FIELDS(FIELD) FIELD(uint32_t, aLength) FIELD(uint32_t, rLength)
#define TILEWRIGHT_BATCH_NORM_FIELDS(FIELD) FIELD(uint32_t, originalBLength) FIELD(uint32_t, meanVarSize)
#define TILEWRIGHT_GROUP_NORM_FIELDS(FIELD)                                                      \
    FIELD(uint32_t, n) FIELD(uint32_t, c) FIELD(uint32_t, hw) FIELD(uint32_t, g) FIELD(uint32_t, d) \
    FIELD(uint32_t, hwAlignSize)
#define TILEWRIGHT_TOPK_FIELDS(FIELD) FIELD(int32_t, tmpLocalSize) FIELD(int32_t, allDataSize)
#define TILEWRIGHT_UNPAD_FIELDS(FIELD) FIELD(uint32_t, srcHeight) FIELD(uint32_t, srcWidth)
#define TILEWRIGHT_PAD_FIELDS(FIELD) TILEWRIGHT_UNPAD_FIELDS(FIELD) FIELD(uint32_t, srcOriWidth)
#define TILEWRIGHT_TRANSPOSE_FIELDS(FIELD) \
    FIELD(uint32_t, param0) FIELD(uint32_t, param1) FIELD(uint32_t, param2) FIELD(uint32_t, param3)
// clang-format on

TILEWRIGHT_LIBRARY_TILING(SoftMaxTiling, TILEWRIGHT_SOFTMAX_FIELDS)
TILEWRIGHT_LIBRARY_TILING(LogSoftMaxTiling, TILEWRIGHT_SOFTMAX_FIELDS)
TILEWRIGHT_LIBRARY_TILING(LayerNormTiling, TILEWRIGHT_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(LayerNormGradTiling, TILEWRIGHT_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(LayerNormGradBetaTiling, TILEWRIGHT_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(RmsNormTiling, TILEWRIGHT_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(DeepNormTiling, TILEWRIGHT_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(LayerNormSeparateTiling, TILEWRIGHT_SEPARATE_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(BatchNormTiling, TILEWRIGHT_BATCH_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(GroupNormTiling, TILEWRIGHT_GROUP_NORM_FIELDS)
TILEWRIGHT_LIBRARY_TILING(TopkTiling, TILEWRIGHT_TOPK_FIELDS)
TILEWRIGHT_LIBRARY_TILING(PadTiling, TILEWRIGHT_PAD_FIELDS)
TILEWRIGHT_LIBRARY_TILING(UnPadTiling, TILEWRIGHT_UNPAD_FIELDS)
TILEWRIGHT_LIBRARY_TILING(ConfusionTransposeTiling, TILEWRIGHT_TRANSPOSE_FIELDS)

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

}  // namespace AscendC

namespace tilewright::library {

// `splitM` is about as many rows as the work area holds. The kernel side goes by the area itself.
template <typename Tiling = SoftMaxTiling>
constexpr Tiling softmax_tiling(uint32_t rows, uint32_t columns, uint32_t statistic_bytes,
                                uint32_t work_bytes) {
    constexpr uint32_t kBytesBesideRow = 384, kBlockRows = 8;
    uint32_t split = work_bytes / (columns * sizeof(float) + kBytesBesideRow);
    split = split >= rows ? rows : split > kBlockRows ? split / kBlockRows * kBlockRows : split;
    if (split == 0) split = 1;
    const uint32_t block = statistic_bytes ? 32 / statistic_bytes : 0, tail = rows % split;
    return {rows,         columns, rows * columns,  rows,        block, rows * block,
            split,        columns, split * columns, split,       block, split * block,
            rows / split, tail,    tail * columns,  tail * block};
}

}  // namespace tilewright::library
