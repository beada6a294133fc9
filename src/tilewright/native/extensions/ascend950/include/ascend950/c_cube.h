// The cube's C API on this architecture. Calls with the enumerations below are newer than the reference,
// and follow public code.
#pragma once

#include "ascend950/built_in_copies.h"
#include "ascend950/cube.h"
#include "ascendc/cube/c_api.h"
#include "tilewright/local_address.h"

enum class asc_dual_dst_mode : uint8_t { DUAL_DST_DISABLE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };
enum class asc_unit_flag_mode : uint8_t { DISABLE, ENABLE_KEEP = 2, ENABLE_UPDATE };
enum class asc_relu_pre_mode : uint8_t { NONE, NORMAL };
// Public code gives the first three as numbers too. The chip's other numbers are not known.
#define TILEWRIGHT_QUANT_MODES(name) name = 64 + ::name, V##name = 64 + ::V##name
enum class asc_quant_mode : uint8_t {
    NoQuant,
    F322F16,
    F322BF16 = 16,
    QF322S4_PRE = 32,
    VQF322S4_PRE,
    REQ4,
    VREQ4,
    TILEWRIGHT_QUANT_MODES(DEQF16),
    TILEWRIGHT_QUANT_MODES(REQ8),
    TILEWRIGHT_QUANT_MODES(QF322B8_PRE),
    TILEWRIGHT_QUANT_MODES(QF322FP8_PRE),
    TILEWRIGHT_QUANT_MODES(QF322HIF8_PRE)
};
#undef TILEWRIGHT_QUANT_MODES
enum class asc_hf32_round_mode : uint8_t { NEAREST_EVEN, NEAREST_AWAY };

namespace tilewright {

// A pointer that reached a call as a number, by a cast that the build could not see, is an offset in `space`.
template <Space space, typename T>
T* placed(T* pointer) {
    return LocalAddress<space>(pointer);
}

inline void copy_to_nz_by_registers(const Call& call, const Operand& dst, const Operand& src,
                                    int64_t row_pitch, int64_t rows, int64_t columns, int64_t matrix_pitch,
                                    bool is_small, bool by_columns) {
    if (is_small && columns <= 4) unsupported(call, "smallc0_en");
    const auto& set = transfer_registers().fractals;
    const int64_t element = src.element_bytes;
    transfer_to_nz(call, dst, src,
                   {set.matrices, rows, columns, matrix_pitch / element, row_pitch / element,
                    set.column_block_stride, set.row_stride, set.matrix_stride * 32 / element},
                   by_columns);
}

inline QuantMode_t conversion_of(const Call& call, asc_quant_mode mode) {
    if (mode == asc_quant_mode::F322BF16) return F322BF16;
    if (mode >= asc_quant_mode::DEQF16) return QuantMode_t(uint8_t(mode) - 64);
    if (mode > asc_quant_mode::F322F16) unsupported(call, "this asc_quant_mode");
    return QuantMode_t(mode);
}

struct RawResult {
    int64_t n, m, dst_stride, src_stride, unit_flag;
    QuantMode_t quantisation;
    int64_t relu;
    bool splits_channels, to_rows, to_columns;
    bool has_further_steps;  // clipping, or any step after the first conversion
    int64_t halves = 0, sub_block = 0;
};

inline void place_by_registers(const Call& call, const Operand& dst, const Operand& src, const RawResult& r) {
    if (r.relu > 1 || r.has_further_steps)
        unsupported(call, "leaky or clipped ReLU, or a step after the first conversion");
    using enum ResultPlace::Layout;
    const DrainRegisters& set = drain_registers();
    place_result(call, dst, in_memory(Space::L0C, src), &set.scales,
                 {r.m, r.n, r.src_stride, r.dst_stride, true, set.batch, r.quantisation, set.scale,
                  r.relu != 0, r.splits_channels, r.unit_flag},
                 {r.to_rows      ? rows
                  : r.to_columns ? columns
                                 : nz,
                  r.halves, r.sub_block, transfer_registers().result_row_step});
}

}  // namespace tilewright

inline void asc_set_gm2l1_nz_para(int64_t matrices, int64_t row_stride, int64_t c0_stride,
                                  int64_t matrix_stride) {
    tilewright::transfer_registers().fractals = {matrices, row_stride, c0_stride, matrix_stride};
}
inline void asc_set_gm2l1_nz_para(uint64_t fields) {
    asc_set_gm2l1_nz_para(fields & 0xFFFF, fields >> 16 & 0xFFFF, fields >> 32 & 0xFFFF, fields >> 48);
}

