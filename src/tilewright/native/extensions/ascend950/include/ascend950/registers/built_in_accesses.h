// The loads and stores that the vendor's compiler knows by itself, with the parameters of public code.
#pragma once

#include "ascend950/registers/built_in_types.h"

// Each has a form that adds its offset first, and one that then adds it to the pointer. `...` is the body,
// in which `at` is the address.
#define TILEWRIGHT_RAW_ACCESS(name, before, after, bytes, ...)                                      \
    template <TILEWRIGHT_DATA V>                                                                    \
    TILEWRIGHT_UNWATCHED void name(TILEWRIGHT_EACH before, auto* address, int32_t offset,           \
                                   TILEWRIGHT_EACH after, TILEWRIGHT_SITE) {                        \
        TILEWRIGHT_REGISTER_CALL(#name);                                                            \
        const reg::Pointer at = reg::pointer(address, bytes);                                       \
        __VA_ARGS__;                                                                                \
    }                                                                                               \
    template <TILEWRIGHT_DATA V>                                                                    \
    TILEWRIGHT_UNWATCHED void name(TILEWRIGHT_EACH before, auto*& address, int32_t offset,          \
                                   TILEWRIGHT_EACH after, decltype(POST_UPDATE), TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#name);                                                            \
        const reg::Pointer at = reg::advanced(address, bytes);                                      \
        __VA_ARGS__;                                                                                \
    }
#define TILEWRIGHT_RAW_LOAD(registers, second)                                          \
    TILEWRIGHT_RAW_ACCESS(                                                              \
        vlds, registers, (AscendC::Reg::LoadDist dist), reg::bytes_in(address, offset), \
        reg::load(call, reg::mode_in<reg::LoadMode>(dist), reg::width_in(dist, V::kWidth), dst, second, at))
#define TILEWRIGHT_RAW_STORE(registers, second)                                                     \
    TILEWRIGHT_RAW_ACCESS(vsts, registers, (AscendC::Reg::StoreDist dist, const vector_bool& mask), \
                          reg::bytes_in(address, offset),                                           \
                          reg::store(call, reg::mode_in<reg::StoreMode>(dist),                      \
                                     reg::width_in(dist, V::kWidth), at, src, second, &mask))
TILEWRIGHT_RAW_LOAD((V & dst), nullptr)
TILEWRIGHT_RAW_LOAD((V & dst, V& dst1), &dst1)
TILEWRIGHT_RAW_STORE((const V& src), nullptr)
TILEWRIGHT_RAW_STORE((const V& src, const V& src1), &src1)
// Here `offset` holds the stride between blocks above the offset, both in blocks.
TILEWRIGHT_RAW_ACCESS(vsldb, (V & dst), (const vector_bool& mask), int16_t(offset) * 32,
                      reg::load_blocks(call, dst, at, uint32_t(offset) >> 16, mask))
TILEWRIGHT_RAW_ACCESS(vsstb, (const V& src), (const vector_bool& mask), int16_t(offset) * 32,
                      reg::store_blocks(call, at, src, uint32_t(offset) >> 16, mask))

TILEWRIGHT_REG_GATHERS(vgather2, vgatherb)

template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void vscatter(const S& src, auto* base, const V& index, const vector_bool& mask, TILEWRIGHT_SITE) {
    tilewright::reg::scatter({"vscatter", site}, tilewright::reg::pointer(base), src, {index, V::kWidth},
                             mask);
}

void vldas(vector_align& carry, auto* src, TILEWRIGHT_SITE) {
    tilewright::reg::prepare_load({"vldas", site}, carry, tilewright::reg::pointer(src));
}

void vldus(TILEWRIGHT_DATA auto& dst, vector_align& carry, auto* src, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vldus");
    reg::load_unaligned(call, dst, carry, reg::pointer(src), reg::kRegisterBytes);
}

void vldus(TILEWRIGHT_DATA auto& dst, vector_align& carry, auto*& src, uint32_t count, decltype(POST_UPDATE),
           TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vldus");
    const int64_t bytes = reg::bytes_in(src, count);
    reg::load_unaligned(call, dst, carry, reg::advanced(src, bytes), bytes);
}

void vstus(vector_align& carry, uint32_t count, const TILEWRIGHT_DATA auto& src, auto*& dst,
           decltype(POST_UPDATE), TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vstus");
    const int64_t bytes = reg::bytes_in(dst, count);
    reg::store_unaligned(call, reg::advanced(dst, bytes), src, carry, bytes);
}

void vstas(vector_align& carry, auto*, int32_t, TILEWRIGHT_SITE) {
    tilewright::reg::finish_store({"vstas", site}, carry);
}

void vstas(vector_align& carry, auto*& dst, int32_t offset, decltype(POST_UPDATE), TILEWRIGHT_SITE) {
    vstas(carry, dst, offset, site);
    dst += offset;
}

enum { SPR_AR };

inline void sprclr(decltype(SPR_AR)) { tilewright::reg::squeezed_bytes() = 0; }

inline void sprsts(decltype(SPR_AR), uint32_t* dst, int32_t offset, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("sprsts");
    if (offset) tilewright::unsupported(call, "an offset other than 0");
    vector_u32 count;
    reg::compute(call, reg::Op::copy, count.kType, count, reg::scalar_for(count, reg::squeezed_bytes()), {},
                 {});
    reg::store(call, reg::StoreMode::first, count.kWidth, reg::pointer(dst), count, nullptr, nullptr);
}
