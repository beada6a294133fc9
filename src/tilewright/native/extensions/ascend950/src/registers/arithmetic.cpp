// Instructions that work lane by lane.
#include <cmath>
#include <string>

#include "ascend950/types.h"
#include "instructions/vector/functions.h"
#include "link/architecture.h"
#include "registers/register_step.h"

namespace tilewright::reg {
namespace {

// `c` is what the result held before.
template <typename T>
using LaneLoop = void (*)(T* out, const T* a, const T* b, const T* c, int count);

template <typename T, typename Function>
constexpr LaneLoop<T> lane_loop(Function) {
    return [](T* out, const T* a, const T* b, const T* c, int count) {
        TILEWRIGHT_LANEWISE
        for (int i = 0; i < count; ++i) out[i] = Function()(a[i], b[i], c[i]);
    };
}

#define LOOP(T, expression) \
    lane_loop<T>([](T a, [[maybe_unused]] T b, [[maybe_unused]] T c) -> T { return expression; })
#define REALS(expression) LOOP(float, expression)
#define INTEGERS(expression) LOOP(int64_t, expression), LOOP(uint64_t, expression)
#define NO_INTEGERS nullptr, nullptr

enum class Kind : uint8_t { plain, flushes, bitwise, reads_dst };

struct OpRow {
    Op op;
    const char* opcode;
    Kind kind;
    LaneLoop<float> reals;
    LaneLoop<int64_t> signed_integers;
    LaneLoop<uint64_t> unsigned_integers;
};

template <typename T>
T quotient(T a, T b) {
    return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? 0 - a : a / b;
}

// Integers wrap, since the runtime is compiled with -fwrapv.
// clang-format off
constexpr OpRow kOpRows[] = {
    {Op::copy, "reg.copy", Kind::bitwise, nullptr, INTEGERS(a)},
    {Op::abs, "reg.abs", Kind::plain, REALS(__builtin_fabsf(a)), INTEGERS(std::max(a, 0 - a))},
    {Op::neg, "reg.neg", Kind::plain, REALS(-a), INTEGERS(0 - a)},
    {Op::relu, "reg.relu", Kind::plain, REALS(lane::relu(a)), INTEGERS(a > 0 ? a : 0)},
    {Op::exp, "reg.exp", Kind::flushes, REALS(lane::exp(a)), NO_INTEGERS},
    {Op::ln, "reg.ln", Kind::flushes, REALS(lane::ln(a)), NO_INTEGERS},
    {Op::log2, "reg.ln", Kind::flushes, REALS(std::log2(a)), NO_INTEGERS},
    {Op::log10, "reg.ln", Kind::flushes, REALS(std::log10(a)), NO_INTEGERS},
    {Op::sqrt, "reg.sqrt", Kind::flushes, REALS(__builtin_sqrtf(a)), NO_INTEGERS},
    {Op::bit_not, "reg.bits", Kind::bitwise, nullptr, INTEGERS(~a)},
    {Op::mask_not, "reg.bits", Kind::bitwise, nullptr, INTEGERS(a ^ 0x0101010101010101)},

    {Op::add, "reg.add", Kind::plain, REALS(a + b), INTEGERS(a + b)},
    {Op::sub, "reg.add", Kind::plain, REALS(a - b), INTEGERS(a - b)},
    {Op::mul, "reg.mul", Kind::plain, REALS(a * b), INTEGERS(a * b)},
    {Op::muls, "reg.muls", Kind::plain, REALS(a * b), INTEGERS(a * b)},
    {Op::div, "reg.div", Kind::flushes, REALS(a / b), INTEGERS(quotient(a, b))},
    {Op::max, "reg.max", Kind::plain, REALS(lane::maximum(a, b)), INTEGERS(std::max(a, b))},
    {Op::min, "reg.max", Kind::plain, REALS(lane::minimum(a, b)), INTEGERS(std::min(a, b))},
    {Op::bit_and, "reg.bits", Kind::bitwise, nullptr, INTEGERS(a & b)},
    {Op::bit_or, "reg.bits", Kind::bitwise, nullptr, INTEGERS(a | b)},
    {Op::bit_xor, "reg.bits", Kind::bitwise, nullptr, INTEGERS(a ^ b)},
    {Op::shift_left, "reg.shift", Kind::plain, nullptr, INTEGERS(uint64_t(b) < 64 ? uint64_t(a) << b : 0)},
    {Op::shift_right, "reg.shift", Kind::plain, nullptr, INTEGERS(uint64_t(b) < 64 ? a >> b : a >> 63 >> 1)},

    {Op::prelu, "reg.prelu", Kind::plain, REALS(a > 0 ? a : a * b), NO_INTEGERS},
    {Op::abs_sub, "reg.absdif", Kind::plain, REALS(__builtin_fabsf(a - b)), INTEGERS(a > b ? a - b : b - a)},
    {Op::exp_sub, "reg.exp", Kind::flushes, REALS(lane::exp(a - b)), NO_INTEGERS},
    {Op::mul_add_dst, "reg.mula", Kind::reads_dst, REALS(__builtin_fmaf(a, b, c)), INTEGERS(a * b + c)},
    {Op::axpy, "reg.axpy", Kind::reads_dst, REALS(__builtin_fmaf(a, b, c)), INTEGERS(a * b + c)},
    {Op::mul_dst_add, "reg.mula", Kind::reads_dst, REALS(__builtin_fmaf(c, a, b)), INTEGERS(c * a + b)},
};
// clang-format on

static_assert(
    [] {
        int index = 0;
        return std::ranges::all_of(kOpRows, [&](const OpRow& row) { return int(row.op) == index++; });
    }(),
    "the rows are in the order of Op");

using Inputs = std::array<const Register*, 3>;

void compute_reals(const OpRow& row, Type type, Register& result, const Inputs& inputs, bool flushes,
                   bool saturates) {
    const int count = kRegisterBytes / width_of(type);
    if (type == Type::f32 && !flushes) {
        const auto in = [&](int i) { return as<float>(inputs[i]->bytes); };
        return row.reals(as<float>(result.bytes), in(0), in(1), in(2), count);
    }
    float buffers[3][kRegisterBytes / 2], out[kRegisterBytes / 2];
    const float* in[3];
    for (int i = 0; i < 3; ++i) {
        in[i] = i && inputs[i] == inputs[0] ? in[0] : load_reals(type, inputs[i]->bytes, buffers[i], count);
        if (flushes) in[i] = without_subnormals(type, buffers[i], in[i], count);
    }
    row.reals(out, in[0], in[1], in[2], count);
    if (flushes) without_subnormals(type, out, out, count);
    if (saturates && type == Type::f16) saturate(type, out, count);
    store_reals(type, result.bytes, out, count);
}

void compute_integers(const OpRow& row, Type type, Register& result, const Inputs& inputs) {
    const int count = kRegisterBytes / width_of(type), bits = bits_of(type);
    if (type == Type::u64 || row.kind == Kind::bitwise) {
        const auto in = [&](int i) { return as<uint64_t>(inputs[i]->bytes); };
        return row.unsigned_integers(as<uint64_t>(result.bytes), in(0), in(1), in(2), kRegisterBytes / 8);
    }
    int64_t in[3][kRegisterBytes], out[kRegisterBytes];
    const int used = row.kind == Kind::reads_dst ? 3 : 2;
    for (int i = 0; i < used; ++i) load_integers(type, inputs[i]->bytes, in[i], count);
    row.signed_integers(out, in[0], in[1], in[used - 1], count);
    // By the reference, a signed shift to the left drops the bits below the sign, and not the sign.
    if (row.op == Op::shift_left && TypeSet{Type::i8, Type::i16, Type::i32, Type::i64}.has(type)) {
        const int64_t signs = int64_t{-1} << (bits - 1);
        for (int i = 0; i < count; ++i) out[i] = in[1][i] > bits ? 0 : (out[i] & ~signs) | (in[0][i] & signs);
    }
    store_integers(type, result.bytes, out, count);
}

void compute_complex(Op op, Type type, Register& result, const Inputs& inputs) {
    const Type part = type == Type::c32 ? Type::f16 : Type::f32;
    const int count = kRegisterBytes / width_of(part);
    float buffers[2][kRegisterBytes / 2], out[kRegisterBytes / 2];
    const float *left = load_reals(part, inputs[0]->bytes, buffers[0], count),
                *right = load_reals(part, inputs[1]->bytes, buffers[1], count);
    for (int i = 0; i < count; i += 2) {
        const complex64 a(left[i], left[i + 1]), b(right[i], right[i + 1]);
        const complex64 value = op == Op::add ? a + b : op == Op::sub ? a - b : op == Op::div ? a / b : a * b;
        out[i] = value.real, out[i + 1] = value.imag;
    }
    store_reals(part, result.bytes, out, count);
}

// A sound 0 decides an And by itself, which is how a tail's mask cleans the result of a comparison.
void pass_flaws_by_byte(Op op, Type type, Register& result, const Register& a, const Register& b) {
    const bool is_decided = op == Op::bit_and || op == Op::bit_or;
    const uint8_t deciding = op == Op::bit_and ? 0 : type == Type::boolean ? 1 : 0xFF;
    if (op == Op::bit_xor && &a == &b) return;
    for (int i = 0; i < kRegisterBytes; ++i) {
        const auto decides = [&](const Register& one) { return !one.flaws[i] && one.bytes[i] == deciding; };
        result.flaws[i] = is_decided && (decides(a) || decides(b)) ? 0 : a.flaws[i] | b.flaws[i];
    }
}

template <typename T>
void compare_lanes(Relation relation, uint8_t* to, int width, const T* a, const T* b) {
    const auto each = [&](auto holds) {
        for (int i = 0; i < kRegisterBytes / width; ++i) to[i * width] = holds(a[i], b[i]);
    };
    switch (relation) {
        case Relation::less: return each(std::less());
        case Relation::greater: return each(std::greater());
        case Relation::equal: return each(std::equal_to());
        case Relation::less_equal: return each(std::less_equal());
        case Relation::greater_equal: return each(std::greater_equal());
        case Relation::not_equal: return each(std::not_equal_to());
    }
}

}  // namespace

void compute(const Call& call, Op op, Type type, Register& dst, const Source& first, const Source& second,
             Masking masking, bool keeps_subnormals) {
    RegisterStep step(call);
    const OpRow& row = kOpRows[static_cast<int>(op)];
    const int width = width_of(type);
    const bool is_on_chip = step.require_type(row.opcode, type);
    step.computes = op != Op::copy;
    constexpr int kSlowLanes = 16;  // of Exp, Ln, Sqrt and Div in a turn
    if (row.kind == Kind::flushes) step.function.turns += kRegisterBytes / width / kSlowLanes - 1;
    Result result, spare;
    const Register& a = step.read(first, width, spare);
    const Register& b = op <= Op::mask_not ? a : step.read(second, width, spare);
    const Inputs inputs = {&a, &b, row.kind == Kind::reads_dst ? &step.read(dst) : &a};
    if (row.reals && is_real(type)) {
        const bool saturates = width == 2 && step.core.state<SaturationRegister>().floats;
        compute_reals(row, type, result, inputs, row.kind == Kind::flushes && !keeps_subnormals, saturates);
    } else if (row.kind == Kind::bitwise || (row.signed_integers && is_integer(type) && type != Type::i4)) {
        compute_integers(row, type, result, inputs);
    } else if (is_on_chip && (type == Type::c32 || type == Type::c64)) {
        compute_complex(op, type, result, inputs);
    } else {
        if (auto* facts = is_on_chip ? step.core.fault("unsupported.type", step.site) : nullptr)
            facts->with("type", name_of(type));
        step.core.stop();
    }
    if (row.kind != Kind::bitwise) {
        for (const Register* input : inputs) {
            if (input->is_flawed) spread_flaws(result, *input, width);
        }
    } else if (a.is_flawed || b.is_flawed) {
        pass_flaws_by_byte(op, type, result, a, b);
    }
    step.write(dst, result, width, masking);
}

void compare(const Call& call, Relation relation, Type type, Register& dst, const Register& first,
             const Source& second, const Register& mask) {
    RegisterStep step(call);
    if (!step.require_type("reg.cmp", type)) step.core.stop();
    step.computes = true;
    const int width = width_of(type), count = kRegisterBytes / width;
    Zeros result;
    Result spare;
    const Register &a = step.read(first), &b = step.read(second, width, spare);
    if (is_real(type)) {
        float buffers[2][kRegisterBytes / 2];
        compare_lanes(relation, result.bytes, width, load_reals(type, a.bytes, buffers[0], count),
                      load_reals(type, b.bytes, buffers[1], count));
    } else if (type == Type::u64) {
        compare_lanes(relation, result.bytes, width, as<uint64_t>(a.bytes), as<uint64_t>(b.bytes));
    } else {
        int64_t buffers[2][kRegisterBytes];
        load_integers(type, a.bytes, buffers[0], count);
        load_integers(type, b.bytes, buffers[1], count);
        compare_lanes(relation, result.bytes, width, buffers[0], buffers[1]);
    }
    for (int at = 0; (a.is_flawed || b.is_flawed) && at < kRegisterBytes; at += width)
        result.flaws[at] = flaws_in(a, at, width) | flaws_in(b, at, width);
    step.write(dst, result, width, {&mask});
}

void add_with_carry(const Call& call, bool subtracts, Type type, Register& carry, Register& dst,
                    const Register& a, const Register& b, const Register* carry_in, const Register& mask) {
    RegisterStep step(call);
    step.require_type("reg.wide", type);
    step.computes = true;
    const Register enabled = step.read(mask);  // `carry` may be the same register
    Zeros sums, carries;
    spread_flaws(sums, step.read(a), 4);
    spread_flaws(sums, step.read(b), 4);
    if (carry_in) spread_flaws(sums, step.read(*carry_in), 4);
    for (int i = 0; i < kRegisterBytes / 4; ++i) {
        const uint32_t second = as<uint32_t>(b.bytes)[i];
        const uint64_t sum = uint64_t{as<uint32_t>(a.bytes)[i]} + (subtracts ? ~second : second) +
                             (carry_in ? carry_in->bytes[4 * i] : subtracts);
        as<uint32_t>(sums.bytes)[i] = sum;
        carries.bytes[4 * i] = sum >> 32;
        carries.flaws[4 * i] = sums.flaws[4 * i];
    }
    step.write(dst, sums, 4, {&enabled});
    step.write(carry, carries, 4, {&enabled});
}

void multiply_wide(const Call& call, Type type, Register& low, Register& high, const Register& a,
                   const Register& b, const Register& mask) {
    RegisterStep step(call);
    step.require_type("reg.wide", type);
    step.computes = true;
    Result lows;
    spread_flaws(lows, step.read(a), 4);
    spread_flaws(lows, step.read(b), 4);
    Result highs = lows;
    for (int i = 0; i < kRegisterBytes / 4; ++i) {
        const uint32_t x = as<uint32_t>(a.bytes)[i], y = as<uint32_t>(b.bytes)[i];
        const uint64_t product = type == Type::i32 ? int64_t{int32_t(x)} * int32_t(y) : uint64_t{x} * y;
        as<uint32_t>(lows.bytes)[i] = product;
        as<uint32_t>(highs.bytes)[i] = product >> 32;
    }
    step.write(low, lows, 4, {&mask});
    step.write(high, highs, 4, {&mask});
}

}  // namespace tilewright::reg
