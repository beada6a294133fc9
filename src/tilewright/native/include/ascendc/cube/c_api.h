// The C API of the cube: copies, loads, fills, products and the way out of L0C.
#pragma once

#include "ascendc/vector/c_system.h"
#include "tilewright/image.h"

#define TILEWRIGHT_C_BURSTS(name)                                                                       \
    TILEWRIGHT_WITH_SYNC(                                                                               \
        name,                                                                                           \
        (void* dst, const void* src, int64_t bursts, int64_t length, int64_t src_gap, int64_t dst_gap), \
        copy_blocks(call, untyped(dst), untyped(src), {bursts, length, src_gap, dst_gap}))
TILEWRIGHT_C_BURSTS(asc_copy_gm2l1)
TILEWRIGHT_C_BURSTS(asc_copy_l12gm)

TILEWRIGHT_WITH_SYNC(asc_copy_gm2l1, (void* dst, const void* src, int64_t bytes),
                     copy_elements(call, untyped(dst), untyped(src), bytes))

// These spread the source over blocks of `data` bytes each, or keep only so many bytes of each block.
#define TILEWRIGHT_C_REPACKING(name, function, data)                                                   \
    TILEWRIGHT_WITH_SYNC(name, (void* dst, const void* src, int64_t bytes),                            \
                         function(call, untyped(dst), untyped(src), {1, bytes / 32, 0, 0}, data))      \
    inline void name(void* dst, const void* src, int64_t bursts, int64_t length, int64_t src_gap,      \
                     int64_t dst_gap, TILEWRIGHT_SITE) {                                               \
        using namespace tilewright;                                                                    \
        function({#name, site}, untyped(dst), untyped(src), {bursts, length, src_gap, dst_gap}, data); \
    }
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad1, copy_spread, 1)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad2, copy_spread, 2)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad3, copy_spread, 4)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad4, copy_spread, 8)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad5, copy_spread, 16)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad6, copy_thinned, 4)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad7, copy_thinned, 8)
TILEWRIGHT_C_REPACKING(asc_copy_gm2l1_pad8, copy_thinned, 16)

TILEWRIGHT_WITH_SYNC(asc_copy_l12l0c,
                     (auto* dst, const auto* src, int64_t bursts, int64_t length, int64_t src_gap,
                      int64_t dst_gap),
                     copy_to_sums(call, operand(dst), operand(src), {bursts, length, src_gap, dst_gap}))

TILEWRIGHT_WITH_SYNC(asc_load_image_to_cbuf,
                     (auto* dst, int64_t width, int64_t height, int64_t column, int64_t row,
                      int64_t source_width, int64_t top, int64_t bottom, int64_t left, int64_t right),
                     load_image(call, operand(dst),
                                {width, height, column, row, source_width, top, bottom, left, right, 1}))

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

#define TILEWRIGHT_C_WINDOWS(name)                                                                         \
    TILEWRIGHT_WITH_SYNC(name,                                                                             \
                         (auto* dst, const auto* src, int64_t columns, int64_t rows, int64_t first_column, \
                          int64_t first_row, int64_t stride_w, int64_t stride_h, int64_t filter_w,         \
                          int64_t filter_h, int64_t dilation_w, int64_t dilation_h, bool is_wide,          \
                          bool is_tall, bool transposes, bool uses_right_map, int64_t channels),           \
                         load_windows(call, operand(dst), operand(src),                                    \
                                      {channels,                                                           \
                                       first_row,                                                          \
                                       rows,                                                               \
                                       first_column,                                                       \
                                       columns,                                                            \
                                       {filter_w + 256 * is_wide, stride_w, dilation_w},                   \
                                       {filter_h + 256 * is_tall, stride_h, dilation_h},                   \
                                       transposes,                                                         \
                                       uses_right_map}))
TILEWRIGHT_C_WINDOWS(asc_copy_l12l0a)
TILEWRIGHT_C_WINDOWS(asc_copy_l12l0b)

union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};

