// Quantising, and the two ways back. Each computes in float, and rounds once to the result's type.
#include "elements/element_step.h"
#include "formats/small_floats.h"
#include "instructions/vector/rounding.h"

namespace tilewright {
namespace {

float real_at(ElementStep& step, const Operand& tensor, int64_t index) {
    if (bits_of(tensor.type) == 4)
        return decode_small_float(tensor.type, step.get(tensor, index / 2).bits >> index % 2 * 4 & 15);
    const Scalar value = step.get(tensor, index);
    if (is_small_float(value.type)) return decode_small_float(value.type, value.bits);
    // A scale of 64 bits has a float in its low half.
    if (value.type == Type::u64) return real_of({value.bits, Type::f32});
    return is_real(value.type) ? real_of(value) : integer_of(value);
}

// A mode that the type lacks gives way to its default.
Rounding rounding_to(const Call& call, Type type, Rounding asked) {
    if (type == Type::hif8 && asked == Rounding::hybrid) unsupported(call, "CAST_HYBRID");
    if (type == Type::hif8) return Rounding::away;
    const bool has_modes = type == Type::i8 || bits_of(type) == 4;
    return has_modes && asked >= Rounding::even && asked <= Rounding::trunc ? asked : Rounding::even;
}

// Results of 8 bits or less always saturate.
uint64_t bits_as(Type type, float value, Rounding rounding, bool saturates) {
    if (is_small_float(type)) return encode_small_float(type, value, rounding, true);
    uint8_t bytes[sizeof(uint64_t)] = {};
    if (type == Type::i8) {
        round_to_whole(rounding, &value, &value, 1);
        store_whole_reals(type, bytes, &value, 1, true);
    } else {
        if (saturates) saturate(type, &value, 1);
        store_reals(type, bytes, &value, 1);
    }
    return read_as<uint64_t>(bytes);
}

}  // namespace

void scale_elements(const Call& call, const Scaling& how, const Operand& dst, const Operand& src,
                    const ElementSource& scales, const ElementSource& offsets) {
    using enum Scaling::Kind;
    ElementStep step(call);
    const char *wide = "quantise", *narrow = how.kind == dequantise ? "dequantise" : "quantise.result";
    if (!step.runs_here() || !how.rows || !how.columns ||
        !step.Step::require_type(src.type, how.kind == quantise ? wide : narrow) ||
        !step.Step::require_type(dst.type, how.kind == quantise ? narrow : wide))
        return;
    const int64_t least_bits = std::min(bits_of(src.type), bits_of(dst.type));
    if ((how.rows > 1 && !step.require_multiple("n", how.columns, 8 * kBlockBytes / least_bits)) ||
        !step.require_range("groupSize", std::min(how.tile_rows, how.tile_columns), 1, UINT32_MAX))
        return;
    const int64_t count = std::min<uint64_t>(uint64_t(how.rows) * how.columns, 1 << 30);
    const int64_t across = ceil_div(how.columns, how.tile_columns);
    const int64_t tiles = std::min<uint64_t>(uint64_t(across) * ceil_div(how.rows, how.tile_rows), count);
    const auto is_tensor = [](const ElementSource& each) { return each.form == ElementSource::Form::tensor; };
    if (least_bits == 4 && !step.require_multiple("n", how.columns, 2)) return;
    step.writes(dst, "dst", {count * bits_of(dst.type) / 8});
    step.reads(src, "src", {count * bits_of(src.type) / 8});
    if (is_tensor(scales)) step.reads_elements(scales.tensor.operand, "scale", tiles);
    if (is_tensor(offsets)) step.reads_elements(offsets.tensor.operand, "offset", tiles);
    const Rounding rounding = rounding_to(call, dst.type, how.rounding);
    if (!step.admit(ceil_div(4 * count, kRepeatBytes))) return;
    const bool saturates = step.core.state<SaturationRegister>().floats;
    const int64_t per_byte = bits_of(dst.type) == 4 ? 2 : 1;
    for (int64_t first = 0; first < count; first += per_byte) {
        uint64_t bits = 0;
        step.origin = 0;
        for (int64_t i = first; i < first + per_byte; ++i) {
            const int64_t tile =
                i / how.columns / how.tile_rows * across + i % how.columns / how.tile_columns;
            const auto of_tile = [&](const ElementSource& each) {
                return is_tensor(each) ? real_at(step, each.tensor.operand, tile) : real_of(each.scalar);
            };
            const float value = real_at(step, src, i), scale = of_tile(scales), offset = of_tile(offsets);
            const float result = how.kind == antiquantise ? scale * (value + offset) : value * scale + offset;
            bits |= bits_as(dst.type, result, rounding, saturates) << 4 * (i - first);
        }
        step.put(dst, first / per_byte, bits);
    }
}

}  // namespace tilewright
