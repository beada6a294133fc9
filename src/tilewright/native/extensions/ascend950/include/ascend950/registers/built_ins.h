// The register instructions that the vendor's compiler knows by itself, but for loads and stores.
// The reference does not list them: their parameters are those of public code.
#pragma once

#include "ascend950/registers/built_in_types.h"

#define TILEWRIGHT_MERGE_MODE AscendC::Reg::MaskMergeMode mode = MODE_ZEROING
#define TILEWRIGHT_RAW_REG(name, op, parameters, a, b)                                            \
    template <TILEWRIGHT_DATA V>                                                                  \
    void name(V& dst, TILEWRIGHT_EACH parameters, const vector_bool& mask, TILEWRIGHT_MERGE_MODE, \
              TILEWRIGHT_SITE) {                                                                  \
        TILEWRIGHT_REGISTER_CALL(#name);                                                          \
        reg::compute(call, reg::Op::op, V::kType, dst, a, b, reg::masked(mask, mode));            \
    }
#define TILEWRIGHT_RAW_REG_UNARY(name, op) TILEWRIGHT_RAW_REG(name, op, (const V& src), {&src}, {})
#define TILEWRIGHT_RAW_REG_BINARY(name, op) TILEWRIGHT_RAW_REG(name, op, (const V& a, const V& b), {&a}, {&b})
#define TILEWRIGHT_RAW_REG_SCALAR(name, op)                                                         \
    TILEWRIGHT_RAW_REG(name, op, (const V& src, const tilewright::reg::Number auto& value), {&src}, \
                       reg::scalar_for(src, value))
#define TILEWRIGHT_RAW_REG_REDUCE(name, reduction, span)                                                     \
    template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>                                                          \
    void name(S& dst, const V& src, const vector_bool& mask, decltype(MODE_ZEROING) = {}, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#name);                                                                     \
        reg::reduce(call, tilewright::Reduction::reduction, reg::Span::span, S::kType, dst, V::kType, src,   \
                    mask);                                                                                   \
    }
#define TILEWRIGHT_RAW_MASKS(bits)                                                           \
    inline vector_bool pset_b##bits(AscendC::Reg::MaskPattern pattern, TILEWRIGHT_SITE) {    \
        return tilewright::reg::patterned_mask({"pset_b" #bits, site}, bits / 8, pattern);   \
    }                                                                                        \
    inline vector_bool plt_b##bits(uint32_t& left, decltype(POST_UPDATE), TILEWRIGHT_SITE) { \
        return tilewright::reg::counted_mask({"plt_b" #bits, site}, bits / 8, left);         \
    }                                                                                        \
    inline vector_bool pge_b##bits(AscendC::Reg::MaskPattern pattern, TILEWRIGHT_SITE) {     \
        return tilewright::reg::patterned_mask({"pge_b" #bits, site}, bits / 8, pattern);    \
    }                                                                                        \
    TILEWRIGHT_RAW_MASK_PAIR(pintlv_b##bits, false, bits)                                    \
    TILEWRIGHT_RAW_MASK_PAIR(pdintlv_b##bits, true, bits)
#define TILEWRIGHT_RAW_MASK_PAIR(name, undoes, bits)                                                   \
    inline void name(vector_bool& dst0, vector_bool& dst1, const vector_bool& a, const vector_bool& b, \
                     TILEWRIGHT_SITE) {                                                                \
        tilewright::reg::interleave({#name, site}, undoes, bits / 8, dst0, dst1, a, b);                \
    }
#define TILEWRIGHT_RAW_REG_SHIFT(name, op)                                                \
    TILEWRIGHT_RAW_REG(name, op, (const V& a, const TILEWRIGHT_DATA auto& b), {&a}, {&b}) \
    TILEWRIGHT_RAW_REG_SCALAR(name##s, op)
#define TILEWRIGHT_RAW_REG_COMPARE(name, relation, Second, second)                                       \
    template <TILEWRIGHT_DATA V>                                                                         \
    void name(vector_bool& dst, const V& a, const Second& b, const vector_bool& mask, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#name);                                                                 \
        reg::compare(call, tilewright::Relation::relation, V::kType, dst, a, second, mask);              \
    }
#define TILEWRIGHT_RAW_REG_COMPARES(suffix, relation)            \
    TILEWRIGHT_RAW_REG_COMPARE(vcmp_##suffix, relation, V, {&b}) \
    TILEWRIGHT_RAW_REG_COMPARE(vcmps_##suffix, relation, auto, reg::scalar_for(a, b))
#define TILEWRIGHT_RAW_BINS(name, cumulative)                                                   \
    inline void name(vector_u16& dst, const vector_u8& src, const vector_bool& mask,            \
                     tilewright::reg::Side side, TILEWRIGHT_SITE) {                             \
        tilewright::reg::count_bins({#name, site}, side == Bin_N1, cumulative, dst, src, mask); \
    }

TILEWRIGHT_RAW_REG_UNARY(vabs, abs)
TILEWRIGHT_RAW_REG_UNARY(vneg, neg)
TILEWRIGHT_RAW_REG_UNARY(vrelu, relu)
TILEWRIGHT_RAW_REG_UNARY(vexp, exp)
TILEWRIGHT_RAW_REG_UNARY(vln, ln)
TILEWRIGHT_RAW_REG_UNARY(vsqrt, sqrt)
TILEWRIGHT_RAW_REG_UNARY(vnot, bit_not)
TILEWRIGHT_RAW_REG_BINARY(vadd, add)
TILEWRIGHT_RAW_REG_BINARY(vsub, sub)
TILEWRIGHT_RAW_REG_BINARY(vmul, mul)
TILEWRIGHT_RAW_REG_BINARY(vdiv, div)
TILEWRIGHT_RAW_REG_BINARY(vmax, max)
TILEWRIGHT_RAW_REG_BINARY(vmin, min)
TILEWRIGHT_RAW_REG_BINARY(vand, bit_and)
TILEWRIGHT_RAW_REG_BINARY(vor, bit_or)
TILEWRIGHT_RAW_REG_BINARY(vxor, bit_xor)
TILEWRIGHT_RAW_REG_BINARY(vmula, mul_add_dst)
TILEWRIGHT_RAW_REG_BINARY(vmadd, mul_dst_add)
TILEWRIGHT_RAW_REG_BINARY(vprelu, prelu)
TILEWRIGHT_RAW_REG_BINARY(vabsdif, abs_sub)
TILEWRIGHT_RAW_REG_SHIFT(vshl, shift_left)
TILEWRIGHT_RAW_REG_SHIFT(vshr, shift_right)
TILEWRIGHT_RAW_REG_SCALAR(vlrelu, prelu)
TILEWRIGHT_RAW_REG_SCALAR(vadds, add)
TILEWRIGHT_RAW_REG_SCALAR(vmuls, muls)
TILEWRIGHT_RAW_REG_SCALAR(vmaxs, max)
TILEWRIGHT_RAW_REG_SCALAR(vmins, min)
TILEWRIGHT_RAW_REG_SCALAR(vaxpy, axpy)
TILEWRIGHT_RAW_REG(vdup, copy, (const tilewright::reg::Number auto& value), reg::scalar_for(dst, value), {})
TILEWRIGHT_RAW_REG_REDUCE(vcadd, sum, whole)
TILEWRIGHT_RAW_REG_REDUCE(vcmax, max, whole)
TILEWRIGHT_RAW_REG_REDUCE(vcmin, min, whole)
TILEWRIGHT_RAW_REG_REDUCE(vcgadd, sum, block)
TILEWRIGHT_RAW_REG_REDUCE(vcgmax, max, block)
TILEWRIGHT_RAW_REG_REDUCE(vcgmin, min, block)
TILEWRIGHT_RAW_REG_REDUCE(vcpadd, sum, pair)
TILEWRIGHT_RAW_REG_COMPARES(eq, equal)
TILEWRIGHT_RAW_REG_COMPARES(ne, not_equal)
TILEWRIGHT_RAW_REG_COMPARES(lt, less)
TILEWRIGHT_RAW_REG_COMPARES(le, less_equal)
TILEWRIGHT_RAW_REG_COMPARES(gt, greater)
TILEWRIGHT_RAW_REG_COMPARES(ge, greater_equal)
TILEWRIGHT_RAW_BINS(dhistv2, false)
TILEWRIGHT_RAW_BINS(chistv2, true)
TILEWRIGHT_REG_CARRY(vaddc, vaddcs, false)
TILEWRIGHT_REG_CARRY(vsubc, vsubcs, true)
TILEWRIGHT_REG_MULTIPLY_WIDE(vmull)
TILEWRIGHT_REG_UNSQUEEZE(vusqz)
TILEWRIGHT_MASK_LOGIC(pand, bit_and)
TILEWRIGHT_MASK_LOGIC(por, bit_or)
TILEWRIGHT_MASK_LOGIC(pxor, bit_xor)
TILEWRIGHT_MASK_UNARY(pnot, mask_not)
TILEWRIGHT_MASK_COPY(pmov)
TILEWRIGHT_MASK_SELECT(psel)
TILEWRIGHT_RAW_MASKS(8)
TILEWRIGHT_RAW_MASKS(16)
TILEWRIGHT_RAW_MASKS(32)
TILEWRIGHT_REG_SELECT(vsel)
TILEWRIGHT_REG_PERMUTE(vselr)
TILEWRIGHT_REG_INTERLEAVE(vintlv, false)
TILEWRIGHT_REG_INTERLEAVE(vdintlv, true)

inline void mem_bar(MEM_TYPE barrier, TILEWRIGHT_SITE) {
    tilewright::reg::order_accesses({"mem_bar", site}, barrier);
}

template <TILEWRIGHT_DATA V>
void vdup(V& dst, const V& src, const vector_bool& mask, tilewright::reg::Side side, TILEWRIGHT_MERGE_MODE,
          TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vdup");
    reg::broadcast(call, V::kWidth, dst, src, side == POS_HIGHEST, reg::masked(mask, mode));
}

void vci(TILEWRIGHT_DATA auto& dst, auto first, AscendC::Reg::IndexOrder order = INC_ORDER, TILEWRIGHT_SITE) {
    tilewright::reg::count_from({"vci", site}, dst, tilewright::reg::scalar_for(dst, first).scalar,
                                order == DEC_ORDER);
}

template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void vexpdif(S& dst, const V& a, const V& b, const vector_bool& mask, tilewright::reg::Slot slot = PART_EVEN,
             TILEWRIGHT_SITE) {
    tilewright::reg::exp_of_difference({"vexpdif", site}, dst, a, b, static_cast<int>(slot), {&mask});
}

template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void vcvt(S& dst, const V& src, tilewright::reg::MaskAtSite at, auto... choices) {
    tilewright::reg::Controls controls;
    (controls.set(choices), ...);
    tilewright::reg::convert({"vcvt", at.site}, S::kType, dst, V::kType, src, controls.how,
                             {&at.mask, controls.merges});
}

void vbr(TILEWRIGHT_DATA auto& dst, auto value, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vbr");
    reg::compute(call, reg::Op::copy, dst.kType, dst, reg::scalar_for(dst, value), {}, {});
}

template <TILEWRIGHT_DATA V>
void vtrc(V& dst, const V& src, tilewright::Rounding rounding, const vector_bool& mask, TILEWRIGHT_MERGE_MODE,
          TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("vtrc");
    reg::convert(call, V::kType, dst, V::kType, src, {.rounding = rounding}, reg::masked(mask, mode));
}

template <TILEWRIGHT_DATA V>
void vsqz(V& dst, const V& src, const vector_bool& mask, AscendC::Reg::GatherMaskMode mode = MODE_NO_STORED,
          TILEWRIGHT_SITE) {
    tilewright::reg::squeeze({"vsqz", site}, V::kWidth, dst, src, mask, mode == MODE_STORED);
}

template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void vpack(S& dst, const V& src, tilewright::reg::Side side, AscendC::Reg::MaskMergeMode mode = MODE_ZEROING,
           TILEWRIGHT_SITE) {
    if (mode == MODE_MERGING) tilewright::unsupported({"vpack", site}, "vpack with MODE_MERGING");
    tilewright::reg::pack({"vpack", site}, S::kWidth, dst, src, side == HIGHER);
}

template <TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void vunpack(S& dst, const V& src, tilewright::reg::Side side, TILEWRIGHT_SITE) {
    tilewright::reg::unpack({"vunpack", site}, V::kType, dst, src, side == HIGHER);
}

inline void ppack(vector_bool& dst, const vector_bool& src, tilewright::reg::Side side, TILEWRIGHT_SITE) {
    tilewright::reg::pack({"ppack", site}, 1, dst, src, side == HIGHER);
}

inline void punpack(vector_bool& dst, const vector_bool& src, tilewright::reg::Side side, TILEWRIGHT_SITE) {
    tilewright::reg::unpack({"punpack", site}, tilewright::Type::u8, dst, src, side == HIGHER);
}
