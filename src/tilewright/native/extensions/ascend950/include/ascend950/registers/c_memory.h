// The register API in C: loads and stores. Offsets count elements, but those for masks count bytes.
#pragma once

#include "ascend950/registers/c_arithmetic.h"

using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;

// Each access has three forms. `...` is the body, in which `at` is the address.
#define TILEWRIGHT_C_FORMS(name, updating, before, pointer_name, between, after, bytes, ...)             \
    TILEWRIGHT_C_REG(                                                                                    \
        name, (TILEWRIGHT_EACH before auto* pointer_name TILEWRIGHT_EACH between TILEWRIGHT_EACH after), \
        const reg::Pointer at = reg::pointer(pointer_name);                                              \
        __VA_ARGS__)                                                                                     \
    TILEWRIGHT_C_REG(name,                                                                               \
                     (TILEWRIGHT_EACH before auto* pointer_name TILEWRIGHT_EACH between,                 \
                      int32_t offset TILEWRIGHT_EACH after),                                             \
                     const reg::Pointer at = reg::pointer(pointer_name, bytes);                          \
                     __VA_ARGS__)                                                                        \
    TILEWRIGHT_C_REG(updating,                                                                           \
                     (TILEWRIGHT_EACH before auto*& pointer_name TILEWRIGHT_EACH between,                \
                      int32_t offset TILEWRIGHT_EACH after),                                             \
                     const reg::Pointer at = reg::advanced(pointer_name, bytes);                         \
                     __VA_ARGS__)

#define TILEWRIGHT_C_LOAD_AS(name, updating, mode)                                                      \
    TILEWRIGHT_C_FORMS(name, updating, (TILEWRIGHT_OUT dst, ), src, (), (), reg::bytes_in(src, offset), \
                       reg::load(call, reg::LoadMode::mode, dst.kWidth, dst, nullptr, at))
#define TILEWRIGHT_C_REG_LOAD(name, mode) TILEWRIGHT_C_LOAD_AS(name, name##_postupdate, mode)
#define TILEWRIGHT_C_LOAD_EITHER(name, mode)                                                \
    TILEWRIGHT_C_REG_LOAD(name, mode)                                                       \
    TILEWRIGHT_C_FORMS(name, name##_postupdate, (vector_bool & dst, ), src, (), (), offset, \
                       reg::load_mask(call, reg::LoadMode::mode, dst, at))

#define TILEWRIGHT_C_STORE_AS(name, updating, mode)                                                 \
    TILEWRIGHT_C_FORMS(name, updating, (), dst, (, TILEWRIGHT_IN src), (, const vector_bool& mask), \
                       reg::bytes_in(dst, offset),                                                  \
                       reg::store(call, reg::StoreMode::mode, src.kWidth, at, src, nullptr, &mask))
#define TILEWRIGHT_C_STORE_EITHER(name, mode)                                                    \
    TILEWRIGHT_C_STORE_AS(name, name##_postupdate, mode)                                         \
    TILEWRIGHT_C_FORMS(name, name##_postupdate, (), dst, (, const vector_bool& src), (), offset, \
                       reg::store_mask(call, reg::StoreMode::mode, at, src))

TILEWRIGHT_C_LOAD_EITHER(asc_loadalign, plain)
TILEWRIGHT_C_LOAD_EITHER(asc_loadalign_upsample, up)
TILEWRIGHT_C_LOAD_EITHER(asc_loadalign_downsample, down)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_brc_elem, element)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_brc_datablock, block)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_brc_elem2datablock, to_blocks)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_unpack, unpack)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_unpack4, unpack4)
TILEWRIGHT_C_REG_LOAD(asc_loadalign_brc, element)
TILEWRIGHT_C_LOAD_AS(asc_loadalign_brc_v2, asc_loadalign_brc_postupdate_v2, block)
TILEWRIGHT_C_LOAD_AS(asc_loadalign_brc_v3, asc_loadalign_brc_postupdate_v3, to_blocks)
TILEWRIGHT_C_LOAD_AS(asc_loadalign_unpack_v2, asc_loadalign_unpack_postupdate_v2, unpack4)
TILEWRIGHT_C_FORMS(asc_loadalign_deintlv, asc_loadalign_deintlv_postupdate,
                   (TILEWRIGHT_OUT dst0, TILEWRIGHT_OUT dst1, ), src, (), (), reg::bytes_in(src, offset),
                   reg::load(call, reg::LoadMode::deinterleave, dst0.kWidth, dst0, &dst1, at))

TILEWRIGHT_C_STORE_EITHER(asc_storealign, plain)
TILEWRIGHT_C_STORE_EITHER(asc_storealign_pack, pack)
TILEWRIGHT_C_STORE_AS(asc_storealign_pack_quarter, asc_storealign_pack_quarter_postupdate, pack4)
TILEWRIGHT_C_STORE_AS(asc_storealign_pack_v2, asc_storealign_pack_postupdate_v2, pack4)
TILEWRIGHT_C_FORMS(asc_storealign_1st, asc_storealign_1st_postupdate, (), dst, (, TILEWRIGHT_IN src), (),
                   reg::bytes_in(dst, offset),
                   reg::store(call, reg::StoreMode::first, src.kWidth, at, src, nullptr, nullptr))
TILEWRIGHT_C_FORMS(asc_storealign_intlv, asc_storealign_intlv_postupdate, (), dst,
                   (, TILEWRIGHT_IN a, TILEWRIGHT_IN b), (), reg::bytes_in(dst, offset),
                   reg::store(call, reg::StoreMode::interleave, a.kWidth, at, a, &b, nullptr))

