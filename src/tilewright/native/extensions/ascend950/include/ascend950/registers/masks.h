// Making masks, logic on them, and barriers.
#pragma once

#include "ascend950/registers/types.h"

namespace AscendC::Reg {

enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

}  // namespace AscendC::Reg

namespace tilewright::reg {

inline Mask patterned_mask(const Call& call, int width, AscendC::Reg::MaskPattern pattern) {
    const int lanes = kRegisterBytes / width, index = static_cast<int>(pattern);
    const int counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
    using enum AscendC::Reg::MaskPattern;
    Mask mask;
    make_mask(call, mask, width, counts[index], pattern == M3 ? 3 : pattern == M4 ? 4 : 1);
    return mask;
}

TILEWRIGHT_UNWATCHED inline Mask counted_mask(const Call& call, int width, uint32_t& left) {
    Mask mask;
    make_mask(call, mask, width, left);
    restore_after_function(left);
    const uint32_t lanes = kRegisterBytes / width;
    left = left < lanes ? 0 : left - lanes;
    return mask;
}

inline Mask tensor_calls_mask(const Call& call, int width) {
    Mask mask;
    spread_bits(call, mask, width, nullptr, 0);
    return mask;
}

constexpr Barrier barrier_between(AscendC::Reg::MemType earlier, AscendC::Reg::MemType later) {
    using enum AscendC::Reg::MemType;
    const bool all = earlier == VEC_ALL && later == VEC_ALL;
    return {all || (earlier == VEC_STORE && later == VEC_LOAD),
            all || (earlier == VEC_LOAD && later == VEC_STORE),
            all || (earlier == VEC_STORE && later == VEC_STORE),
            (earlier == VEC_ALL && later == SCALAR_ALL) || (earlier == VEC_STORE && later == SCALAR_LOAD)};
}

}  // namespace tilewright::reg

#define TILEWRIGHT_MASK_LOGIC(Name, op)                                                             \
    inline void Name(tilewright::reg::Mask& dst, const tilewright::reg::Mask& src0,                 \
                     const tilewright::reg::Mask& src1, const tilewright::reg::Mask& mask,          \
                     TILEWRIGHT_SITE) {                                                             \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                            \
        reg::compute(call, reg::Op::op, tilewright::Type::boolean, dst, {&src0}, {&src1}, {&mask}); \
    }
#define TILEWRIGHT_MASK_UNARY(Name, op)                                                       \
    inline void Name(tilewright::reg::Mask& dst, const tilewright::reg::Mask& src,            \
                     const tilewright::reg::Mask& mask, TILEWRIGHT_SITE) {                    \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                      \
        reg::compute(call, reg::Op::op, tilewright::Type::boolean, dst, {&src}, {}, {&mask}); \
    }
#define TILEWRIGHT_MASK_COPY(Name)    \
    TILEWRIGHT_MASK_UNARY(Name, copy) \
    inline void Name(tilewright::reg::Mask& dst, const tilewright::reg::Mask& src) { dst = src; }
#define TILEWRIGHT_MASK_SELECT(Name)                                                       \
    inline void Name(tilewright::reg::Mask& dst, const tilewright::reg::Mask& src0,        \
                     const tilewright::reg::Mask& src1, const tilewright::reg::Mask& mask, \
                     TILEWRIGHT_SITE) {                                                    \
        tilewright::reg::select({#Name, site}, 1, dst, src0, src1, mask);                  \
    }

namespace AscendC::Reg {

template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
MaskReg CreateMask(TILEWRIGHT_SITE) {
    return tilewright::reg::patterned_mask({"CreateMask", site}, sizeof(T) / regTrait.REG_NUM, mode);
}

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
TILEWRIGHT_UNWATCHED MaskReg UpdateMask(uint32_t& scalarValue, TILEWRIGHT_SITE) {
    return tilewright::reg::counted_mask({"UpdateMask", site}, sizeof(T) / regTrait.REG_NUM, scalarValue);
}

template <typename T>
MaskReg MoveMask(TILEWRIGHT_SITE) {
    return tilewright::reg::tensor_calls_mask({"MoveMask", site}, sizeof(T));
}

template <typename T = DefaultType, int16_t offset, tilewright::reg::Data U>
void MaskGenWithRegTensor(MaskReg& dst, const U& src, TILEWRIGHT_SITE) {
    tilewright::reg::spread_bits({"MaskGenWithRegTensor", site}, dst, U::kWidth, &src, offset);
}

TILEWRIGHT_MASK_LOGIC(And, bit_and)
TILEWRIGHT_MASK_LOGIC(Or, bit_or)
TILEWRIGHT_MASK_LOGIC(Xor, bit_xor)
TILEWRIGHT_MASK_LOGIC(MaskAnd, bit_and)
TILEWRIGHT_MASK_LOGIC(MaskOr, bit_or)
TILEWRIGHT_MASK_LOGIC(MaskXor, bit_xor)
TILEWRIGHT_MASK_UNARY(Not, mask_not)
TILEWRIGHT_MASK_UNARY(MaskNot, mask_not)
TILEWRIGHT_MASK_COPY(Move)
TILEWRIGHT_MASK_COPY(MaskMov)
TILEWRIGHT_MASK_SELECT(Select)
TILEWRIGHT_MASK_SELECT(MaskSel)

#define TILEWRIGHT_MASK_MOVES(Prefix)                                                                        \
    template <HighLowPart part = HighLowPart::LOWEST>                                                        \
    void Prefix##Pack(MaskReg& dst, const MaskReg& src, TILEWRIGHT_SITE) {                                   \
        tilewright::reg::pack({#Prefix "Pack", site}, 1, dst, src, part == HighLowPart::HIGHEST);            \
    }                                                                                                        \
    template <HighLowPart part = HighLowPart::LOWEST>                                                        \
    void Prefix##UnPack(MaskReg& dst, const MaskReg& src, TILEWRIGHT_SITE) {                                 \
        tilewright::reg::unpack({#Prefix "UnPack", site}, tilewright::Type::u8, dst, src,                    \
                                part == HighLowPart::HIGHEST);                                               \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void Prefix##Interleave(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1,          \
                            TILEWRIGHT_SITE) {                                                               \
        tilewright::reg::interleave({#Prefix "Interleave", site}, false, sizeof(T), dst0, dst1, src0, src1); \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void Prefix##DeInterleave(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1,        \
                              TILEWRIGHT_SITE) {                                                             \
        tilewright::reg::interleave({#Prefix "DeInterleave", site}, true, sizeof(T), dst0, dst1, src0,       \
                                    src1);                                                                   \
    }
TILEWRIGHT_MASK_MOVES()
TILEWRIGHT_MASK_MOVES(Mask)

template <MemType src, MemType dst>
void LocalMemBar(TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("LocalMemBar");
    using enum MemType;
    constexpr auto is_scalar = [](MemType type) {
        return type == SCALAR_STORE || type == SCALAR_LOAD || type == SCALAR_ALL;
    };
    constexpr auto is_load = [](MemType type) { return type == VEC_LOAD || type == SCALAR_LOAD; };
    constexpr bool is_listed = (src >= VEC_ALL) == (dst >= VEC_ALL) && !(is_load(src) && is_load(dst)) &&
                               !(is_scalar(src) && is_scalar(dst));
    if (!is_listed)
        tilewright::require(call, false, "dst", static_cast<int>(dst),
                            "one that the reference pairs with src");
    reg::order_accesses(call, reg::barrier_between(src, dst));
}

}  // namespace AscendC::Reg
