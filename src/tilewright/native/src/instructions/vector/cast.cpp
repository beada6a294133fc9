// Cast, and the conversions that scale on the way.
#include <optional>

#include "instructions/vector/formats.h"
#include "instructions/vector/functions.h"
#include "instructions/vector/lanewise.h"
#include "instructions/vector/rounding.h"
#include "tilewright/narrow_float.h"

namespace tilewright {
namespace {

constexpr const char* kModeNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                      "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};

constexpr unsigned mode_bit(Rounding rounding) { return 1u << static_cast<int>(rounding); }
constexpr unsigned kNone = mode_bit(Rounding::none);
constexpr unsigned kNamed = mode_bit(Rounding::even) | mode_bit(Rounding::floor) | mode_bit(Rounding::ceil) |
                            mode_bit(Rounding::away) | mode_bit(Rounding::trunc);

struct CastRow {
    Type from;
    TypeSet to;
    unsigned modes;
};

using enum Type;
constexpr CastRow kCastsOnA2[] = {
    {f16, {f32}, kNone},
    {f32, {f16}, kNone | kNamed | mode_bit(Rounding::odd)},
    {f32, {bf16, f32, i16, i32, i64}, kNamed},
    {bf16, {f32}, kNone},
    {bf16, {i32}, kNamed},
    {f16, {i4, i8, u8}, kNone | kNamed},
    {f16, {i16, i32}, kNamed},
    {i4, {f16}, kNone},
    {i8, {f16}, kNone},
    {u8, {f16}, kNone},
    {i16, {f16}, kNone | kNamed},
    {i16, {f32}, kNone},
    {i32, {i16, i64}, kNone},
    {i32, {f32}, kNone | kNamed},
    {i64, {i32}, kNone},
    {i64, {f32}, kNamed},
};

void check_cast(VectorStep& step, Rounding rounding, Type from, Type to) {
    for (const CastRow& row : kCastsOnA2) {
        if (row.from != from || !row.to.has(to)) continue;
        if (row.modes & mode_bit(rounding)) return;
        if (auto* facts = step.fault("cast.mode")) {
            std::string modes;
            for (int mode = 0; row.modes >> mode != 0; ++mode) {
                if (row.modes >> mode & 1) modes.append(modes.empty() ? "" : ", ").append(kModeNames[mode]);
            }
            facts->with("source", name_of(from)).with("target", name_of(to)).with("modes", modes);
            facts->with("mode", kModeNames[static_cast<int>(rounding) % std::size(kModeNames)]);
        }
        return;
    }
    step.lacks_pair(from, to);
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

// What SetDeqScale left. The chip has one register, so each of its forms replaces the others.
struct ScaleRegister {
    std::optional<float> half_scale;
    std::optional<Quantisation> for_all;
    std::optional<Operand> table;
};

template <typename T>
T scale_or(Step& step, const std::optional<T>& value, const char* form, const T& neutral) {
    if (value) return *value;
    if (auto* facts = step.fault("cast.no-scale")) facts->with("form", form);
    return neutral;
}

// int32_t to half. With two sources, their sum is scaled and rectified.
class ScaledToHalf final : public Lanewise {
public:
    explicit ScaledToHalf(Step& step)
        : scale_(
              scale_or(step, step.core.state<ScaleRegister>().half_scale, "SetDeqScale(half scale)", 1.0f)),
          saturates_(step.core.state<SaturationRegister>().floats) {}

private:
    void compute(const Batch& batch) override {
        const bool adds = sources_.size() == 2;
        Chunk<float> values;
        for (int64_t i = 0; i < batch.count; ++i) {
            auto sum = read_as<uint32_t>(batch.sources[0] + 4 * i);
            if (adds) sum += read_as<uint32_t>(batch.sources[1] + 4 * i);
            const float scaled =
                HalfFormat::decode(HalfFormat::encode(static_cast<int32_t>(sum) * double{scale_}));
            values[i] = adds ? lane::relu(scaled) : scaled;
        }
        if (saturates_) saturate(f16, values, batch.count);
        store_reals(f16, batch.dst, values, batch.count);
    }

    float scale_;
    bool saturates_;
};

// A table entry: the scale's bits, then at bit 37 an offset of 9 bits, then the sign mode.
constexpr int kOffsetShift = 37;
constexpr int kOffsetBits = 9;
constexpr int kSignShift = kOffsetShift + kOffsetBits;
constexpr int64_t kTableBytes = kQuantisationTableSize * sizeof(uint64_t);

uint64_t packed(const Quantisation& entry) {
    const uint64_t offset = entry.offset & ((1 << kOffsetBits) - 1);
    return __builtin_bit_cast(uint32_t, entry.scale) | offset << kOffsetShift |
           uint64_t{entry.is_signed} << kSignShift;
}

uint8_t quantised(int16_t value, uint64_t entry) {
    // The chip keeps 10 fraction bits of the scale, and 9 bits of the product.
    const float scale = __builtin_bit_cast(float, static_cast<uint32_t>(entry) & 0xFFFFE000u);
    const auto offset =
        static_cast<float>(static_cast<int64_t>(entry << (64 - kSignShift)) >> (64 - kOffsetBits));
    const float product = __builtin_rintf(value * scale);
    const float sum = (product != product ? 0.0f : std::clamp(product, -256.0f, 255.0f)) + offset;
    const bool is_signed = entry >> kSignShift & 1;
    return static_cast<uint8_t>(
        static_cast<int>(is_signed ? std::clamp(sum, -128.0f, 127.0f) : std::clamp(sum, 0.0f, 255.0f)));
}

// int16_t to 8 bits, with the entry of each lane's place in its block.
class Quantising final : public Lanewise {
public:
    Quantising(const uint8_t* table, int64_t entry_step) : table_(table), entry_step_(entry_step) {}

private:
    void compute(const Batch& batch) override {
        for (int64_t i = 0; i < batch.count; ++i) {
            const int64_t entry = (batch.first_lane + i) % kQuantisationTableSize;
            batch.dst[i] = quantised(read_as<int16_t>(batch.sources[0] + 2 * i),
                                     read_as<uint64_t>(table_ + entry * entry_step_));
        }
    }

    const uint8_t* table_;
    int64_t entry_step_;
};

void run_unary(VectorStep& step, Lanewise&& function, const Lanes& lanes, const Strided& dst,
               const Strided& src) {
    const Stream source = step.stream(src, kUnarySrc, lanes);
    const Stream* sources[] = {&source};
    function.run(step, lanes, step.stream(dst, kUnaryDst, lanes), sources);
}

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
    if (from == i32 && to == f16) return cast_dequant(call, extent, dst, src, false, false);
    VectorStep step(call, "conv");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    check_cast(step, rounding, from, to);
    if (from == u64 || !(is_real(from) || is_integer(from)) || !(is_real(to) || is_integer(to))) {
        return step.spoil(step.stream(dst, kUnaryDst, lanes), lanes);
    }
    if (from == i4 || to == i4) check_whole_bytes(step, lanes);
    run_unary(step, Conversion(rounding, step.core.state<SaturationRegister>()), lanes, dst, src);
}

Scalar cast_scalar(const Call& call, Rounding rounding, float value, Type to) {
    if (!is_real(to) && !is_integer(to)) unsupported(call, "ScalarCast to this type");
    alignas(uint64_t) uint8_t result[sizeof(uint64_t)] = {};
    convert(rounding, f32, to, {}, {result, {reinterpret_cast<const uint8_t*>(&value)}, 0, 1});
    return {read_as<uint64_t>(result), to};
}

void cast_dequant(const Call& call, const Extent& extent, const Strided& dst, const Strided& src,
                  bool by_table, bool second_half) {
    const Type from = src.operand.type, to = dst.operand.type;
    VectorStep step(call, from == i16 && by_table ? "convvdeq" : "convdeq");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    if (from == i32 && to == f16) return run_unary(step, ScaledToHalf(step), lanes, dst, src);
    if (from != i16 || (to != i8 && to != u8)) {
        step.lacks_pair(from, to);
        return step.spoil(step.stream(dst, kUnaryDst, lanes), lanes);
    }

    // The 16 results of a block fill one half of a block.
    const Strided as_source{{dst.operand.ref, i16, 2}, dst.block_stride, dst.repeat_stride, dst.is_raw};
    const Stream blocks = step.stream(as_source, kUnaryDst, lanes);
    constexpr int64_t kHalfBlock = kBlockBytes / 2;
    const Stream result{dst.operand,
                        "dst",
                        8,
                        kHalfBlock,
                        blocks.is_packed() ? kBlockBytes : blocks.block_step,
                        blocks.repeat_step,
                        second_half ? kHalfBlock : 0};
    const Stream source = step.stream(src, kUnarySrc, lanes);
    const Stream* sources[] = {&source};
    const auto& scales = step.core.state<ScaleRegister>();
    if (by_table && scales.table) {
        step.reads(*scales.table, "vdeq", {kTableBytes});
        Quantising(scales.table->ref.address, sizeof(uint64_t)).run(step, lanes, result, sources);
        return;
    }
    const char* form = by_table ? "SetDeqScale(vdeq, vdeqInfo)" : "SetDeqScale(scale, offset, signMode)";
    const uint64_t entry =
        packed(scale_or(step, by_table ? std::nullopt : scales.for_all, form, {1, 0, to == i8}));
    Quantising(reinterpret_cast<const uint8_t*>(&entry), 0).run(step, lanes, result, sources);
}

void add_deq_relu(const Call& call, const Extent& extent, const Strided& dst, const Strided& src0,
                  const Strided& src1) {
    VectorStep step(call, "convdeq");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(src0.operand.type), bits_of(dst.operand.type)));
    if (lanes.empty()) return;
    const Stream result = step.stream(dst, kBinaryDst, lanes);
    if (src0.operand.type != i32 || dst.operand.type != f16) {
        step.lacks_pair(src0.operand.type, dst.operand.type);
        return step.spoil(result, lanes);
    }
    step.core.reserve_ub(step);
    const Stream first = step.stream(src0, kBinarySrc0, lanes),
                 second = step.stream(src1, kBinarySrc1, lanes);
    const Stream* sources[] = {&first, &second};
    ScaledToHalf(step).run(step, lanes, result, sources);
}

void set_half_scale(float scale) { current_core().state<ScaleRegister>() = {scale, {}, {}}; }

void set_quantisation(const Quantisation& quantisation) {
    current_core().state<ScaleRegister>() = {{}, quantisation, {}};
}

// The table is written as if by the vector pipe, since callers need no flag between this and CastDequant.
void set_quantisation_table(const Call& call, const Operand& table, const Quantisation* entries) {
    VectorStep step(call, "dup");
    if (!step.runs_here()) return;
    step.core.state<ScaleRegister>() = {{}, {}, table};
    step.writes(table, "vdeq", {kTableBytes});
    if (!step.admit(1)) return;
    for (int i = 0; i < kQuantisationTableSize; ++i) {
        const uint64_t entry = packed(entries[i]);
        std::memcpy(table.ref.address + i * sizeof entry, &entry, sizeof entry);
    }
}

}  // namespace tilewright
