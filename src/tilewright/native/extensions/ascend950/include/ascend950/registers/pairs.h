// RegTraitNumTwo. A call on such a pair is done twice, on registers of whole elements.
#pragma once

#include "ascend950/registers/loads.h"
#include "ascend950/registers/masks.h"
#include "ascend950/registers/rearranging.h"
#include "ascend950/registers/stores.h"

namespace tilewright::reg {

// The first and the second half of the elements.
template <typename T>
struct Halves {
    AscendC::Reg::RegTensor<T> at[2];
};

template <Pair P>
Halves<typename P::ActualT> halves_of(const Call& call, const P& pair) {
    Halves<typename P::ActualT> halves;
    interleave(call, false, pair.reg[0].kWidth, halves.at[0], halves.at[1], pair.reg[0], pair.reg[1]);
    return halves;
}

template <Pair P>
void put_together(const Call& call, P& pair, const Halves<typename P::ActualT>& halves) {
    interleave(call, true, pair.reg[0].kWidth, pair.reg[0], pair.reg[1], halves.at[0], halves.at[1]);
}

// An argument for one half. A mask or a single register has lanes half as wide as the elements.
template <typename V>
auto half_of(const Call& call, const V& value, int half) {
    if constexpr (Pair<V>) {
        return halves_of(call, value).at[half];
    } else if constexpr (std::is_same_v<V, Mask>) {
        Mask wide;
        unpack(call, Type::u8, wide, value, half);
        return wide;
    } else if constexpr (Data<V>) {
        V wide;
        unpack(call, V::kWidth == 4 ? Type::u32 : Type::u16, wide, value, half);
        return wide;
    } else {
        return value;
    }
}

// `body` is given the result's half, which half that is, and that of each argument.
template <typename Result>
void by_halves(const Call& call, Result& dst, auto body, const auto&... arguments) {
    if constexpr (Pair<Result>) {
        auto halves = halves_of(call, dst);
        for (int half = 0; half < 2; ++half) body(halves.at[half], half, half_of(call, arguments, half)...);
        put_together(call, dst, halves);
    } else {
        Result wide[2], unused;
        for (int half = 0; half < 2; ++half) body(wide[half], half, half_of(call, arguments, half)...);
        interleave(call, true, Data<Result> ? 4 : 1, dst, unused, wide[0], wide[1]);
    }
}

}  // namespace tilewright::reg

#define TILEWRIGHT_TWO ::tilewright::reg::Pair

