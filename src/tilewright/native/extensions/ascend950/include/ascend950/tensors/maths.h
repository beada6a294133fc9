// The high-level maths that this architecture adds. None uses its temporary buffer here.
#pragma once

#include "ascend950/tensors/arithmetic.h"
#include "ascendc/library.h"

namespace AscendC {

// `...` are more fields.
#define TILEWRIGHT_CONFIG(Name, NAME, ...) \
    struct Name##Config {                  \
        bool isReuseSource = false;        \
        __VA_ARGS__                        \
    };                                     \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
#define TILEWRIGHT_HEAD(Name, NAME, ...) template <Name##Config config = DEFAULT_##NAME##_CONFIG, __VA_ARGS__>

#define TILEWRIGHT_ONE(TMP, area, Name, NAME, types, formula)                                              \
    TILEWRIGHT_HEAD(Name, NAME, typename T, typename U)                                                    \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(U) src, TMP() uint32_t count, TILEWRIGHT_SITE) { \
        TILEWRIGHT_MAP(Name, types, U, TILEWRIGHT_OF_1(formula), source_of<U>(src));                       \
    }
#define TILEWRIGHT_UNARY(Name, NAME, types, formula) \
    TILEWRIGHT_CONFIG(Name, NAME) TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_ONE, Name, NAME, types, formula)
TILEWRIGHT_UNARY(BitwiseNot, BITWISE_NOT, "and", (~a))
TILEWRIGHT_UNARY(LogicalNot, LOGICAL_NOT, "reg.bits", (!a))
TILEWRIGHT_UNARY(IsNan, IS_NAN, "reg.exp", (a != a))
TILEWRIGHT_UNARY(IsInf, IS_INF, "reg.exp", (fabsf(a) == INFINITY))
TILEWRIGHT_UNARY(Rint, RINT, "reg.exp", (rintf(a)))
#undef TILEWRIGHT_UNARY
#undef TILEWRIGHT_ONE

#define TILEWRIGHT_BINARY(Name, NAME, types, formula)                                                     \
    TILEWRIGHT_CONFIG(Name, NAME)                                                                         \
    TILEWRIGHT_HEAD(Name, NAME, typename T, typename U)                                                   \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(U) src0, TILEWRIGHT_TENSOR(U) src1,             \
              uint32_t count, TILEWRIGHT_SITE) {                                                          \
        TILEWRIGHT_MAP(Name, types, U, TILEWRIGHT_OF_2(formula), source_of<U>(src0), source_of<U>(src1)); \
    }
TILEWRIGHT_BINARY(BitwiseAnd, BITWISE_AND, "and", (a & b))
TILEWRIGHT_BINARY(BitwiseOr, BITWISE_OR, "and", (a | b))
TILEWRIGHT_BINARY(BitwiseXor, BITWISE_XOR, "and", (a ^ b))
TILEWRIGHT_BINARY(LogicalAnd, LOGICAL_AND, "reg.bits", (a && b))
TILEWRIGHT_BINARY(LogicalOr, LOGICAL_OR, "reg.bits", (a || b))
TILEWRIGHT_BINARY(LogicalXor, LOGICAL_XOR, "reg.bits", (!a != !b))
#undef TILEWRIGHT_BINARY

#define TILEWRIGHT_LOGIC_WITH_SCALAR(Name, NAME, formula)                                                \
    TILEWRIGHT_CONFIG(Name, NAME, int8_t scalarTensorIndex = 1;)                                         \
    TILEWRIGHT_HEAD(Name, NAME, typename T, typename S, typename V)                                      \
    void Name(TILEWRIGHT_TENSOR(T) dst, const S& src0, const V& src1, uint32_t count, TILEWRIGHT_SITE) { \
        using U = typename std::conditional_t<tilewright::IsTensor<S>, S, V>::PrimType;                  \
        TILEWRIGHT_MAP(Name, "reg.bits", U, TILEWRIGHT_OF_2(formula), TILEWRIGHT_EITHER_SIDE(U));        \
    }
TILEWRIGHT_LOGIC_WITH_SCALAR(LogicalAnds, LOGICAL_ANDS, (a && b))
TILEWRIGHT_LOGIC_WITH_SCALAR(LogicalOrs, LOGICAL_ORS, (a || b))
#undef TILEWRIGHT_LOGIC_WITH_SCALAR

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(IsFinite, "reg.trunc", T, TILEWRIGHT_OF_1(fabsf(a) < INFINITY), source_of<T>(src));
}

