// Cast and ScalarCast.
#include "instructions/vector/formats.h"
#include "instructions/vector/lanewise.h"
#include "instructions/vector/rounding.h"
#include "link/settings.h"

namespace tilewright {
namespace {

using enum Type;

void check_cast(VectorStep& step, Rounding rounding, Type from, Type to) {
    const unsigned allowed = architecture().cast_modes[index_of(from)][index_of(to)];
    const int asked = static_cast<int>(rounding);
    if ((asked < std::ssize(kRoundingNames) && allowed >> asked & 1) || !step.checks_types()) return;
    report_missing_cast(step, from, to, rounding);
}

void convert(Rounding rounding, Type from, Type to, const SaturationRegister& modes, const Batch& batch) {
    const int64_t count = batch.count;
    Chunk<float> buffer;
    const float* values = buffer;
    if (is_integer(from) && (is_integer(to) || bits_of(from) > 16)) {
        Chunk<int64_t> integers;
        load_integers(from, batch.sources[0], integers, count);
        if (is_integer(to)) {
            if (modes.casts) clamp_integers(to, integers, count);
            return store_integers(to, batch.dst, integers, count);
        }
        round_integers(rounding, to, buffer, integers, count);
    } else {
        values = load_reals(from, batch.sources[0],
                            to == f32 && from != f32 ? reinterpret_cast<float*>(batch.dst) : buffer, count);
    }
    if (is_integer(to)) {
        round_to_whole(rounding, buffer, values, count);
        return store_whole_reals(to, batch.dst, buffer, count, modes.casts);
    }
    if (from == to && rounding != Rounding::none) {
        round_to_whole(rounding, buffer, values, count);
        values = buffer;
    } else if (to != f32 && (rounding > Rounding::even || modes.floats)) {
        round_to_format(rounding, to, buffer, values, count);
        if (modes.floats) saturate(to, buffer, count);
        values = buffer;
    }
    store_reals(to, batch.dst, values, count);
}

class Conversion final : public Lanewise {
public:
    Conversion(Rounding rounding, const SaturationRegister& modes) : rounding_(rounding), modes_(modes) {}

private:
    void compute(const Batch& batch) override {
        convert(rounding_, sources_[0]->operand.type, dst_->operand.type, modes_, batch);
    }

    Rounding rounding_;
    SaturationRegister modes_;
};

// Two lanes of 4 bits share a byte, so they are converted together or not at all.
void check_whole_bytes(VectorStep& step, const Lanes& lanes) {
    int64_t odd_edge = lanes.last_width % 2 ? lanes.total_reach() : 0;
    for (const Run& run : lanes) {
        if (run.first % 2 || run.end() % 2) odd_edge = run.first % 2 ? run.first : run.end();
    }
    step.require(odd_edge == 0, "count or mask", odd_edge, "even where a type is int4b_t");
}

}  // namespace

void cast(const Call& call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src) {
    const Type from = src.operand.type, to = dst.operand.type;
    if (from == i32 && to == f16 && (settings().cast_scales_int32 || current_core().library_depth))
        return cast_dequant(call, extent, dst, src, false, false);
    VectorStep step(call, "conv");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    check_cast(step, rounding, from, to);
    if (from == u64 || !(is_real(from) || is_integer(from)) || !(is_real(to) || is_integer(to))) {
        if (architecture().cast_modes[index_of(from)][index_of(to)]) {
            if (JsonObject* facts = step.fault("unsupported.pair"))
                facts->with("source", name_of(from)).with("target", name_of(to));
            step.core.stop();
        }
        return step.leave_undefined(step.stream(dst, kUnaryDst, lanes), lanes);
    }
    if (from == i4 || to == i4) check_whole_bytes(step, lanes);
    Conversion(rounding, step.core.state<SaturationRegister>()).run_unary(step, lanes, dst, src);
}

Scalar cast_scalar(const Call& call, Rounding rounding, float value, Type to) {
    if (!is_real(to) && !is_integer(to)) unsupported(call, "ScalarCast to this type");
    const auto mode = static_cast<int64_t>(rounding);
    if (to == f16) recommend(call, rounding == Rounding::odd, "roundMode", mode, "CAST_ODD for half");
    if (to == i32)
        recommend(call, rounding >= Rounding::even && rounding <= Rounding::away, "roundMode", mode,
                  "CAST_RINT, CAST_FLOOR, CAST_CEIL or CAST_ROUND for int32_t");
    alignas(uint64_t) uint8_t result[sizeof(uint64_t)] = {};
    convert(rounding, f32, to, {}, {result, {reinterpret_cast<const uint8_t*>(&value)}, 0, 1});
    return {read_as<uint64_t>(result), to};
}

}  // namespace tilewright