#define TILEWRIGHT_C_TO_NZ(name, by_columns)                                                                \
    TILEWRIGHT_WITH_SYNC(                                                                                   \
        name,                                                                                               \
        (auto* dst, const auto* src, int64_t row_pitch, auto l2_mode, int64_t n, int64_t d,                 \
         int64_t matrix_pitch, bool is_small),                                                              \
        copy_to_nz_by_registers(call, operand(placed<Space::L1>(dst)), in_l2_mode(src, l2_mode), row_pitch, \
                                n, d, matrix_pitch, is_small, by_columns))
TILEWRIGHT_C_TO_NZ(asc_copy_gm2l1_nd2nz, false)
TILEWRIGHT_C_TO_NZ(asc_copy_gm2l1_dn2nz, true)

#define TILEWRIGHT_C_TILE                                                                       \
    int64_t first_row, int64_t first_column, int64_t rows, int64_t columns, int64_t src_stride, \
        int64_t dst_stride
#define TILEWRIGHT_C_TILE_LOAD(name, space, transposes)                                      \
    TILEWRIGHT_WITH_SYNC(                                                                    \
        name, (auto* dst, const auto* src, TILEWRIGHT_C_TILE),                               \
        load_tile(call, operand(placed<Space::space>(dst)), operand(placed<Space::L1>(src)), \
                  {first_row, first_column, rows, columns, src_stride, dst_stride}, transposes))
