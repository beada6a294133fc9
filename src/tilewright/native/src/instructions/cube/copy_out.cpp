// DataCopy from L0C to UB, the way out of the cube on a chip with no Fixpipe.
#include "instructions/cube/cube_step.h"
#include "instructions/rules.h"
#include "instructions/scale.h"
#include "instructions/vector/formats.h"
#include "tilewright/copy.h"

namespace tilewright {
namespace {

constexpr int64_t kFractalSums = kFractalLines * kFractalLines;
constexpr int kScaleReluBit = 47;

bool is_provided(Type from, Type to, Dequantisation mode) {
    if (from == Type::i32 && to == Type::f16)
        return mode == Dequantisation::deq || mode == Dequantisation::deq16;
    const bool keeps_type = from == to && bits_of(from) == 32;
    return mode == Dequantisation::none && (keeps_type || (from == Type::f32 && to == Type::f16));
}

float dequantised(int32_t sum, const Enhancement& how) {
    if (how.dequantisation == Dequantisation::deq) return sum * real_of({how.scale & 0xFFFF, Type::f16});
    const Scale scale{how.scale};
    return scale.shifted(sum) * scale.factor();
}

void copy_fractal(uint8_t* to, Type result, const uint8_t* from, Type source, const Enhancement& how) {
    float values[kFractalSums];  // or the bits of integers
    std::memcpy(values, from, sizeof values);
    const bool scales = how.dequantisation != Dequantisation::none;
    const bool relu =
        how.relu || (how.dequantisation == Dequantisation::deq16 && how.scale >> kScaleReluBit & 1);
    for (float& value : values) {
        if (scales) value = dequantised(__builtin_bit_cast(int32_t, value), how);
        const bool is_negative = is_real(result) ? value < 0 : __builtin_bit_cast(int32_t, value) < 0;
        if (relu && is_negative) value = 0;
    }
    if (result == source) return void(std::memcpy(to, values, sizeof values));
    store_reals(result, to, values, kFractalSums);
}

}  // namespace

void copy_enhanced(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                   const Enhancement& how) {
    if (src.ref.space != Space::L0C && src.type == dst.type) return copy_blocks(call, dst, src, bursts);
    Step step(call, pipe_from_l0c(Space::UB), "copy");
    if (src.ref.space != Space::L0C) return report_missing_pair(step, src.type, dst.type);
    if (!step.require_route(Space::L0C, dst.ref.space) || !step.require_space(dst, "dst", Space::UB)) return;
    if (!how.in_fractals)
        unsupported(call, "DataCopy from L0C with a blockMode other than BLOCK_MODE_MATRIX");
    if (!is_provided(src.type, dst.type, how.dequantisation))
        unsupported(call, "DataCopy from L0C with this pair of types and deqScale");
    if (!step.require_range("blockCount", bursts.count, 0, 4095)) return;

    const auto gap = [&](const char* name, int64_t value) {
        return bursts.count > 1 ? step.narrowed(name, value, 16) : 0;
    };
    const int64_t fractals = step.narrowed("blockLen", bursts.length, 16);
    const int64_t from_bytes = kFractalSums * src.element_bytes, to_bytes = kFractalSums * dst.element_bytes;
    const Footprint read{fractals * from_bytes,
                         {bursts.count, (fractals + gap("srcStride", bursts.source_gap)) * from_bytes}};
    const Footprint written{
        fractals * to_bytes,
        {bursts.count, fractals * to_bytes + gap("dstStride", bursts.destination_gap) * kBlockBytes}};
    if (read.empty()) return;
    step.writes(dst, "dst", written);
    step.reads(src, "src", read);
    if (!step.admit()) return;
    for (int64_t burst = 0; burst < bursts.count; ++burst) {
        for (int64_t fractal = 0; fractal < fractals; ++fractal) {
            uint8_t* to = dst.ref.address + burst * written.inner.bytes + fractal * to_bytes;
            const uint8_t* from = src.ref.address + burst * read.inner.bytes + fractal * from_bytes;
            copy_fractal(to, dst.type, from, src.type, how);
            if (!step.inputs_defined())
                step.core.shadow.flow(to, dst.element_bytes, {{from, src.element_bytes}}, kFractalSums);
        }
    }
}

}  // namespace tilewright
