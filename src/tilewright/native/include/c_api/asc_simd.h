// The C API: vector calls on raw pointers. A name that ends in _sync also waits for all pipes.
#pragma once

#include "kernel_operator.h"

// `parameters` and `arguments` are in parentheses. The form with strides is that of the built-in.
#define TILEWRIGHT_LIST(...) __VA_ARGS__
#define TILEWRIGHT_COUNTED(name, parameters, function, arguments)                  \
    void name(TILEWRIGHT_LIST parameters, int64_t count, TILEWRIGHT_SITE) {        \
        using namespace tilewright;                                                \
        function({#name, site}, TILEWRIGHT_LIST arguments);                        \
    }                                                                              \
    void name##_sync(TILEWRIGHT_LIST parameters, int64_t count, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                                \
        function({#name "_sync", site}, TILEWRIGHT_LIST arguments);                \
        asc_sync(site);                                                            \
    }

#define TILEWRIGHT_C_UNARY(name, operation)                       \
    TILEWRIGHT_RAW_UNARY(name, operation)                         \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src), unary, \
                       (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src)}))

#define TILEWRIGHT_C_WITH_SCALAR(name, operation)                                                     \
    TILEWRIGHT_RAW_WITH_SCALAR(name, operation)                                                       \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src, const auto& value), unary,                  \
                       (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src)}, \
                        scalar_like(src, value)))

#define TILEWRIGHT_C_BINARY(name, operation)                           \
    TILEWRIGHT_RAW_BINARY(name, operation)                             \
    TILEWRIGHT_COUNTED(                                                \
        name, (auto* dst, const auto* src0, const auto* src1), binary, \
        (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src0)}, {operand(src1)}))

#define TILEWRIGHT_C_CAST(name, To, From, rounding) \
    TILEWRIGHT_RAW_CAST(name, To, From, rounding)   \
    TILEWRIGHT_COUNTED(                             \
        name, (auto* dst, const From* src), cast,   \
        (Rounding::rounding, Extent::counted(count), {operand(static_cast<To*>(dst))}, {operand(src)}))

// The count of a copy is in bytes.
#define TILEWRIGHT_C_COPY(name)                                                                         \
    TILEWRIGHT_COUNTED(name, (auto* dst, const void* src), copy_elements,                               \
                       (untyped(dst), untyped(src), count))                                             \
    inline void name(void* dst, const void* src, int64_t n_burst, int64_t len_burst, int64_t src_gap,   \
                     int64_t dst_gap, TILEWRIGHT_SITE) {                                                \
        using namespace tilewright;                                                                     \
        copy_blocks({#name, site}, untyped(dst), untyped(src), {n_burst, len_burst, src_gap, dst_gap}); \
    }

#define TILEWRIGHT_C_PADDED_COPY(name)                                                                     \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src), copy_padded,                                    \
                       (operand(dst), operand(src), {1, count, 0, 0}, 32, {}))                             \
    void name(auto* dst, const auto* src, int64_t n_burst, int64_t len_burst, int64_t left_padding,        \
              int64_t right_padding, int64_t src_gap, int64_t dst_gap, TILEWRIGHT_SITE) {                  \
        using namespace tilewright;                                                                        \
        copy_padded({#name, site}, operand(dst), operand(src), {n_burst, len_burst, src_gap, dst_gap}, 32, \
                    {false, left_padding, right_padding});                                                 \
    }

namespace tilewright {

template <typename T>
Scalar scalar_like(const T*, const auto& value) {
    return scalar(static_cast<T>(value));
}

}  // namespace tilewright

inline void asc_init(TILEWRIGHT_SITE) {
    set_mask_norm(site);
    set_vector_mask(AscendC::FULL_MASK, AscendC::FULL_MASK, site);
}

inline int64_t asc_get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t asc_get_block_num() { return AscendC::GetBlockNum(); }

inline void asc_sync(TILEWRIGHT_SITE) { pipe_barrier(PIPE_ALL, site); }
inline void asc_sync_pipe(pipe_t pipe, TILEWRIGHT_SITE) { pipe_barrier(pipe, site); }
inline void asc_sync_notify(pipe_t from, pipe_t to, event_t id, TILEWRIGHT_SITE) {
    set_flag(from, to, id, site);
}
inline void asc_sync_wait(pipe_t from, pipe_t to, event_t id, TILEWRIGHT_SITE) {
    wait_flag(from, to, id, site);
}

inline void asc_set_mask_count(TILEWRIGHT_SITE) { set_mask_count(site); }
inline void asc_set_mask_norm(TILEWRIGHT_SITE) { set_mask_norm(site); }
inline void asc_set_vector_mask(uint64_t high, uint64_t low, TILEWRIGHT_SITE) {
    set_vector_mask(high, low, site);
}

inline uint64_t asc_get_phy_buf_addr(uint64_t offset, TILEWRIGHT_SITE) { return get_imm(offset, site); }

TILEWRIGHT_C_COPY(asc_copy_gm2ub)
TILEWRIGHT_C_COPY(asc_copy_ub2gm)
TILEWRIGHT_C_COPY(asc_copy_ub2ub)
TILEWRIGHT_C_PADDED_COPY(asc_copy_gm2ub_align)
TILEWRIGHT_C_PADDED_COPY(asc_copy_ub2gm_align)

TILEWRIGHT_C_UNARY(asc_abs, abs)
TILEWRIGHT_C_UNARY(asc_exp, exp)
TILEWRIGHT_C_UNARY(asc_log, ln)
TILEWRIGHT_C_UNARY(asc_rcp, reciprocal)
TILEWRIGHT_C_UNARY(asc_sqrt, sqrt)
TILEWRIGHT_C_UNARY(asc_rsqrt, rsqrt)
TILEWRIGHT_C_UNARY(asc_relu, relu)
TILEWRIGHT_C_UNARY(asc_not, bit_not)

TILEWRIGHT_C_WITH_SCALAR(asc_add_scalar, adds)
TILEWRIGHT_C_WITH_SCALAR(asc_mul_scalar, muls)
TILEWRIGHT_C_WITH_SCALAR(asc_max_scalar, maxs)
TILEWRIGHT_C_WITH_SCALAR(asc_min_scalar, mins)
TILEWRIGHT_C_WITH_SCALAR(asc_leakyrelu, leaky_relu)
TILEWRIGHT_C_WITH_SCALAR(asc_axpy, axpy)

TILEWRIGHT_C_BINARY(asc_add, add)
TILEWRIGHT_C_BINARY(asc_sub, sub)
TILEWRIGHT_C_BINARY(asc_mul, mul)
TILEWRIGHT_C_BINARY(asc_div, div)
TILEWRIGHT_C_BINARY(asc_max, max)
TILEWRIGHT_C_BINARY(asc_min, min)
TILEWRIGHT_C_BINARY(asc_and, bit_and)
TILEWRIGHT_C_BINARY(asc_or, bit_or)

TILEWRIGHT_C_CAST(asc_half2float, float, half, none)
TILEWRIGHT_C_CAST(asc_bfloat162float, float, bfloat16_t, none)
TILEWRIGHT_C_CAST(asc_float2half, half, float, none)
TILEWRIGHT_C_CAST(asc_float2half_rn, half, float, even)
TILEWRIGHT_C_CAST(asc_float2bfloat16_rn, bfloat16_t, float, even)

TILEWRIGHT_COUNTED(asc_duplicate, (auto* dst, const auto& value), duplicate,
                   (Extent::counted(count), {operand(dst)}, scalar_like(dst, value)))
