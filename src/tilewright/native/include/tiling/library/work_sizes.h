// How much of a temporary buffer each high-level API needs. The figures are ours, not the vendor's.
// With the minimum, a call takes one repeat or one row at a time; with the maximum, everything at once.
#pragma once

#include "graph/tensor.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tilewright/library.h"
#include "tiling/platform/platform_ascendc.h"

namespace tilewright::library {

// All the leading dimensions make the rows.
Matrix matrix_of(const ge::Shape& shape);
WorkRate rate_for(Function function, uint32_t type_bytes);
// For a call that can stop anywhere.
WorkBytes bytes_for_lanes(const WorkRate& rate, int64_t count);
// For a call that needs whole rows, and keeps `copies` of each as floats.
WorkBytes bytes_for_rows(const Matrix& shape, int64_t copies);
// For a call that needs all the rows of a column.
WorkBytes bytes_for_columns(const Matrix& shape, int64_t copies);
WorkBytes bytes_for_totals(const Matrix& shape, uint32_t type_bytes);
WorkBytes bytes_for_pattern(Total total, const ge::Shape& shape, ge::DataType type,
                            AscendC::ReducePattern pattern, bool may_overwrite);
WorkBytes bytes_for_broadcast(const ge::Shape& from, const ge::Shape& to, uint32_t type_bytes);

// Of the calls that gather elements by computed places, and of those that convert or select.
inline constexpr WorkRate kGatherRate = {16, 32};
inline constexpr WorkRate kPaddedGatherRate = {24, 32};
inline constexpr WorkRate kConversionRate = {12, 32};

inline bool answer(const WorkBytes& bytes, uint32_t& max_bytes, uint32_t& min_bytes) {
    max_bytes = bytes.max_bytes;
    min_bytes = bytes.min_bytes;
    return true;
}

inline void answer(const WorkRate& rate, uint32_t type_bytes, uint32_t& tensors, uint32_t& extra_bytes) {
    tensors = type_bytes ? (rate.lane_bytes + type_bytes - 1) / type_bytes : 0;
    extra_bytes = rate.extra_bytes;
}

}  // namespace tilewright::library

// The two results of a Get...MaxMinTmpSize function, and the statement that gives them.
#define TILEWRIGHT_SIZES uint32_t &maxValue, uint32_t &minValue
#define TILEWRIGHT_ANSWER(...)           \
    using namespace tilewright::library; \
    return answer(__VA_ARGS__, maxValue, minValue)

// Get<Name>MaxTmpSize and Get<Name>MinTmpSize. The trailing arguments are their parameters.
#define TILEWRIGHT_MAX_AND_MIN(Name, bytes, ...)         \
    inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) { \
        using namespace tilewright::library;             \
        return (bytes).max_bytes;                        \
    }                                                    \
    inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { \
        using namespace tilewright::library;             \
        return (bytes).min_bytes;                        \
    }
