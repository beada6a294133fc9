// Copies. The spaces of the two operands choose the pipe.
#pragma once

#include "tilewright/operand.h"

namespace tilewright {

struct Bursts {
    int64_t count;
    int64_t length;
    int64_t source_gap;  // from the end of one burst to the start of the next
    int64_t destination_gap;
};

struct Padding {
    bool has_value = false;
    int64_t left = 0;  // in elements
    int64_t right = 0;
    Scalar value = {};
};

// The fields of Nd2NzParams, in its order and units.
struct NdToNz {
    int64_t matrices, rows, columns, source_matrix_stride, source_row_stride;
    int64_t column_block_stride, row_stride, matrix_stride;
};

// The fields of Nz2NdParamsFull, in its order and units.
struct NzToNd {
    int64_t matrices, rows, columns, source_matrix_stride, source_column_block_stride, row_stride,
        matrix_stride;
};

struct Slice {
    uint32_t startIndex = 0;
    uint32_t endIndex = 31;
    uint32_t stride = 0;
    uint32_t burstLen = 1;
    uint32_t shapeValue = 0;
};

// In the order of DeqScale.
enum class Dequantisation : uint8_t { none, deq, vdeq, deq8, vdeq8, deq16, vdeq16 };

// What a copy from L0C to UB does on the way.
struct Enhancement {
    bool in_fractals;
    Dequantisation dequantisation;
    uint64_t scale;
    bool relu;
};

void copy_elements(const Call& call, const Operand& dst, const Operand& src, int64_t count);
// Lengths and gaps in blocks of 32 B.
void copy_blocks(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts);
// From L0C, the length and the source's gap are in fractals. From elsewhere it is copy_blocks().
void copy_enhanced(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                   const Enhancement& how);
// The length and the gap in GM are in bytes, and the gap in UB in blocks. Its fields are `field_bits` wide.
void copy_padded(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                 int field_bits, const Padding& padding);
void set_padding_value(const Scalar& value);
// From GM to L1: as copy_blocks(), but every `data_bytes` of the source start a block, which zeros fill.
void copy_spread(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                 int64_t data_bytes);
// From L1 to L0C, in the source's blocks. A float may be rounded to 16 bits on the way.
void copy_to_sums(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts);
// From GM to L1: as copy_blocks(), but only the first bytes of each block are kept, with no gaps between
// them.
void copy_thinned(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                  int64_t kept_bytes);
void copy_nd_to_nz(const Call& call, const Operand& dst, const Operand& src, const NdToNz& shape);
void copy_nz_to_nd(const Call& call, const Operand& dst, const Operand& src, const NzToNd& shape);
void copy_slices(const Call& call, const Operand& dst, const Operand& src, const Slice* dst_slices,
                 const Slice* src_slices, int64_t rank);
void fill_global(const Call& call, const Operand& dst, int64_t count, const Scalar& value);

enum class AtomicOperation : uint8_t { none, add, max, min };

void set_atomic_operation(const Call& call, AtomicOperation operation);
void set_atomic_type(const Call& call, Type type);

}  // namespace tilewright