// `arguments` pass on the `parameters` that follow the result, and `...` are the template's arguments.
#define TILEWRIGHT_BY_HALVES(Name, Result, parameters, arguments, ...)                                     \
    void Name(Result& dst, TILEWRIGHT_EACH parameters, TILEWRIGHT_SITE) {                                  \
        tilewright::reg::by_halves(                                                                        \
            {#Name, site}, dst,                                                                            \
            [&](auto& result, int, const auto&... halves) { Name<__VA_ARGS__>(result, halves..., site); }, \
            TILEWRIGHT_EACH arguments);                                                                    \
    }
#define TILEWRIGHT_PAIR_UNARY(Name)                                      \
    template <typename T = DefaultType, auto... modes, TILEWRIGHT_TWO P> \
    TILEWRIGHT_BY_HALVES(Name, P, (const P& src, const MaskReg& mask), (src, mask), T, modes...)
#define TILEWRIGHT_PAIR_BINARY(Name)                                     \
    template <typename T = DefaultType, auto... modes, TILEWRIGHT_TWO P> \
    TILEWRIGHT_BY_HALVES(Name, P, (const P& a, const P& b, const MaskReg& mask), (a, b, mask), T, modes...)
#define TILEWRIGHT_PAIR_AND_OTHER(Name)                                                                 \
    template <typename T = DefaultType, typename U = DefaultType, TILEWRIGHT_ZEROING, TILEWRIGHT_TWO P, \
              typename V>                                                                               \
    TILEWRIGHT_BY_HALVES(Name, P, (const P& a, const V& b, const MaskReg& mask), (a, b, mask), T)
#define TILEWRIGHT_PAIR_COMPARE(Name)                                                                   \
    template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, TILEWRIGHT_TWO P, typename V>       \
    TILEWRIGHT_BY_HALVES(Name, MaskReg, (const P& a, const V& b, const MaskReg& mask), (a, b, mask), T, \
                         mode)

#define TILEWRIGHT_PAIR_LOAD(Name, parameters, from, ...)                                                  \
    template <typename T = DefaultType, __VA_ARGS__ LoadDist dist = LoadDist::DIST_NORM, TILEWRIGHT_TWO P> \
    TILEWRIGHT_UNWATCHED void Name(P& dst, TILEWRIGHT_EACH parameters, TILEWRIGHT_SITE) {                  \
        static_assert(dist == LoadDist::DIST_NORM, "unsupported: this LoadDist with RegTraitNumTwo");      \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                   \
        reg::load(call, reg::LoadMode::deinterleave, dst.reg[0].kWidth, dst.reg[0], &dst.reg[1], from);    \
    }
#define TILEWRIGHT_PAIR_STORE(Name, parameters, to, ...)                                                     \
    template <typename T = DefaultType, __VA_ARGS__ StoreDist dist = StoreDist::DIST_NORM, TILEWRIGHT_TWO P> \
    TILEWRIGHT_UNWATCHED void Name(TILEWRIGHT_EACH parameters, const MaskReg& mask, TILEWRIGHT_SITE) {       \
        static_assert(dist == StoreDist::DIST_NORM, "unsupported: this StoreDist with RegTraitNumTwo");      \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                     \
        reg::Pointer at = to;                                                                                \
        const auto halves = reg::halves_of(call, src);                                                       \
        for (int half = 0; half < 2; ++half) {                                                               \
            const MaskReg enabled = reg::half_of(call, mask, half);                                          \
            reg::store(call, reg::StoreMode::plain, sizeof(typename P::ActualT), at, halves.at[half],        \
                       nullptr, &enabled);                                                                   \
            at.address = static_cast<const volatile uint8_t*>(at.address) + reg::kRegisterBytes;             \
        }                                                                                                    \
    }
#define TILEWRIGHT_PAIR_ACCESSES(Load, Store, Gather, Scatter)                                             \
    TILEWRIGHT_PAIR_LOAD(Load, (T * src), reg::pointer(src))                                               \
    TILEWRIGHT_PAIR_LOAD(Load, (T * src, AddrReg offset), reg::pointer(src, offset.bytes))                 \
    TILEWRIGHT_PAIR_LOAD(Load, (T * &src, int32_t stride),                                                 \
                         reg::stepped<postMode>(src, reg::bytes_in(src, stride)), PostLiteral postMode, )  \
    TILEWRIGHT_PAIR_STORE(Store, (T * dst, const P& src), reg::pointer(dst))                               \
    TILEWRIGHT_PAIR_STORE(Store, (T * dst, const P& src, AddrReg offset), reg::pointer(dst, offset.bytes)) \
    TILEWRIGHT_PAIR_STORE(Store, (T * &dst, const P& src, int32_t stride),                                 \
                          reg::stepped<postMode>(dst, reg::bytes_in(dst, stride)), PostLiteral postMode, ) \
    template <typename T0 = void, typename T1, typename T2 = void, TILEWRIGHT_TWO P, typename V>           \
    void Gather(P& dst, T1* base, const V& index, const MaskReg& mask, TILEWRIGHT_SITE) {                  \
        TILEWRIGHT_REGISTER_CALL(#Gather);                                                                 \
        reg::by_halves(                                                                                    \
            call, dst,                                                                                     \
            [&](auto& result, int, const auto& lanes, const MaskReg& enabled) {                            \
                reg::gather(call, result.kWidth, result, reg::pointer(base), {lanes, result.kWidth},       \
                            enabled);                                                                      \
            },                                                                                             \
            index, mask);                                                                                  \
    }                                                                                                      \
    template <typename T = void, typename U = void, TILEWRIGHT_TWO P, typename V>                          \
    void Scatter(T* base, const P& src, const V& index, const MaskReg& mask, TILEWRIGHT_SITE) {            \
        TILEWRIGHT_REGISTER_CALL(#Scatter);                                                                \
        for (int half = 0; half < 2; ++half)                                                               \
            reg::scatter(call, reg::pointer(base), reg::half_of(call, src, half),                          \
                         {reg::half_of(call, index, half), sizeof(T)}, reg::half_of(call, mask, half));    \
    }

#define TILEWRIGHT_NO_PAIRS(Name)                                                       \
    template <typename T = void, auto... modes, typename... Arguments>                  \
        requires(TILEWRIGHT_TWO<std::remove_cvref_t<Arguments>> || ...)                 \
    void Name(Arguments&&...) {                                                         \
        static_assert(!sizeof...(Arguments), "unsupported: " #Name "<RegTraitNumTwo>"); \
    }
#define TILEWRIGHT_PAIR_REDUCE(Name, reduction, ...)                                                       \
    template <__VA_ARGS__, TILEWRIGHT_ZEROING, TILEWRIGHT_TWO P>                                           \
    void Name(P& dst, const P& src, const MaskReg& mask, TILEWRIGHT_SITE) {                                \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                   \
        if (reduction != ReduceType::SUM) tilewright::unsupported(call, #Name "<RegTraitNumTwo>");         \
        reg::Halves<typename P::ActualT> sums;                                                             \
        for (int half = 0; half < 2; ++half)                                                               \
            ReduceSum(sums.at[half], reg::half_of(call, src, half), reg::half_of(call, mask, half), site); \
        Add(sums.at[0], sums.at[0], sums.at[1], CreateMask<uint8_t>(site), site);                          \
        Duplicate(sums.at[1], 0, site);                                                                    \
        reg::put_together(call, dst, sums);                                                                \
    }

namespace AscendC::Reg {

// clang-format off
TILEWRIGHT_PAIR_UNARY(Abs) TILEWRIGHT_PAIR_UNARY(Neg) TILEWRIGHT_PAIR_UNARY(Relu) TILEWRIGHT_PAIR_UNARY(Not)
TILEWRIGHT_PAIR_UNARY(Move) TILEWRIGHT_PAIR_UNARY(Copy)
TILEWRIGHT_PAIR_BINARY(Add) TILEWRIGHT_PAIR_BINARY(Sub) TILEWRIGHT_PAIR_BINARY(Mul) TILEWRIGHT_PAIR_BINARY(Div)
TILEWRIGHT_PAIR_BINARY(Max) TILEWRIGHT_PAIR_BINARY(Min) TILEWRIGHT_PAIR_BINARY(And) TILEWRIGHT_PAIR_BINARY(Or)
TILEWRIGHT_PAIR_BINARY(Xor) TILEWRIGHT_PAIR_BINARY(AbsSub) TILEWRIGHT_PAIR_BINARY(MulAddDst)
TILEWRIGHT_PAIR_BINARY(Select)
TILEWRIGHT_PAIR_AND_OTHER(Adds) TILEWRIGHT_PAIR_AND_OTHER(Muls) TILEWRIGHT_PAIR_AND_OTHER(Maxs)
TILEWRIGHT_PAIR_AND_OTHER(Mins) TILEWRIGHT_PAIR_AND_OTHER(Axpy)
TILEWRIGHT_PAIR_AND_OTHER(ShiftLeft) TILEWRIGHT_PAIR_AND_OTHER(ShiftLefts)
TILEWRIGHT_PAIR_AND_OTHER(ShiftRight) TILEWRIGHT_PAIR_AND_OTHER(ShiftRights)
TILEWRIGHT_PAIR_COMPARE(Compare) TILEWRIGHT_PAIR_COMPARE(Compares) TILEWRIGHT_PAIR_COMPARE(CompareScalar)
TILEWRIGHT_PAIR_ACCESSES(LoadAlign, StoreAlign, Gather, Scatter)
TILEWRIGHT_PAIR_ACCESSES(DataCopy, DataCopy, DataCopyGather, DataCopyScatter)
TILEWRIGHT_NO_PAIRS(Load) TILEWRIGHT_NO_PAIRS(Store) TILEWRIGHT_NO_PAIRS(LoadUnAlign)
TILEWRIGHT_NO_PAIRS(StoreUnAlign) TILEWRIGHT_NO_PAIRS(DataCopyUnAlign) TILEWRIGHT_NO_PAIRS(Interleave)
TILEWRIGHT_NO_PAIRS(DeInterleave) TILEWRIGHT_NO_PAIRS(Pack) TILEWRIGHT_NO_PAIRS(UnPack)
TILEWRIGHT_NO_PAIRS(Squeeze) TILEWRIGHT_NO_PAIRS(GatherMask) TILEWRIGHT_NO_PAIRS(GatherB)
    // clang-format on

    template <typename T = DefaultType, tilewright::reg::Number U, TILEWRIGHT_TWO P>
    TILEWRIGHT_BY_HALVES(Duplicate, P, (U value), (value), T)
    template <typename T = DefaultType, TILEWRIGHT_ZEROING, tilewright::reg::Number U, TILEWRIGHT_TWO P>
    TILEWRIGHT_BY_HALVES(Duplicate, P, (U value, const MaskReg& mask), (value, mask), T, mode)

    template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, TILEWRIGHT_ZEROING,
              TILEWRIGHT_TWO P>
    void Duplicate(P& dst, const P& src, const MaskReg& mask, TILEWRIGHT_SITE) {
    for (int part = 0; part < 2; ++part)
        Duplicate<DefaultType, pos, mode>(dst.reg[part], src.reg[part], mask, site);
}

TILEWRIGHT_PAIR_REDUCE(Reduce, type, ReduceType type = ReduceType::SUM, typename T = DefaultType,
                       typename U = DefaultType)
TILEWRIGHT_PAIR_REDUCE(ReduceSum, ReduceType::SUM, typename T = DefaultType)
TILEWRIGHT_NO_PAIRS(ReduceMax)
TILEWRIGHT_NO_PAIRS(ReduceMin)

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U,
          TILEWRIGHT_TWO P>
void Arange(P& dst, U first, TILEWRIGHT_SITE) {
    tilewright::reg::by_halves({"Arange", site}, dst, [&](auto& result, int half) {
        const int64_t is_higher = half == (order == IndexOrder::INCREASE_ORDER);
        Arange<T, order>(result, first + is_higher * tilewright::reg::kRegisterBytes / result.kWidth, site);
    });
}

// Here the lanes of both sides correspond, so there is no slot to choose.
template <typename T = DefaultType, typename U = DefaultType, CastTrait trait = CastTrait{}, typename S,
          typename V>
    requires(TILEWRIGHT_TWO<S> || TILEWRIGHT_TWO<V>)
TILEWRIGHT_BY_HALVES(Cast, S, (const V& src, const MaskReg& mask), (src, mask), T, U,
                     CastTrait{RegLayout::ZERO, trait.satMode, trait.mrgMode, trait.roundMode})

}  // namespace AscendC::Reg