TILEWRIGHT_CONFIG(Clamp, CLAMP)
TILEWRIGHT_HEAD(Clamp, CLAMP, typename T, typename U, typename S)
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const U& min, const S& max, uint32_t count,
           TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(Clamp, "reg.max", T,
                   TILEWRIGHT_OF_3(((a < b ? b : a) > c ? c
                                    : a < b             ? b
                                                        : a)),
                   source_of<T>(src), source_of<T>(min), source_of<T>(max));
}

template <typename T, typename U, typename S, typename V>
void Where(const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<V>& condition,
           uint32_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    choose_elements({"Where", site}, TILEWRIGHT_BY_COUNT, {operand(dst)}, operand(condition), false,
                    source_of<T>(src0), source_of<T>(src1));
}

TILEWRIGHT_CONFIG(Fma, FMA)
TILEWRIGHT_CONFIG(SinCos, SINCOS)
#define TILEWRIGHT_OTHERS(TMP, area)                                                                      \
    TILEWRIGHT_HEAD(Fma, FMA, typename T)                                                                 \
    void Fma(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1,              \
             TILEWRIGHT_TENSOR(T) src2, TMP() uint32_t count, TILEWRIGHT_SITE) {                          \
        TILEWRIGHT_MAP(Fma, "reg.exp", T, TILEWRIGHT_OF_3((fmaf(a, b, c))), source_of<T>(src0),           \
                       source_of<T>(src1), source_of<T>(src2));                                           \
    }                                                                                                     \
    TILEWRIGHT_HEAD(SinCos, SINCOS, typename T)                                                           \
    void SinCos(TILEWRIGHT_TENSOR(T) dst0, TILEWRIGHT_TENSOR(T) dst1, TILEWRIGHT_TENSOR(T) src,           \
                TMP() uint32_t count, TILEWRIGHT_SITE) {                                                  \
        using namespace tilewright;                                                                       \
        map_elements(                                                                                     \
            {"SinCos", site}, "reg.exp", TILEWRIGHT_BY_COUNT,                                             \
            {result_of<T>(dst0, TILEWRIGHT_OF_1(sinf(a))), result_of<T>(dst1, TILEWRIGHT_OF_1(cosf(a)))}, \
            {source_of<T>(src)});                                                                         \
    }                                                                                                     \
    template <typename T, bool isReuseSource = false>                                                     \
    void Hypot(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1,            \
               TMP() tilewright::library::Count given = {}, TILEWRIGHT_SITE) {                            \
        const int64_t count = given.or_size_of(src0);                                                     \
        TILEWRIGHT_MAP(Hypot, "reg.trunc", T, TILEWRIGHT_OF_2((hypotf(a, b))), source_of<T>(src0),        \
                       source_of<T>(src1));                                                               \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_OTHERS)
#undef TILEWRIGHT_OTHERS
#undef TILEWRIGHT_HEAD
#undef TILEWRIGHT_CONFIG

// Calls of A2 that take an algorithm here. Each algorithm gives the host's result.
#define TILEWRIGHT_ALGORITHM(Name, standard, fields, ...) \
    enum class Name##Algo{__VA_ARGS__};                   \
    struct Name##Config {                                 \
        Name##Algo algo = {};                             \
        fields                                            \
    };                                                    \
    inline constexpr Name##Config standard;
#define TILEWRIGHT_CHOSEN(TMP, area, Name, function)                                         \
    template <typename T, bool isReuseSource, Name##Config config>                           \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src,                            \
              TMP() tilewright::library::Count given = {}, TILEWRIGHT_SITE) {                \
        const int64_t count = given.or_size_of(src);                                         \
        TILEWRIGHT_MAP(Name, "reg.exp", T, TILEWRIGHT_OF_1(function(a)), source_of<T>(src)); \
    }
#define TILEWRIGHT_WITH_ALGORITHM(Name, function, standard, ...) \
    TILEWRIGHT_ALGORITHM(Name, standard, , __VA_ARGS__)          \
    TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_CHOSEN, Name, function)
