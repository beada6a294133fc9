// The C API's copies, in place of A2's: here lengths and strides count bytes, and strides go from start to
// start.
#pragma once

#include "ascend950/c_cube.h"

#define TILEWRIGHT_C_WHOLE(name)                                            \
    TILEWRIGHT_WITH_SYNC(name, (void* dst, const void* src, int64_t bytes), \
                         transfer_elements(call, untyped(dst), untyped(src), bytes))
TILEWRIGHT_C_WHOLE(asc_copy_gm2ub)
TILEWRIGHT_C_WHOLE(asc_copy_ub2gm)
TILEWRIGHT_C_WHOLE(asc_copy_ub2ub)

#define TILEWRIGHT_C_BLOCKS int64_t bursts, int64_t length, int64_t src_gap, int64_t dst_gap
#define TILEWRIGHT_C_BETWEEN(to, from) \
    in_memory(Space::to, untyped(dst)), in_memory(Space::from, untyped(src))
TILEWRIGHT_WITH_SYNC(asc_copy_ub2l1, (void* dst, const void* src, int64_t bytes),
                     transfer_elements(call, TILEWRIGHT_C_BETWEEN(L1, UB), bytes))
TILEWRIGHT_WITH_SYNC(asc_copy_ub2l1, (void* dst, const void* src, TILEWRIGHT_C_BLOCKS),
                     transfer_blocks(call, TILEWRIGHT_C_BETWEEN(L1, UB), {bursts, length, src_gap, dst_gap}))
TILEWRIGHT_WITH_SYNC(asc_copy_ub2ub, (void* dst, const void* src, TILEWRIGHT_C_BLOCKS),
                     transfer_blocks(call, TILEWRIGHT_C_BETWEEN(UB, UB), {bursts, length, src_gap, dst_gap}))
TILEWRIGHT_WITH_SYNC(asc_copy_l12ub, (void* dst, const void* src, bool sub_block, TILEWRIGHT_C_BLOCKS),
                     transfer_blocks(call, TILEWRIGHT_C_BETWEEN(UB, L1), {bursts, length, src_gap, dst_gap},
                                     sub_block))

TILEWRIGHT_WITH_SYNC(asc_copy_gm2ub,
                     (void* dst, const void* src, int64_t bursts, int64_t bytes, int64_t src_stride,
                      int64_t dst_stride),
                     copy_strided(call, untyped(dst), untyped(src),
                                  {bytes, {bursts, src_stride, dst_stride}, {}, false, dst_stride == bytes}))
TILEWRIGHT_WITH_SYNC(asc_copy_ub2gm,
                     (void* dst, const void* src, int64_t bursts, int64_t bytes, int64_t dst_stride,
                      int64_t src_stride),
                     copy_strided(call, untyped(dst), untyped(src),
                                  {bytes, {bursts, src_stride, dst_stride}, {}, false, src_stride == bytes}))

#define TILEWRIGHT_C_ALIGNING(name)                                         \
    TILEWRIGHT_WITH_SYNC(name, (auto* dst, const auto* src, int64_t bytes), \
                         copy_strided(call, operand(dst), operand(src), {bytes, {}}))
TILEWRIGHT_C_ALIGNING(asc_copy_gm2ub_align)
TILEWRIGHT_C_ALIGNING(asc_copy_ub2gm_align)

#define TILEWRIGHT_C_PADDING(name, space)                                                        \
    TILEWRIGHT_WITH_SYNC(                                                                        \
        name,                                                                                    \
        (auto* dst, const auto* src, int64_t bursts, int64_t bytes, int64_t left, int64_t right, \
         bool is_constant, auto l2_mode, int64_t src_stride, int64_t dst_stride),                \
        copy_strided(call, operand(placed<Space::space>(dst)), in_l2_mode(src, l2_mode),         \
                     {bytes,                                                                     \
                      {bursts, src_stride, dst_stride},                                          \
                      {false, left, right},                                                      \
                      is_constant,                                                               \
                      dst_stride == bytes}))
TILEWRIGHT_C_PADDING(asc_copy_gm2ub_align, UB)
TILEWRIGHT_C_PADDING(asc_copy_gm2l1_align, L1)

