// The conversions that scale on the way: CastDequant, AddDeqRelu, and Cast from int32_t to half.
#include <optional>

#include "instructions/scale.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/functions.h"
#include "instructions/vector/lanewise.h"
#include "link/settings.h"
#include "machine/local_budget.h"
#include "tilewright/narrow_float.h"

namespace tilewright {
namespace {

using enum Type;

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

constexpr int64_t kTableBytes = kQuantisationTableSize * sizeof(Scale);

Scale packed(const Quantisation& entry) { return Scale::of(entry.scale, entry.offset, entry.is_signed); }

// int16_t to 8 bits, with the entry of each lane's place in its block.
class Quantising final : public Lanewise {
public:
    Quantising(const uint8_t* table, int64_t entry_step) : table_(table), entry_step_(entry_step) {}

private:
    void compute(const Batch& batch) override {
        for (int64_t i = 0; i < batch.count; ++i) {
            const int64_t entry = (batch.first_lane + i) % kQuantisationTableSize;
            const auto scale = read_as<Scale>(table_ + entry * entry_step_);
            batch.dst[i] = scale.quantised(read_as<int16_t>(batch.sources[0] + 2 * i) * scale.factor());
        }
    }

    const uint8_t* table_;
    int64_t entry_step_;
};

}  // namespace

void cast_dequant(const Call& call, const Extent& extent, const Strided& dst, const Strided& src,
                  bool by_table, bool second_half) {
    const Type from = src.operand.type, to = dst.operand.type;
    VectorStep step(call, from == i16 && by_table ? "convvdeq" : "convdeq");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    if (from == i32 && to == f16) return ScaledToHalf(step).run_unary(step, lanes, dst, src);
    if (from != i16 || (to != i8 && to != u8)) {
        report_missing_pair(step, from, to);
        return step.leave_undefined(step.stream(dst, kUnaryDst, lanes), lanes);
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
        Quantising(scales.table->ref.address, sizeof(Scale)).run(step, lanes, result, sources);
        return;
    }
    if (!by_table && scales.for_all)
        recommend(call, scales.for_all->is_signed == (to == i8), "the signMode", scales.for_all->is_signed,
                  "1 for int8_t, and 0 for uint8_t");
    const char* form = by_table ? "SetDeqScale(vdeq, vdeqInfo)" : "SetDeqScale(scale, offset, signMode)";
    const Scale entry =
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
        report_missing_pair(step, src0.operand.type, dst.operand.type);
        return step.leave_undefined(result, lanes);
    }
    step.core.state<LocalBudget>().reserve(settings().reserved_ub_bytes, step.site);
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
        const Scale entry = packed(entries[i]);
        std::memcpy(table.ref.address + i * sizeof entry, &entry, sizeof entry);
    }
}

}  // namespace tilewright
