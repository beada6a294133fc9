// Casts of registers. They do not compact: a narrow value takes one slot in a lane of the wider type.
#include <cmath>
#include <string>

#include "dispatch/step.h"
#include "formats/small_floats.h"
#include "instructions/rules.h"
#include "instructions/vector/rounding.h"
#include "registers/register_step.h"
#include "tilewright/registers.h"

namespace tilewright::reg {
namespace {

// Bits of the control register.
constexpr uint64_t kKeepsNan = 1ull << 50, kSaturatesGlobally = 1ull << 60;

// False if the chip lacks the pair.
bool require_cast(const Call& call, Type to, Type from, Rounding rounding) {
    const unsigned modes = architecture().cast_modes[index_of(from)][index_of(to)];
    // A pair that is always exact has only CAST_NONE, and ignores the mode.
    if (modes == 1 || (modes && (rounding == Rounding::none || modes >> int(rounding) & 1))) return true;
    Step step(call, Pipe::V, "vf");
    report_missing_cast(step, from, to, rounding);
    return modes;
}

// A kernel gets the mode that its call asks for, until it makes the control register decide.
bool saturates(Core& core, Type to, Saturating asked) {
    const SaturationRegister& global = core.state<SaturationRegister>();
    if (asked == Saturating::by_default || core_registers().control & kSaturatesGlobally)
        return is_integer(to) ? global.casts : global.floats;
    return asked == Saturating::yes;
}

int64_t whole_number(float value, Type to, bool saturating) {
    if (value != value) return 0;
    if (std::fabs(value) < 0x1p63f) return static_cast<int64_t>(value);
    int64_t limit = value < 0 ? INT64_MIN : INT64_MAX;
    clamp_integers(to, &limit, 1);
    if (saturating || std::isinf(value)) return limit;
    const auto low_bits = static_cast<uint64_t>(std::fmod(std::fabs(value), 0x1p64f));
    return value < 0 ? 0 - low_bits : low_bits;
}

// Values lie side by side, and those of 4 bits have a byte each.
void convert_values(Type to, uint8_t* out, Type from, const uint8_t* in, int count, Rounding rounding,
                    bool saturating) {
    float buffer[kRegisterBytes];
    int64_t integers[kRegisterBytes];
    const float* reals = buffer;
    if (is_integer(from)) {
        load_integers(from == Type::i4 ? Type::u8 : from, in, integers, count);
        for (int i = 0; from == Type::i4 && i < count; ++i) integers[i] = (integers[i] ^ 8) - 8;
        if (!is_integer(to)) round_integers(rounding, to, buffer, integers, count);
    } else if (is_small_float(from)) {
        for (int i = 0; i < count; ++i) buffer[i] = decode_small_float(from, in[i]);
    } else {
        reals = load_reals(from, in, buffer, count);
    }
    if (from == to || (is_integer(to) && !is_integer(from))) {
        round_to_whole(rounding, buffer, reals, count);
        reals = buffer;
    }
    if (is_integer(to)) {
        for (int i = 0; !is_integer(from) && i < count; ++i)
            integers[i] = whole_number(reals[i], to, saturating);
        if (saturating || (is_integer(from) && bits_of(to) > bits_of(from)))
            clamp_integers(to, integers, count);
        store_integers(to == Type::i4 ? Type::u8 : to, out, integers, count);
    } else if (is_small_float(to)) {
        const bool keeps_nan = core_registers().control & kKeepsNan;
        for (int i = 0; i < count; ++i)
            out[i] = encode_small_float(to, reals[i], rounding,
                                        saturating && !(keeps_nan && std::isnan(reals[i])));
    } else if (to != Type::f32 && from != to && (rounding > Rounding::even || saturating)) {
        round_to_format(rounding, to, buffer, reals, count);
        if (saturating) saturate(to, buffer, count);
        store_reals(to, out, buffer, count);
    } else {
        store_reals(to, out, reals, count);
    }
}

// Where the values of one side lie. Two of 4 bits share a slot, and so do their partners of 16 bits.
struct Side {
    Side(Type type, int lane_bytes, int per_lane, int slot)
        : is_packed(bits_of(type) == 4),
          width(width_of(type)),
          bytes(is_packed ? 1 : width * per_lane),
          start(slot % (lane_bytes / bytes) * bytes) {}

    bool is_packed;
    int width;  // of one value, taken out
    int bytes;  // in each lane
    int start;
};

}  // namespace

void convert(const Call& call, Type to, Register& dst, Type from, const Register& source, Conversion how,
             Masking masking) {
    RegisterStep step(call);
    step.computes = true;
    const Rounding rounding = how.rounding > Rounding::hybrid ? Rounding::none : how.rounding;
    if (from == to ? !step.require_type("reg.trunc", to) : !require_cast(call, to, from, rounding))
        step.core.stop();
    if (rounding == Rounding::hybrid) unsupported(call, "CAST_HYBRID");
    for (const Type type : {from, to}) {
        if (is_real(type) || is_integer(type) || is_small_float(type)) continue;
        if (auto* facts = step.core.fault("unsupported.type", step.site)) facts->with("type", name_of(type));
        step.core.stop();
    }
    const int per_lane = bits_of(from) == 4 || bits_of(to) == 4 ? 2 : 1;
    const int lane_bytes = std::max(width_of(from), width_of(to)) * per_lane,
              lanes = kRegisterBytes / lane_bytes;
    const Side in(from, lane_bytes, per_lane, how.slot), out(to, lane_bytes, per_lane, how.slot);
    const Register &src = step.read(source), &mask = step.read(*masking.mask);

    alignas(8) uint8_t taken[kRegisterBytes], converted[kRegisterBytes];
    with_width(8 * in.bytes, [&]<typename U>(U) {
        for (int i = 0; i < lanes; ++i) {
            const U value = read_as<U>(src.bytes + i * lane_bytes + in.start);
            if (in.is_packed) {
                as<uint16_t>(taken)[i] = (value & 0xF) | (value >> 4) << 8;
            } else {
                as<U>(taken)[i] = value;
            }
        }
    });
    convert_values(to, converted, from, taken, lanes * per_lane, rounding,
                   saturates(step.core, to, how.saturating));

    Zeros result;
    if (masking.merges) copy_lane(result, 0, step.read(dst), 0, kRegisterBytes);
    with_width(8 * out.bytes, [&]<typename U>(U) {
        for (int i = 0; i < lanes; ++i) {
            const int from_at = i * lane_bytes + in.start, at = i * lane_bytes + out.start;
            if (!may_be_on(mask, from_at)) continue;
            *as<U>(result.bytes + at) =
                out.is_packed ? (converted[2 * i] & 0xF) | converted[2 * i + 1] << 4 : as<U>(converted)[i];
            *as<U>(result.flaws + at) = 0;
            if (src.is_flawed || mask.is_flawed)
                add_flaws(result, at, out.bytes, flaws_in(src, from_at, in.bytes) | mask.flaws[from_at]);
        }
    });
    step.write(dst, result);
}

}  // namespace tilewright::reg