#define TILEWRIGHT_C_FEATURE_MAP(name, is_right)                                                             \
    inline void name(const asc_l13d_fmatrix_config& map) {                                                   \
        tilewright::set_feature_map({map.l1_height, map.l1_width, map.padding_left_size,                     \
                                     map.padding_right_size, map.padding_top_size, map.padding_bottom_size}, \
                                    is_right);                                                               \
    }
TILEWRIGHT_C_FEATURE_MAP(asc_set_l13d_fmatrix, false)
TILEWRIGHT_C_FEATURE_MAP(asc_set_l13d_fmatrix_b, true)

union asc_load3d_v2_config {
    uint64_t config = 1 << 16;
    struct {
        uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1, reserved2 : 39;
    };
};

inline void asc_set_l13d_rpt(const asc_load3d_v2_config& repeat) {
    tilewright::set_window_repeat(
        {int64_t(repeat.rpt_stride), int64_t(repeat.rpt_time), repeat.rpt_mode != 0});
}
void asc_set_l13d_padding(const auto& value) { AscendC::SetLoadDataPaddingValue(value); }
inline void asc_set_l13d_size(uint64_t bytes, TILEWRIGHT_SITE) { AscendC::SetLoadDataBoundary(bytes, site); }

TILEWRIGHT_WITH_SYNC(asc_copy_l12l0b_sparse,
                     (int8_t* dst, const int8_t* src, const int8_t* index, int64_t start, int64_t repeat),
                     load_sparse(call, operand(dst), operand(src), operand(index), start, repeat))

union asc_fill_value_config {
    uint64_t config = 0;
    struct {
        uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15, reserved3 : 17;
    };
};

namespace tilewright {

// The bits of the value are repeated, whatever the type of `dst`.
template <typename Value>
void fill_with_bits(const Call& call, const void* dst, Value value, const asc_fill_value_config& how) {
    using Word = std::conditional_t<sizeof(Value) == 2, uint16_t, uint32_t>;
    fill_fractals(call, operand(static_cast<const Word*>(dst)),
                  {int64_t(how.repeat), int64_t(how.blk_num), 0, int64_t(how.dst_gap)}, scalar(value));
}

inline Operand in_bias_table(uint64_t offset) {
    return operand(reinterpret_cast<float*>(host_address(Space::bias_table, offset)));
}

}  // namespace tilewright

#define TILEWRIGHT_C_FILL(name)                                                           \
    TILEWRIGHT_WITH_SYNC(name, (void* dst, auto value, const asc_fill_value_config& how), \
                         fill_with_bits(call, dst, value, how))
TILEWRIGHT_C_FILL(asc_fill_l1)
TILEWRIGHT_C_FILL(asc_fill_l0a)
TILEWRIGHT_C_FILL(asc_fill_l0b)

TILEWRIGHT_WITH_SYNC(asc_copy_l12bt, (uint64_t dst, const void* src, int64_t bytes),
                     copy_elements(call, in_bias_table(dst), operand(static_cast<const float*>(src)),
                                   bytes / sizeof(float)))
TILEWRIGHT_WITH_SYNC(asc_copy_l12bt,
                     (uint64_t dst, const void* src, bool from_half, int64_t bursts, int64_t length,
                      int64_t src_gap, int64_t dst_gap),
                     copy_to_table(call, in_bias_table(dst),
                                   from_half ? operand(static_cast<const half*>(src))
                                             : operand(static_cast<const float*>(src)),
                                   {bursts, length, src_gap, dst_gap}))

TILEWRIGHT_WITH_SYNC(asc_copy_l12fb, (void* dst, const void* src, int64_t bytes),
                     copy_elements(call, untyped(dst), untyped(src), bytes))
// Its page counts in blocks of 32 B, and the page of the same copy by DataCopy in blocks of 128 B.
inline void asc_copy_l12fb(void*, const void*, int64_t, int64_t, int64_t, int64_t, TILEWRIGHT_SITE) {
    tilewright::unsupported({"asc_copy_l12fb", site}, "asc_copy_l12fb in bursts");
}