TILEWRIGHT_WITH_ALGORITHM(Sin, sinf, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILEWRIGHT_WITH_ALGORITHM(Cos, cosf, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILEWRIGHT_WITH_ALGORITHM(Atan, atanf, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
TILEWRIGHT_WITH_ALGORITHM(Erf, erff, defaultErfConfig, PADE_APPROXIMATION,
                          SUBSECTION_POLYNOMIAL_APPROXIMATION)
TILEWRIGHT_WITH_ALGORITHM(Tanh, tanhf, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
TILEWRIGHT_ALGORITHM(Fmod, DEFAULT_FMOD_CONFIG, uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
                     , NORMAL, ITERATION_COMPENSATION)
TILEWRIGHT_ALGORITHM(Power, defaultPowerConfig, , INTRINSIC, DOUBLE_FLOAT_TECH)
#undef TILEWRIGHT_WITH_ALGORITHM
#undef TILEWRIGHT_CHOSEN
#undef TILEWRIGHT_ALGORITHM

}  // namespace AscendC

namespace tilewright {

// A negative power of an integer is 0, unless that is 1 or -1.
template <typename W>
W power_of(W base, W exponent) {
    if constexpr (std::is_integral_v<W>) {
        if (exponent < 0 && base != 1 && base != W(-1)) return 0;
        uint64_t result = 1, square = base;
        for (std::make_unsigned_t<W> bits = exponent; bits; bits >>= 1, square *= square)
            result *= bits & 1 ? square : 1;
        return result;
    } else {
        return powf(base, exponent);
    }
}

template <typename T>
concept LacksPowerOnA2 = !std::is_same_v<T, half> && !std::is_same_v<T, float> && !std::is_same_v<T, int32_t>;

}  // namespace tilewright

namespace AscendC {

// `...` are the template's parameters after T.
#define TILEWRIGHT_POWER(TMP, area, applies, ...)                                                  \
    template <typename T, __VA_ARGS__, tilewright::library::TensorOrNumber<T> Base,                \
              tilewright::library::TensorOrNumber<T> Exponent>                                     \
        requires applies                                                                           \
    void Power(TILEWRIGHT_TENSOR(T) dst, const Base& src0, const Exponent& src1,                   \
               TMP() tilewright::library::Count given = {}, TILEWRIGHT_SITE) {                     \
        const int64_t count = given.or_size_of(dst);                                               \
        TILEWRIGHT_MAP(Power, "reg.max", T, TILEWRIGHT_OF_2((power_of(a, b))), source_of<T>(src0), \
                       source_of<T>(src1));                                                        \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_POWER, true, bool isReuseSource, PowerConfig config)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_POWER, tilewright::LacksPowerOnA2<T>, bool isReuseSource = false)
#undef TILEWRIGHT_POWER

#define TILEWRIGHT_FMOD_AND_SIGN(TMP, area)                                                      \
    template <typename T, bool isReuseSource, FmodConfig config>                                 \
    void Fmod(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1,    \
              TMP() tilewright::library::Count given = {}, TILEWRIGHT_SITE) {                    \
        const int64_t count = given.or_size_of(src0);                                            \
        TILEWRIGHT_MAP(Fmod, "reg.exp", T, TILEWRIGHT_OF_2((fmodf(a, b))), source_of<T>(src0),   \
                       source_of<T>(src1));                                                      \
    }                                                                                            \
    template <typename T, bool isReuseSource = false, bool highPerformance = false>              \
        requires std::is_same_v<T, int64_t>                                                      \
    void Sign(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src,                                \
              TMP() tilewright::library::Count given = {}, TILEWRIGHT_SITE) {                    \
        const int64_t count = given.or_size_of(src);                                             \
        TILEWRIGHT_MAP(Sign, "abs", T, TILEWRIGHT_OF_1(((a > 0) - (a < 0))), source_of<T>(src)); \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_FMOD_AND_SIGN)
#undef TILEWRIGHT_FMOD_AND_SIGN

template <typename T>
    requires std::is_same_v<T, int64_t>
void Arange(const LocalTensor<T>& dst, tilewright::library::Plain<T> firstValue,
            tilewright::library::Plain<T> diffValue, int32_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("Arange");
    reg::for_each_register<T>(call, count, [&](int64_t first, const reg::Mask& mask) {
        Reg::RegTensor<T> lanes;
        Reg::Arange(lanes, first);
        Reg::Muls(lanes, lanes, diffValue, mask);
        Reg::Adds(lanes, lanes, firstValue, mask);
        Reg::StoreAlign(reg::address_of(dst) + first, lanes, mask);
    });
}

}  // namespace AscendC
