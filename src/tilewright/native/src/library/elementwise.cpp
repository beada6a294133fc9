// The activations and mathematical functions, and Arange.
#include "library/functions.h"
#include "tilewright/rules.h"

namespace tilewright::library {
namespace {

constexpr int kMagnitudeBits = 31;
// Halves hold every whole number up to this.
constexpr int64_t kExactHalves = 2048;

const char* table_row(Function function) {
    switch (function) {
        case Function::reglu: return "ReGlu";
        case Function::power: return "Power";
        case Function::bit_xor: return "Xor";
        default: return "library";
    }
}

// These have no work area in the API, or lose nothing without one. The rest compute halves as floats.
bool computes_as_stored(Function function, Type type) {
    using enum Function;
    for (const Function narrow : {silu, swish, log, log10, clamp_max, clamp_min, bit_xor}) {
        if (function == narrow) return true;
    }
    return type == Type::i32;
}

// x sigmoid(-exponent).
Value gated(Value x, Value exponent) { return x / (exp(exponent) + 1); }

// The form with tanh, which is x sigmoid(2 √(2/π) (x + 0.044715 x³)).
Value gelu(Value x) { return gated(x, (x * x * -0.0713548162726 - 1.5957691216057) * x); }

Value sign(Value x) { return max(min(x * 0x1p100 * 0x1p100, 1), -1); }

Value faster_gelu_v2(Value x) {
    const Value distance = min(abs(x) * 0.7071, 1.769) - 1.769;
    return ((distance * distance * -0.1444 + 0.5) * sign(x) + 0.5) * x;
}

// The fraction goes through so many terms of Taylor's series.
Value taylor_exp(Value x, int terms) {
    if (terms == 0) return exp(x);
    const Value bounded = max(min(x, 128), -128);
    const Value whole = floor(bounded);
    const Value fraction = bounded - whole;
    Value sum = fraction * (1. / terms) + 1;
    while (--terms > 0) sum = sum * fraction * (1. / terms) + 1;
    return sum * exp(whole);
}

Value shifted(Value x, int bits) { return unary(Operation::shift_right, x, bits); }

// By squaring. A negative power is 0 unless the base is 1 or -1.
Value integer_power(Value base, Value exponent, int bits) {
    const Value is_large = min(max(binary(Operation::max, base, -base) - 1, 0), 1);
    Value result = shifted(exponent, kMagnitudeBits) * is_large + 1;
    for (int bit = 0; bit < bits; ++bit) {
        const Value higher = shifted(exponent, 1);
        const Value is_set = exponent - higher * 2;
        result = result * ((base - 1) * is_set + 1);
        base = base * base;
        exponent = higher;
    }
    return result;
}

Value exclusive_or(Value x, Value y) {
    const Value either = binary(Operation::bit_or, x, y);
    return binary(Operation::bit_and, either, unary(Operation::bit_not, binary(Operation::bit_and, x, y)));
}

Value evaluate(Function function, Value x, Value y, float parameter) {
    switch (function) {
        case Function::sigmoid: return 1 / (exp(-x) + 1);
        case Function::silu: return gated(x, -x);
        case Function::swish: return gated(x, x * -parameter);
        case Function::gelu: return gelu(x);
        case Function::faster_gelu: return gated(x, x * -1.702);
        case Function::faster_gelu_v2: return faster_gelu_v2(x);
        case Function::swiglu: return gated(y, y * -parameter) * x;
        case Function::geglu: return gelu(y) * x;
        case Function::reglu: return max(y, 0) * x;
        case Function::exp: return taylor_exp(x, static_cast<int>(parameter));
        case Function::log: return ln(x);
        case Function::log2: return ln(x) * (1 / kLn2);
        case Function::log10: return ln(x) * (1 / kLn10);
        case Function::power:
            return x.node().type == Type::i32 ? integer_power(x, y, static_cast<int>(parameter))
                                              : power(x, y);
        case Function::sin: return sin(x);
        case Function::cos: return cos(x);
        case Function::tan: return tan(x);
        case Function::asin: return asin(x);
        case Function::acos: return acos(x);
        case Function::atan: return atan(x);
        case Function::sinh: return sinh(x);
        case Function::cosh: return cosh(x);
        case Function::tanh: return tanh(x);
        case Function::asinh: return asinh(x);
        case Function::acosh: return acosh(x);
        case Function::atanh: return atanh(x);
        case Function::erf: return erf(x);
        case Function::erfc: return erfc(x);
        case Function::lgamma: return lgamma(x);
        case Function::digamma: return digamma(x);
        case Function::floor: return floor(x);
        case Function::ceil: return rounded(Rounding::ceil, x);
        case Function::round: return rounded(Rounding::even, x);
        case Function::trunc: return rounded(Rounding::trunc, x);
        case Function::frac: return x - rounded(Rounding::trunc, x);
        case Function::sign: return sign(x);
        case Function::fmod: return fmod(x, y);
        case Function::clamp_max: return min(x, parameter);
        case Function::clamp_min: return max(x, parameter);
        case Function::axpy: return x * parameter + y;
        case Function::bit_xor: return exclusive_or(x, y);
    }
    __builtin_unreachable();
}

bool takes_two(Function function) {
    using enum Function;
    for (const Function binary : {swiglu, geglu, reglu, power, fmod, axpy, bit_xor}) {
        if (function == binary) return true;
    }
    return false;
}

// The others reserve isReuseSource, or have another switch in its place.
bool may_reuse_source(Function function, Type type) {
    using enum Function;
    return type == Type::f32 && (function == sin || function == cos || function == exp);
}

// Where the vendor's approximations hold in less than the function's own domain.
void recommend_domain(Scope& scope, Function function, const Operand& src, int64_t count) {
    using enum Function;
    if (function == atanh)
        return scope.recommend_sizes(src, count, 0.001f, 0.99f, "from 0.001 to 0.99 in size");
    if (function == asin || function == acos) return scope.recommend_sizes(src, count, 0, 1, "from -1 to 1");
    for (const Function bounded : {sin, cos, tan, asinh, acosh}) {
        if (function == bounded) scope.recommend_sizes(src, count, 0, 65504, "at most 65,504 in size");
    }
}

// How many of its bits an integer exponent may use.
int exponent_bits(const Argument& exponent) {
    const double value = is_given(exponent.tensor) ? -1 : value_of(exponent.scalar);
    return value < 0 ? kMagnitudeBits : 32 - __builtin_clz(static_cast<uint32_t>(value) | 1);
}

void describe(Formula& formula, Function function, const Operand& dst, const Argument& first,
              const Argument& second, float parameter) {
    const Type type = computes_as_stored(function, dst.type) ? dst.type : Type::f32;
    const auto read = [&](const Argument& argument, const char* role) {
        return is_given(argument.tensor) ? to(type, formula.read_as_stored(argument.tensor, role))
                                         : formula.constant(number(type, value_of(argument.scalar)));
    };
    const Value x = read(first, takes_two(function) ? "src0" : "src");
    const Value y = takes_two(function) ? read(second, "src1") : x;
    if (type == Type::i32) parameter = static_cast<float>(exponent_bits(second));
    formula.write(dst, "dst", evaluate(function, x, y, parameter));
}

}  // namespace

void apply(const Request& request, Function function, int64_t count, const Operand& dst,
           const Argument& first, const Argument& second, float parameter) {
    Scope scope({request.call, request.area, request.reuses_source && may_reuse_source(function, dst.type)});
    if (!scope.accepts(dst.type, table_row(function))) return;
    if (!scope.require(count >= 0 && count <= INT32_MAX, "the count", count, "from 0 to 2,147,483,647"))
        return;
    // With no work area of their own, these build their denominator in dst before they read src again.
    const bool builds_in_dst = function == Function::silu || function == Function::swish;
    if (builds_in_dst && count > 0 && dst.ref.address == first.tensor.ref.address)
        scope.report_overlap("src");
    recommend_domain(scope, function, first.tensor, count);
    Formula formula({1, count});
    describe(formula, function, dst, first, second, parameter);
    formula.run(scope);
}

WorkRate work_rate(Function function, Type type) {
    // At one address, dst cannot stand in for a slot.
    const Operand tensor = as(type, {});
    const bool may_be_in_place = function != Function::silu && function != Function::swish;
    const Argument source{may_be_in_place ? tensor : advanced(tensor, kRepeatBytes)};
    Formula formula({1, 1});
    describe(formula, function, tensor, source, source, 2);
    WorkRate rate = formula.rate();
    if (function == Function::power) rate.lane_bytes += sizeof(float);  // for a scalar argument
    return rate;
}

void arange(const Request& request, const Operand& dst, Scalar first, Scalar step, int64_t count) {
    Scope scope(request);
    if (!scope.accepts(dst.type, "Arange")) return;
    if (!scope.require(count >= 0, "count", count, "at least 0")) return;
    recommend(scope.call, !(value_of(step) < 0), "the sign of diffValue", -1, "0 or 1");
    const bool widens = dst.type == Type::f16 && count > kExactHalves;
    Formula formula({1, count});
    formula.write(dst, "dst",
                  formula.index(widens ? Type::f32 : dst.type) * value_of(step) + value_of(first));
    formula.run(scope);
}

}  // namespace tilewright::library