#define TILEWRIGHT_C_FACTORS auto *c, const auto *a, const auto *b, int64_t m, int64_t k, int64_t n
#define TILEWRIGHT_C_PRODUCT(name)                                                                       \
    TILEWRIGHT_WITH_SYNC(                                                                                \
        name,                                                                                            \
        (TILEWRIGHT_C_FACTORS, int64_t unit_flag, bool aligns_k, bool from_bias_table, bool from_zero),  \
        multiply_raw(call, c, a, b, {m, k, n, {}, unit_flag, aligns_k}, from_bias_table, from_zero))     \
    TILEWRIGHT_WITH_SYNC(                                                                                \
        name,                                                                                            \
        (TILEWRIGHT_C_FACTORS, int64_t, int64_t, int64_t unit_flag, bool aligns_k, bool offsets_weights, \
         bool from_bias_table, bool from_zero),                                                          \
        if (offsets_weights) unsupported(call, "is_weight_offset");                                      \
        multiply_raw(call, c, a, b, {m, k, n, {}, unit_flag, aligns_k}, from_bias_table, from_zero))
TILEWRIGHT_C_PRODUCT(asc_mmad)
TILEWRIGHT_C_PRODUCT(asc_mmad_s4)
TILEWRIGHT_WITH_SYNC(asc_mmad_sparse,
                     (TILEWRIGHT_C_FACTORS, int64_t unit_flag, bool from_bias_table, bool from_zero),
                     multiply_raw(call, c, a, b, {m, k, n, {}, unit_flag, false, true}, from_bias_table,
                                  from_zero))

inline void asc_enable_hf32(TILEWRIGHT_SITE) { AscendC::SetHF32Mode(true, site); }
inline void asc_set_fp32_mode(TILEWRIGHT_SITE) { AscendC::SetHF32Mode(false, site); }
inline void asc_enable_hf32_trans(uint32_t mode, TILEWRIGHT_SITE) {
    tilewright::require({"asc_enable_hf32_trans", site}, mode <= 1, "mode", mode, "0 or 1");
    AscendC::SetHF32TransMode(mode != 0, site);
}
inline void asc_set_mmad_direction_m(TILEWRIGHT_SITE) { AscendC::SetMMColumnMajor(site); }
inline void asc_set_mmad_direction_n(TILEWRIGHT_SITE) { AscendC::SetMMRowMajor(site); }

#define TILEWRIGHT_C_RESULT(name)                                                                     \
    TILEWRIGHT_WITH_SYNC(                                                                             \
        name,                                                                                         \
        (auto* dst, const auto* src, int64_t n, int64_t m, int64_t dst_stride, int64_t src_stride,    \
         int64_t unit_flag, uint64_t quantisation, int64_t relu, bool splits_channels, bool to_rows), \
        static_assert(!std::is_void_v<std::remove_pointer_t<decltype(dst)>>,                          \
                      "unsupported: " #name "(void*)");                                               \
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

inline void asc_set_l0c2gm_config(uint64_t relu_table, uint64_t scale_table, bool clears_unit_flags) {
    using namespace tilewright;
    Registers& registers = core_registers();
    registers.relu_table = relu_table;
    registers.scale_table = scale_table;
    registers.clears_unit_flags = clears_unit_flags;
    drain_registers().scales =
        operand(reinterpret_cast<uint64_t*>(host_address(Space::fixpipe_buffer, scale_table)));
    if (clears_unit_flags) clear_unit_flags();
}
inline uint64_t asc_get_l0c2gm_relu() { return tilewright::core_registers().relu_table; }
inline uint64_t asc_get_l0c2gm_prequant() { return tilewright::core_registers().scale_table; }
inline uint64_t asc_get_l0c2gm_unitflag() { return tilewright::core_registers().clears_unit_flags; }
// Only a leaky ReLU reads this, and a copy that asks for one is unsupported.
void asc_set_l0c2gm_lrelu_alpha(const auto&) {}
