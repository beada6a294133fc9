// Select by a mask of bytes, and DropOut.
#include "library/formula.h"

namespace tilewright::library {
namespace {

// Only whether an element is 0 matters, so any type of its size that A2 can convert will do.
Value read_mask(Formula& formula, const ByteMask& mask, Type wanted) {
    const uint32_t bytes = mask.tensor.element_bytes;
    const Type type = bytes == 1 ? Type::u8 : bytes == 2 ? Type::i16 : Type::i32;
    const Value stored = formula.read_as_stored(as(type, mask.tensor), "mask", {.pitch = mask.columns});
    return to(type == Type::i32 ? Type::f32 : wanted, stored);
}

bool accepts_mask(Scope& scope, const Matrix& shape, const ByteMask& mask, int64_t needed) {
    const bool has_whole_blocks =
        shape.rows == 1 || bytes_of(mask.tensor.type, mask.columns) % kBlockBytes == 0;
    return scope.require(mask.columns >= needed && has_whole_blocks, "maskLastAxis", mask.columns,
                         "whole blocks of 32 B that cover srcLastAxis");
}

// Where the mask has no padding, the rows need not be told apart.
struct Masked {
    Masked(const Matrix& given, const ByteMask& given_mask, int64_t needed) : shape(given), mask(given_mask) {
        if (mask.columns != needed) return;
        mask.columns *= shape.rows;
        shape = {1, shape.rows * shape.columns};
    }

    Matrix shape;
    ByteMask mask;
};

void overwrite_padded_mask(Scope& scope, const Matrix& shape, const ByteMask& mask, int64_t needed) {
    if (!mask.may_change || mask.columns == needed || shape.rows == 1) return;
    scope.leave_undefined(mask.tensor, "mask", bytes_of(mask.tensor.type, shape.rows * mask.columns));
}

void keep_by_bits(Scope& scope, const Masked& masked, const View& dst, const View& src, float kept_share) {
    const Size size{masked.shape.rows, masked.shape.columns};
    const View bits{masked.mask.tensor, masked.mask.columns};
    const TensorOrScalar zero{nullptr, number(src.operand.type, 0)};
    for (int64_t row = 0; row < size.rows; ++row) {
        const Operand row_bits = bits.at(row).operand;
        select(scope.call, SelectMode::with_scalar, Extent::counted(size.columns), {dst.at(row).operand},
               &row_bits, {src.at(row).operand}, &zero);
    }
    map(scope.call, Operation::muls, size, dst, dst, number(dst.operand.type, 1 / kept_share));
}

}  // namespace

void select_by_bytes(const Request& request, const Matrix& shape, const Operand& dst,
                     const Argument& where_zero, const Argument& elsewhere, const ByteMask& mask) {
    Scope scope(request);
    const Masked masked(shape, mask, shape.columns);
    if (!scope.accepts(dst.type, shape) ||
        !accepts_mask(scope, masked.shape, masked.mask, masked.shape.columns))
        return;
    Formula formula(masked.shape);
    const Value flags = read_mask(formula, masked.mask, dst.type);
    const bool keeps_zeros = is_given(where_zero.tensor);
    const Value keeps = keeps_zeros ? equals(flags, 0) : abs(flags) > 0;
    const Value tensor = formula.read_as_stored((keeps_zeros ? where_zero : elsewhere).tensor, "src");
    formula.write(dst, "dst", select(keeps, tensor, (keeps_zeros ? elsewhere : where_zero).scalar));
    formula.run(scope);
    overwrite_padded_mask(scope, shape, mask, shape.columns);
}

void drop_out(const Request& request, const Matrix& shape, const Operand& dst, const Operand& src,
              const ByteMask& mask, bool has_bits, float kept_share) {
    Scope scope(request);
    const auto needed = [&](int64_t columns) { return has_bits ? columns / 8 : columns; };
    const Masked masked(shape, mask, needed(shape.columns));
    const int64_t columns = masked.shape.columns;
    if (!scope.accepts(dst.type, shape) || !accepts_mask(scope, masked.shape, masked.mask, needed(columns)))
        return;
    if (has_bits) {
        keep_by_bits(scope, masked, rows_of(dst, columns), rows_of(src, columns), kept_share);
    } else {
        Formula formula(masked.shape);
        const Value keeps = read_mask(formula, masked.mask, dst.type) > 0;
        formula.write(dst, "dst", select(keeps, formula.read_as_stored(src, "src"), 0.0) * (1 / kept_share));
        formula.run(scope);
    }
    overwrite_padded_mask(scope, shape, mask, needed(shape.columns));
}

}  // namespace tilewright::library