#define TILEWRIGHT_C_FACTOR_LOADS(name, space)                                                    \
    TILEWRIGHT_C_TILE_LOAD(name, space, false)                                                    \
    TILEWRIGHT_C_TILE_LOAD(name##_transpose, space, true)                                         \
    TILEWRIGHT_WITH_SYNC(                                                                         \
        name##_mx, (uint64_t dst, const fp8_e8m0_t* src, TILEWRIGHT_C_TILE),                      \
        load_scales(call, untyped(reinterpret_cast<void*>(host_address(Space::space, dst * 16))), \
                    operand(placed<Space::L1>(src)),                                              \
                    {first_row, first_column, rows, columns, src_stride, dst_stride}))
TILEWRIGHT_C_FACTOR_LOADS(asc_copy_l12l0a, L0A)
TILEWRIGHT_C_FACTOR_LOADS(asc_copy_l12l0b, L0B)

// Naming the type of the sum makes these win over A2's form, whose eighth parameter means something else.
#define TILEWRIGHT_C_TYPED_PRODUCT(name, Sum, is_scaled)                                         \
    TILEWRIGHT_WITH_SYNC(                                                                        \
        name,                                                                                    \
        (Sum * c, const auto* a, const auto* b, int64_t m, int64_t k, int64_t n, auto unit_flag, \
         bool disable_gemv, bool from_bias_table, bool from_zero),                               \
        multiply_raw(call, placed<Space::L0C>(c), placed<Space::L0A>(a), placed<Space::L0B>(b),  \
                     {m, k, n, {}, int64_t(unit_flag), false, false, disable_gemv, is_scaled},   \
                     from_bias_table, from_zero))
TILEWRIGHT_C_TYPED_PRODUCT(asc_mmad, float, false)
TILEWRIGHT_C_TYPED_PRODUCT(asc_mmad, int32_t, false)
TILEWRIGHT_C_TYPED_PRODUCT(asc_mmad_mx, float, true)

inline void asc_set_hf32_round_mode(asc_hf32_round_mode mode) {
    using tilewright::Ties;
    tilewright::set_hf32_ties(mode == asc_hf32_round_mode::NEAREST_AWAY ? Ties::away_from_zero
                                                                        : Ties::to_even);
}

// Only loads of windows read this register. Public kernels set it to one repeat, which it is anyway.
inline void asc_set_l3d_rpt_b(uint64_t fields, TILEWRIGHT_SITE) {
    if (fields != 1 << 16) tilewright::unsupported({"asc_set_l3d_rpt_b", site}, "more than one repeat");
}

inline void asc_set_l0c2gm_nz2nd(int64_t count, int64_t src_stride, int64_t dst_stride) {
    tilewright::drain_registers().batch = {count, src_stride, dst_stride};
}
inline void asc_set_l0c_copy_nz_para(int64_t count, int64_t src_stride, int64_t dst_stride) {
    asc_set_l0c2gm_nz2nd(count, src_stride, dst_stride);
}
inline void asc_set_l0c2gm_channel_para(uint64_t fields) {
    tilewright::transfer_registers().result_row_step = fields >> 48;
}

#define TILEWRIGHT_C_RESULT_SHAPE \
    auto *dst, const auto *src, int64_t n, int64_t m, int64_t dst_stride, int64_t src_stride
#define TILEWRIGHT_C_LONG_STEPS                                                                          \
    bool clips, int64_t unit_flag, uint64_t quantisation, int64_t relu, bool splits, bool to_rows,       \
        uint64_t later_quantisation, bool later_relu, bool later_clips, bool combines, bool dequantises, \
        bool pads, bool broadcasts, bool to_columns
#define TILEWRIGHT_C_LONG_RESULT                                                                           \
    n, m, dst_stride, src_stride, unit_flag, QuantMode_t(quantisation), relu, splits, to_rows, to_columns, \
        clips || later_quantisation || later_relu || later_clips || combines || dequantises || pads ||     \
            broadcasts
#define TILEWRIGHT_C_SHORT_STEPS                                                                    \
    asc_unit_flag_mode unit_flag, asc_quant_mode quantisation, asc_relu_pre_mode relu, bool splits, \
        bool to_rows, bool to_columns, bool clips
#define TILEWRIGHT_C_SHORT_RESULT                                                                       \
    n, m, dst_stride, src_stride, int64_t(unit_flag), conversion_of(call, quantisation), int64_t(relu), \
        splits, to_rows, to_columns, clips

TILEWRIGHT_WITH_SYNC(asc_copy_l0c2gm, (TILEWRIGHT_C_RESULT_SHAPE, uint8_t l2_mode, TILEWRIGHT_C_LONG_STEPS),
                     place_by_registers(call, in_l2_mode(dst, l2_mode), operand(src),
                                        {TILEWRIGHT_C_LONG_RESULT}))
TILEWRIGHT_WITH_SYNC(asc_copy_l0c2gm,
                     (TILEWRIGHT_C_RESULT_SHAPE, asc_store_l2_cache_mode l2_mode, TILEWRIGHT_C_SHORT_STEPS),
                     place_by_registers(call, in_l2_mode(dst, l2_mode), operand(src),
                                        {TILEWRIGHT_C_SHORT_RESULT}))
TILEWRIGHT_WITH_SYNC(asc_copy_l0c2ub,
                     (TILEWRIGHT_C_RESULT_SHAPE, uint8_t halves, bool sub_block, TILEWRIGHT_C_LONG_STEPS),
                     place_by_registers(call, in_memory(Space::UB, operand(dst)), operand(src),
                                        {TILEWRIGHT_C_LONG_RESULT, halves, sub_block}))
TILEWRIGHT_WITH_SYNC(asc_copy_l0c2ub,
                     (TILEWRIGHT_C_RESULT_SHAPE, bool sub_block, asc_dual_dst_mode halves,
                      TILEWRIGHT_C_SHORT_STEPS),
                     place_by_registers(call, in_memory(Space::UB, operand(dst)), operand(src),
                                        {TILEWRIGHT_C_SHORT_RESULT, int64_t(halves), sub_block}))
TILEWRIGHT_WITH_SYNC(asc_copy_l0c2l1, (TILEWRIGHT_C_RESULT_SHAPE, uint8_t, TILEWRIGHT_C_LONG_STEPS),
                     place_by_registers(call, in_memory(Space::L1, operand(dst)), operand(src),
                                        {TILEWRIGHT_C_LONG_RESULT}))
TILEWRIGHT_WITH_SYNC(asc_copy_l0c2l1,
                     (TILEWRIGHT_C_RESULT_SHAPE, bool clips, int64_t unit_flag, uint64_t quantisation,
                      int64_t relu, bool splits, bool to_rows, uint64_t later_quantisation, bool later_relu,
                      bool later_clips, bool combines, bool dequantises, bool pads),
                     const bool broadcasts = false, to_columns = false;
                     place_by_registers(call, in_memory(Space::L1, operand(dst)), operand(src),
                                        {TILEWRIGHT_C_LONG_RESULT}))

// The reference gives no unit for the strides of the first, and no source stride for the second.
TILEWRIGHT_WITH_SYNC(asc_copy_gm2l1, (void*, const void*, int64_t, int64_t, int64_t, int64_t, int64_t),
                     unsupported(call, "pad_func_mode"))
TILEWRIGHT_WITH_SYNC(asc_copy_gm2l1,
                     (void*, const void*, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t),
                     unsupported(call, "decomp_mode"))
