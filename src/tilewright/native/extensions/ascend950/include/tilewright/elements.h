// The calls on tensors that this architecture adds, which the runtime does one element at a time.
// `types` is the literal that names a row of the architecture's table.
#pragma once

#include <initializer_list>

#include "tilewright/library.h"
#include "tilewright/vector.h"

namespace tilewright {

struct ElementSource {
    enum class Form : uint8_t { tensor, first_element, scalar } form;
    Strided tensor = {};
    Scalar scalar = {};
};

struct ElementResult {
    Strided tensor;
    uint64_t (*bits_from)(const uint64_t* sources);
};

// The type of the first source is the one that is checked.
void map_elements(const Call& call, const char* types, const Extent& extent,
                  std::initializer_list<ElementResult> results, std::initializer_list<ElementSource> sources);
// `choices` has a bit for each element, or else a byte.
void choose_elements(const Call& call, const Extent& extent, const Strided& dst, const Operand& choices,
                     bool has_bits, const ElementSource& where_set, const ElementSource& elsewhere);
// As the vector pipe reads it, for a call that takes it as its scalar.
Scalar first_element(const Call& call, const Operand& tensor);

// With a `dst_stride`, each repeat has a result. Sums wrap.
void reduce_integers(const Call& call, Reduction reduction, const Extent& extent, const Operand& dst,
                     const Strided& src, ResultOrder order, int64_t dst_stride = -1);
// Rows begin `pitch` elements apart.
void reduce_matrix(const Call& call, Reduction reduction, const Operand& dst, const Operand& src,
                   int64_t rows, int64_t columns, int64_t pitch, bool of_rows);

// Stable. Either tensor of indices may be left out; the source's then count from 0.
void sort_elements(const Call& call, const Operand& dst, const Operand& dst_indices, const Operand& src,
                   const Operand& src_indices, int64_t count, bool descends);

// The first k of each row in the order of sort_elements(), but with NaN first in either direction.
void select_top(const Call& call, const library::Ranking& ranking, const Operand& values,
                const Operand& indices);

// A matrix, each of whose tiles has one scale and one offset.
struct Scaling {
    enum class Kind : uint8_t { quantise, dequantise, antiquantise } kind;
    int64_t rows, columns, tile_rows, tile_columns;
    Rounding rounding = Rounding::none;
};
void scale_elements(const Call& call, const Scaling& how, const Operand& dst, const Operand& src,
                    const ElementSource& scales, const ElementSource& offsets);

// Philox4x32. Row i has the numbers of its stream from i * stride on.
void fill_at_random(const Call& call, const Operand& dst, int rounds, const uint32_t* key,
                    const uint32_t* counter, int64_t rows, int64_t columns, int64_t stride);

void broadcast_elements(const Call& call, const Operand& dst, const Operand& src, int rank,
                        const uint32_t* dst_shape, const uint32_t* src_shape, bool has_padded_rows);

}  // namespace tilewright
