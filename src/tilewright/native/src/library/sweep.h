// One operation on a matrix, in as few vector instructions as their repeats and strides allow.
#pragma once

#include "library/scope.h"

namespace tilewright::library {

inline constexpr int64_t kFloatsInBlock = kBlockBytes / sizeof(float);

struct Size {
    int64_t rows;
    int64_t columns;
};

struct View {
    Operand operand;
    int64_t pitch = 0;      // in bytes; with 0, all rows are the first
    bool is_splat = false;  // each row is one block, which stands for all of its blocks

    View at(int64_t row, int64_t column = 0) const;
};

// Rows of `columns` elements, each padded to whole blocks.
View rows_of(const Operand& operand, int64_t columns);

void map(const Call& call, Operation operation, Size size, const View& dst, const View& src,
         Scalar scalar = {});
void combine(const Call& call, Operation operation, Size size, const View& dst, const View& a, const View& b);
void convert(const Call& call, Rounding rounding, Size size, const View& dst, const View& src);
// Copies, or else converts to the nearest value.
void move(const Call& call, Size size, const View& dst, const View& src);
// The rounding that A2 takes for a conversion to the nearest value.
Rounding nearest(Type from, Type to);

// Combines all rows into one.
void fold_rows(const Call& call, Operation operation, Size size, const View& dst, const View& src);
// One result for each row of at most a repeat, `dst_stride` elements apart. `dst` need not be aligned.
void reduce_short_rows(const Call& call, Reduction reduction, Size size, const Operand& dst,
                       int64_t dst_stride, const View& src);

}  // namespace tilewright::library
