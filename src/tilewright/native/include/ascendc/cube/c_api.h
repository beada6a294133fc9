// The C API of the cube: copies, 2D loads, products and the way out of L0C.
#pragma once

#include "ascendc/vector/c_system.h"

#define TILEWRIGHT_C_BURSTS(name)                                                                       \
    TILEWRIGHT_WITH_SYNC(                                                                               \
        name,                                                                                           \
        (void* dst, const void* src, int64_t bursts, int64_t length, int64_t src_gap, int64_t dst_gap), \
        copy_blocks(call, untyped(dst), untyped(src), {bursts, length, src_gap, dst_gap}))
TILEWRIGHT_C_BURSTS(asc_copy_gm2l1)
TILEWRIGHT_C_BURSTS(asc_copy_l12gm)

TILEWRIGHT_WITH_SYNC(asc_copy_gm2l1, (void* dst, const void* src, int64_t bytes),
                     copy_elements(call, untyped(dst), untyped(src), bytes))

TILEWRIGHT_WITH_SYNC(asc_copy_gm2l1_nd2nz,
                     (auto* dst, const auto* src, int64_t matrices, int64_t rows, int64_t columns,
                      int64_t src_matrix_stride, int64_t src_row_stride, int64_t dst_c0_stride,
                      int64_t dst_row_stride, int64_t dst_matrix_stride),
                     copy_nd_to_nz(call, operand(dst), operand(src),
                                   {matrices, rows, columns, src_matrix_stride, src_row_stride, dst_c0_stride,
                                    dst_row_stride, dst_matrix_stride}))

// From GM to L1, pointers with a type choose this form rather than that of bursts.
#define TILEWRIGHT_C_LOAD(name)                                                                           \
    TILEWRIGHT_WITH_SYNC(                                                                                 \
        name,                                                                                             \
        (auto* dst, const auto* src, int64_t start, int64_t repeat, int64_t src_stride, int64_t dst_gap), \
        load_fractals(call, operand(dst), operand(src), {start, repeat, src_stride, dst_gap}, false))
TILEWRIGHT_C_LOAD(asc_copy_gm2l1)

#define TILEWRIGHT_C_LOADS(l0)                                                                           \
    TILEWRIGHT_C_LOAD(asc_copy_gm2##l0)                                                                  \
    TILEWRIGHT_C_LOAD(asc_copy_l12##l0)                                                                  \
    TILEWRIGHT_WITH_SYNC(asc_copy_l12##l0##_trans,                                                       \
                         (auto* dst, const auto* src, int64_t start, int64_t repeat, int64_t src_stride, \
                          int64_t dst_gap, bool descends, int64_t fractal_gap),                          \
                         load_squares(call, operand(dst), operand(src),                                  \
                                      {start, repeat, src_stride, dst_gap, fractal_gap, descends}))
TILEWRIGHT_C_LOADS(l0a)
TILEWRIGHT_C_LOADS(l0b)

TILEWRIGHT_WITH_SYNC(asc_mmad,
                     (auto* c, const auto* a, const auto* b, int64_t m, int64_t k, int64_t n,
                      int64_t unit_flag, bool aligns_k, bool from_bias_table, bool from_zero),
                     multiply(call, operand(c), operand(a), operand(b), nullptr,
                              {m, k, n, raw_addend(call, from_bias_table, from_zero), unit_flag, aligns_k}))

#define TILEWRIGHT_C_RESULT(name)                                                                     \
    TILEWRIGHT_WITH_SYNC(                                                                             \
        name,                                                                                         \
        (auto* dst, const auto* src, int64_t n, int64_t m, int64_t dst_stride, int64_t src_stride,    \
         int64_t unit_flag, uint64_t quantisation, int64_t relu, bool splits_channels, bool to_rows), \
        drain_by_registers(call, operand(dst), operand(src), relu,                                    \
                           {m,                                                                        \
                            n,                                                                        \
                            src_stride,                                                               \
                            dst_stride,                                                               \
                            to_rows,                                                                  \
                            {},                                                                       \
                            QuantMode_t(quantisation),                                                \
                            0,                                                                        \
                            false,                                                                    \
                            splits_channels,                                                          \
                            unit_flag}))
TILEWRIGHT_C_RESULT(asc_copy_l0c2gm)
TILEWRIGHT_C_RESULT(asc_copy_l0c2l1)

inline void asc_set_l0c_copy_params(uint16_t count, uint16_t src_stride, uint16_t dst_stride) {
    AscendC::SetFixpipeNz2ndFlag(count, src_stride, dst_stride);
}
inline void asc_set_l0c_copy_prequant(uint64_t scale) { AscendC::SetFixpipePreQuantFlag(scale); }
