#include "library/matmul/batch.h"

#include "instructions/moves.h"

namespace tilewright {

ProductBatch::ProductBatch(const Call& call, const MatmulObject& object, const BatchCall& counts,
                           bool is_dense)
    : object_(object), counts_(counts), is_dense_(is_dense) {
    const TCubeTiling& t = object.tiling;
    // Without SetBatchNum, the tiling says how many there are.
    const bool is_normal = object.a.layout == BatchLayout::normal;
    if (!counts_.a_count) counts_.a_count = is_normal ? t.ALayoutInfoB : t.BatchNum;
    if (!counts_.b_count) counts_.b_count = is_normal ? t.BLayoutInfoB : t.BatchNum;
    const auto [fewer, more] = std::minmax(counts_.a_count, counts_.b_count);
    if (!require(call, fewer > 0 && more % fewer == 0, "batchA", counts_.a_count,
                 "above 0, and a multiple or a divisor of batchB"))
        return;
    size_ = more * counts.loops;
    if (!is_normal && t.CLayoutInfoG == 1) summed_ = std::max({t.ALayoutInfoG, t.BLayoutInfoG, 1});
}

ProductBatch::Place ProductBatch::place(const Matrix& matrix, const Axes& axes, int64_t index, int64_t rows,
                                        int64_t columns) {
    if (matrix.layout == BatchLayout::sbngd) return {index * axes.d, axes.b * axes.heads * axes.d};
    if (matrix.layout == BatchLayout::bsngd && axes.heads > 0)
        return {(index / axes.heads * axes.s * axes.heads + index % axes.heads) * axes.d,
                axes.heads * axes.d};
    if (matrix.format == MatrixFormat::nz)
        return {index * round_up(rows, kFractalLines) * round_up(columns, line_length(matrix.type)), columns};
    const int64_t pitch =
        matrix.format == MatrixFormat::aligned_nd ? round_up(columns, line_length(matrix.type)) : columns;
    return {index * rows * pitch, pitch};
}

ProductBatch::Place ProductBatch::result_place(int64_t index) const {
    const TCubeTiling& t = object_.tiling;
    Matrix c = object_.c;
    if (is_dense_) c.layout = BatchLayout::normal;
    const int64_t columns =
        c.format == MatrixFormat::nz ? round_up(object_.single.n, kFractalLines) : object_.single.n;
    return place(c, {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN * t.CLayoutInfoG, t.CLayoutInfoS2},
                 index / summed_, object_.single.m, columns);
}

int64_t ProductBatch::result_offset(int64_t index) const {
    return bytes_of(object_.c.type, result_place(index).offset);
}

MatmulObject ProductBatch::product(int64_t index) const {
    const TCubeTiling& t = object_.tiling;
    const auto [m, n, k] = object_.single;
    MatmulObject one = object_;
    one.whole = {m, n, k, k, result_place(index).row_pitch, true};
    const auto move = [&](Matrix& matrix, const Axes& axes, int64_t count, int64_t stride, int64_t& rows,
                          int64_t& columns) {
        const int64_t own = index / (std::max(counts_.a_count, counts_.b_count) / count);
        int64_t& inner = matrix.is_transposed ? rows : columns;
        const Place found = place(matrix, axes, own, matrix.is_transposed ? columns : rows, inner);
        matrix.data = after_bytes(matrix.data, bytes_of(matrix.type, stride ? own * stride : found.offset));
        inner = found.row_pitch;
    };
    move(one.a, {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN * t.ALayoutInfoG, t.ALayoutInfoD},
         counts_.a_count, counts_.a_stride, one.whole.m, one.whole.ka);
    move(one.b, {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN * t.BLayoutInfoG, t.BLayoutInfoD},
         counts_.b_count, counts_.b_stride, one.whole.kb, one.whole.n);
    if (adds_to_earlier(index)) one.bias = {};
    if (one.bias.ref.address && one.options.has_bias_per_batch)
        one.bias = after_bytes(one.bias, index / summed_ * n * one.bias.element_bytes);
    return one;
}

}  // namespace tilewright