#define TILEWRIGHT_C_STRIDES uint16_t block_stride, uint16_t repeat_stride, const vector_bool &mask
TILEWRIGHT_C_REG(asc_loadalign, (TILEWRIGHT_OUT dst, auto* src, TILEWRIGHT_C_STRIDES),
                 reg::load_blocks(call, dst, reg::pointer(src, repeat_stride * 32), block_stride, mask))
TILEWRIGHT_C_REG(asc_loadalign_postupdate, (TILEWRIGHT_OUT dst, auto*& src, TILEWRIGHT_C_STRIDES),
                 reg::load_blocks(call, dst, reg::advanced(src, repeat_stride * 32), block_stride, mask))
TILEWRIGHT_C_REG(asc_storealign, (auto* dst, TILEWRIGHT_IN src, TILEWRIGHT_C_STRIDES),
                 reg::store_blocks(call, reg::pointer(dst, repeat_stride * 32), src, block_stride, mask))
TILEWRIGHT_C_REG(asc_storealign_postupdate, (auto*& dst, TILEWRIGHT_IN src, TILEWRIGHT_C_STRIDES),
                 reg::store_blocks(call, reg::advanced(dst, repeat_stride * 32), src, block_stride, mask))

TILEWRIGHT_REG_LOAD_ANYWHERE(asc_load)
TILEWRIGHT_REG_STORE_ANYWHERE(asc_store)
TILEWRIGHT_REG_GATHERS(asc_gather, asc_gather_datablock)
TILEWRIGHT_REG_SCATTER(asc_scatter)
TILEWRIGHT_C_REG(asc_gather_datablock, (TILEWRIGHT_OUT dst, auto* src, TILEWRIGHT_IN index),
                 reg::gather_blocks(call, dst, reg::pointer(src), index, nullptr))
TILEWRIGHT_C_REG(asc_scatter, (TILEWRIGHT_IN src, auto* dst, TILEWRIGHT_IN index, const vector_bool& mask),
                 reg::scatter(call, reg::pointer(dst), src, {index, index.kWidth}, mask))

#define TILEWRIGHT_CARRY AscendC::Reg::UnalignReg& carry
TILEWRIGHT_C_REG(asc_loadunalign_pre, (TILEWRIGHT_CARRY, auto* src),
                 reg::prepare_load(call, carry, reg::pointer(src)))
TILEWRIGHT_C_REG(asc_loadunalign, (TILEWRIGHT_OUT dst, TILEWRIGHT_CARRY, auto* src),
                 reg::load_unaligned(call, dst, carry, reg::pointer(src), reg::kRegisterBytes))
TILEWRIGHT_C_REG(asc_loadunalign_postupdate,
                 (TILEWRIGHT_OUT dst, TILEWRIGHT_CARRY, auto*& src, uint32_t count),
                 const int64_t bytes = reg::bytes_in(src, count);
                 reg::load_unaligned(call, dst, carry, reg::advanced(src, bytes), bytes))
TILEWRIGHT_C_REG(asc_storeunalign, (auto* dst, TILEWRIGHT_CARRY, TILEWRIGHT_IN src, uint32_t count),
                 reg::store_unaligned(call, reg::pointer(dst), src, carry, reg::bytes_in(dst, count)))
TILEWRIGHT_C_REG(asc_storeunalign_postupdate,
                 (auto*& dst, TILEWRIGHT_CARRY, TILEWRIGHT_IN src, uint32_t count),
                 const int64_t bytes = reg::bytes_in(dst, count);
                 reg::store_unaligned(call, reg::advanced(dst, bytes), src, carry, bytes))
TILEWRIGHT_C_REG(asc_storeunalign_postupdate, (auto* dst, TILEWRIGHT_CARRY, TILEWRIGHT_IN src),
                 reg::store_squeezed(call, reg::pointer(dst), src, carry))
TILEWRIGHT_C_REG(asc_storeunalign_postupdate, (auto*& dst, TILEWRIGHT_CARRY, const vector_bool& src),
                 reg::store_mask_unaligned(call, reg::advanced(dst, reg::kRegisterBytes / 8 / sizeof *dst),
                                           src, carry))
TILEWRIGHT_C_REG(asc_storeunalign_post, (auto*, TILEWRIGHT_CARRY, int32_t = 0),
                 reg::finish_store(call, carry))
TILEWRIGHT_C_REG(asc_storeunalign_post_postupdate, (auto*& dst, TILEWRIGHT_CARRY, int32_t offset),
                 reg::finish_store(call, carry);
                 dst += offset)

inline void asc_squeeze_and_storeunalign_init() { asc_clear_ar_spr(); }
TILEWRIGHT_C_REG(asc_squeeze_and_storeunalign,
                 (auto* dst, TILEWRIGHT_OUT kept, TILEWRIGHT_CARRY, TILEWRIGHT_IN src,
                  const vector_bool& mask),
                 reg::squeeze(call, kept.kWidth, kept, src, mask, true);
                 reg::store_squeezed(call, reg::pointer(dst), kept, carry))
TILEWRIGHT_C_REG(asc_squeeze_and_storeunalign_finalize, (auto*, TILEWRIGHT_CARRY),
                 reg::finish_store(call, carry))

// The strides of vsstb.
union asc_store_align_config_post {
    int32_t config = 0;
    struct {
        uint16_t repeat_stride, block_stride;
    };
};
