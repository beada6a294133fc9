// Upper bounds on what schedule.cpp asks for, from a shape alone.
#include "tiling/library/work_sizes.h"

#include "library/sweep.h"

namespace tilewright::library {
namespace {

constexpr int64_t kMinLanes = 64;
constexpr int64_t kFloatBytes = sizeof(float);
// No formula keeps more values of one number a row at a time.
constexpr int64_t kRowValues = 6;

WorkBytes between(int64_t max_bytes, int64_t min_bytes) {
    const auto narrow = [](int64_t bytes) {
        return static_cast<uint32_t>(bytes < INT32_MAX ? round_up(bytes, kBlockBytes) : INT32_MAX);
    };
    return {narrow(max_bytes > min_bytes ? max_bytes : min_bytes), narrow(min_bytes)};
}

// The values of each row, and the room to reduce or to unpack it.
int64_t bytes_beside(int64_t rows) {
    return kRowValues * round_up(rows * kBlockBytes, kRepeatBytes) + (rows + 1) * kRepeatBytes +
           round_up(rows * kFloatBytes, kBlockBytes);
}

int64_t float_bytes(int64_t rows, int64_t columns) {
    return round_up(rows * round_up(columns, 2 * kFloatsInBlock) * kFloatBytes, kRepeatBytes);
}

}  // namespace

Matrix matrix_of(const ge::Shape& shape) {
    const int64_t columns = shape.GetDim(shape.GetDimNum() - 1);
    return {columns > 0 ? shape.GetShapeSize() / columns : 0, columns};
}

WorkRate rate_for(Function function, uint32_t type_bytes) {
    if (function == Function::bit_xor) return work_rate(function, Type::i16);
    return work_rate(function, type_bytes == 2 ? Type::f16 : Type::f32);
}

WorkBytes bytes_for_lanes(const WorkRate& rate, int64_t count) {
    return between(round_up(count, 2 * kMinLanes) * rate.lane_bytes + rate.extra_bytes,
                   kMinLanes * rate.lane_bytes + rate.extra_bytes);
}

WorkBytes bytes_for_rows(const Matrix& shape, int64_t copies) {
    const auto bytes = [&](int64_t rows) {
        return copies * float_bytes(rows, shape.columns) + bytes_beside(rows);
    };
    return between(bytes(shape.rows), bytes(1));
}

WorkBytes bytes_for_columns(const Matrix& shape, int64_t copies) {
    constexpr int64_t kColumnValues = 4;
    const auto bytes = [&](int64_t columns) {
        return float_bytes(copies * shape.rows + kColumnValues, columns) +
               3 * (shape.rows * kBlockBytes + 2 * kRepeatBytes);
    };
    return between(bytes(shape.columns), bytes(2 * kFloatsInBlock));
}

WorkBytes bytes_for_totals(const Matrix& shape, uint32_t type_bytes) {
    const int64_t row_bytes =
        round_up(ceil_div(shape.columns * type_bytes, kRepeatBytes) * type_bytes, kBlockBytes);
    return between(shape.rows * row_bytes, row_bytes);
}

WorkBytes bytes_for_pattern(Total total, const ge::Shape& shape, ge::DataType type,
                            AscendC::ReducePattern pattern, bool may_overwrite) {
    const Matrix matrix = matrix_of(shape);
    const bool has_bytes = type == ge::DT_UINT8;
    if (pattern == AscendC::ReducePattern::RA)
        return has_bytes ? bytes_for_columns(matrix, 1) : WorkBytes{0, 0};
    if (total == Total::product) return bytes_for_lanes(kGatherRate, matrix.rows);
    if (!has_bytes)
        return may_overwrite ? WorkBytes{0, 0} : bytes_for_totals(matrix, type == ge::DT_FLOAT16 ? 2 : 4);
    const WorkBytes rows = bytes_for_rows({matrix.rows, round_up(matrix.columns, kBlockBytes)}, 2);
    return between(rows.max_bytes + 2 * matrix.rows, rows.min_bytes + 2 * matrix.rows);
}

WorkBytes bytes_for_broadcast(const ge::Shape& from, const ge::Shape& to, uint32_t type_bytes) {
    const Matrix source = matrix_of(from), result = matrix_of(to);
    if (source.columns == result.columns && source.columns > 1) return {0, 0};
    const int64_t halves = type_bytes == 1 ? round_up(2 * source.rows, kBlockBytes) : 0;
    if (source.rows > 1 && result.columns * type_bytes % kBlockBytes != 0)
        return bytes_for_lanes({kGatherRate.lane_bytes, halves}, result.rows * result.columns);
    const auto bytes = [&](int64_t rows) {
        return halves + 2 * round_up(rows * kBlockBytes, kRepeatBytes) + 2 * kRepeatBytes;
    };
    return between(bytes(source.rows), bytes(1));
}

}  // namespace tilewright::library