TILEWRIGHT_WITH_SYNC(asc_copy_ub2gm_align,
                     (auto* dst, const auto* src, int64_t bursts, int64_t bytes, auto l2_mode,
                      int64_t dst_stride, int64_t src_stride),
                     copy_strided(call, in_l2_mode(dst, l2_mode), operand(placed<Space::UB>(src)),
                                  {bytes, {bursts, src_stride, dst_stride}, {}, false, src_stride == bytes}))

#define TILEWRIGHT_C_LOOP(path, registers, number)                                                        \
    inline void asc_set_##path##_loop##number##_stride(int64_t src_stride, int64_t dst_stride) {          \
        tilewright::CopyLoop& loop =                                                                      \
            tilewright::transfer_registers().loops[tilewright::TransferRegisters::registers][number - 1]; \
        loop = {loop.count, src_stride, dst_stride};                                                      \
    }
#define TILEWRIGHT_C_LOOPS(path, registers)                                                   \
    TILEWRIGHT_C_LOOP(path, registers, 1)                                                     \
    TILEWRIGHT_C_LOOP(path, registers, 2)                                                     \
    inline void asc_set_##path##_loop_size(int64_t inner, int64_t outer) {                    \
        tilewright::CopyLoop* loops =                                                         \
            tilewright::transfer_registers().loops[tilewright::TransferRegisters::registers]; \
        loops[0].count = inner;                                                               \
        loops[1].count = outer;                                                               \
    }
TILEWRIGHT_C_LOOPS(gm2ub, gm_to_ub)
TILEWRIGHT_C_LOOPS(ub2gm, ub_to_gm)
TILEWRIGHT_C_LOOPS(gm2l1, gm_to_l1)

#define TILEWRIGHT_C_AXIS(number)                                                            \
    inline void asc_set_ndim_loop##number##_stride(int64_t dst_stride, int64_t src_stride) { \
        tilewright::CopyAxis& axis = tilewright::transfer_registers().axes[number];          \
        axis.source_stride = src_stride;                                                     \
        axis.destination_stride = dst_stride;                                                \
    }
TILEWRIGHT_C_AXIS(0)
TILEWRIGHT_C_AXIS(1)
TILEWRIGHT_C_AXIS(2)
TILEWRIGHT_C_AXIS(3)
TILEWRIGHT_C_AXIS(4)

union asc_ndim_pad_count_config {
    uint64_t config = 0;
    struct {
        uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
    };
};

inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& counts) {
    tilewright::CopyAxis* axes = tilewright::transfer_registers().axes;
    for (int i = 1; i < tilewright::kMaxCopyAxes; ++i) {
        axes[i].left = counts.config >> (16 * i - 16) & 255;
        axes[i].right = counts.config >> (16 * i - 8) & 255;
    }
}

void asc_set_ndim_pad_value(const auto& value) {
    tilewright::transfer_registers().axis_padding = tilewright::scalar(value);
}

void asc_ndim_copy_gm2ub(auto* dst, const auto* src, int64_t size0, int64_t size1, int64_t size2,
                         int64_t size3, int64_t size4, int64_t left, int64_t right, bool is_constant,
                         auto l2_mode, TILEWRIGHT_SITE) {
    using namespace tilewright;
    TransferRegisters& set = transfer_registers();
    const int64_t sizes[] = {size0, size1, size2, size3, size4};
    for (int i = 0; i < kMaxCopyAxes; ++i) set.axes[i].size = sizes[i];
    set.axes[0].left = left;
    set.axes[0].right = right;
    copy_axes({"asc_ndim_copy_gm2ub", site}, operand(dst), in_l2_mode(src, l2_mode), set.axes,
              is_constant ? &set.axis_padding : nullptr);
}

template <typename T>
T asc_load_dev(T* address, TILEWRIGHT_SITE) {
    return AscendC::ReadGmByPassDCache(address, site);
}

template <typename T>
void asc_store_dev(T* address, std::type_identity_t<T> value, TILEWRIGHT_SITE) {
    AscendC::WriteGmByPassDCache(address, value, site);
}
