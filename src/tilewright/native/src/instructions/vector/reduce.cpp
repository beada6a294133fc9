// Reductions. Sums follow the chip's order, and are rounded to the element type at every addition.
#include <cmath>

#include "dispatch/scalar.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/functions.h"
#include "instructions/vector/overlap.h"
#include "instructions/vector/vector_step.h"

namespace tilewright {
namespace {

// By Group, then by Reduction.
constexpr const char* kOpcodes[3][3] = {
    {"cpadd", "cpadd", "cpadd"}, {"cgadd", "cgmax", "cgmin"}, {"cadd", "cmax", "cmin"}};
constexpr Port kSource = {"src", "srcBlkStride", 16, "srcRepStride", 16};

struct Result {
    float value = 0;
    int64_t index = 0;
    Origin origin = 0;
};

struct Held {
    Result result = {.origin = origin_of(Cause::never_written, 0)};
    Type type = Type::f32;
    SiteId site = 0;
    bool is_promised = true;  // by the reference, after this form of reduction
};

struct Accumulators {
    Held sum;
    Held extreme;
    bool has_index =
        true;  // the last round of ReduceMax or ReduceMin leaves an index among its partial results
};

class Reducer {
public:
    Reducer(VectorStep& step, Reduction reduction, const Lanes& lanes, const Stream& source)
        : step_(step),
          reduction_(reduction),
          lanes_(lanes),
          source_(source),
          type_(source.operand.type),
          saturates_(step.core.state<SaturationRegister>().floats) {}

    // One value for each `group` lanes of the repeat; valid until the next call.
    const float* of_groups(int64_t repeat, int64_t group) {
        load(repeat);
        const float* level = loaded_;
        for (int64_t count = lanes_.width / 2; count >= lanes_.width / group; count /= 2) {
            // Each level has a place of its own, in which the one of `count` values starts at `count`.
            combine_pairs(levels_ + count, level, count);
            level = levels_ + count;
        }
        return level;
    }

    Result of_repeat(int64_t repeat, bool with_index) {
        Result result{*of_groups(repeat, lanes_.width), 0, origin(repeat, 0, lanes_.width)};
        if (!with_index) return result;
        result.index = lanes_.width;
        lanes_.for_each_run(repeat, [&](int64_t first, int64_t count) {
            for (int64_t lane = first; lane < std::min(first + count, result.index); ++lane) {
                if (loaded_[lane] == result.value || std::isnan(loaded_[lane])) result.index = lane;
            }
        });
        return result;
    }

    // Of the active lanes among these.
    Origin origin(int64_t repeat, int64_t begin, int64_t count) const {
        if (step_.inputs_defined()) return 0;
        Origin found = 0;
        lanes_.for_each_piece(repeat, source_.block_lanes, [&](int64_t first, int64_t length) {
            const int64_t from = std::max(first, begin), to = std::min(first + length, begin + count);
            if (from >= to) return;
            found = worse(found,
                          step_.core.shadow.origin(source_.at(repeat, from), source_.bytes(from, to - from)));
        });
        return found;
    }

    // Of two equal extremes, the earlier one stays.
    Result combine(const Result& earlier, const Result& later) const {
        const float pair[] = {earlier.value, later.value};
        Result both{0, earlier.index,
                    earlier.origin | later.origin ? worse(earlier.origin, later.origin) : Origin{0}};
        combine_pairs(&both.value, pair, 1);
        if (both.value != earlier.value && !std::isnan(earlier.value)) both.index = later.index;
        return both;
    }

private:
    void load(int64_t repeat) {
        const int64_t reach = lanes_.reach(repeat);
        loaded_ = load_reals(type_, source_.collect(lanes_, repeat, staged_), buffer_, reach);
        if (lanes_.is_prefix() && reach == lanes_.width) return;
        const float neutral = reduction_ == Reduction::sum   ? -0.0f
                              : reduction_ == Reduction::max ? -INFINITY
                                                             : INFINITY;
        std::fill_n(padded_, lanes_.width, neutral);
        lanes_.for_each_run(repeat, [&](int64_t first, int64_t count) {
            std::copy_n(loaded_ + first, count, padded_ + first);
        });
        loaded_ = padded_;
    }

    void combine_pairs(float* to, const float* from, int64_t count) const {
        const auto each = [&](auto combined) {
            TILEWRIGHT_LANEWISE
            for (int64_t i = 0; i < count; ++i) to[i] = combined(from[2 * i], from[2 * i + 1]);
        };
        switch (reduction_) {
            case Reduction::sum: each([](float a, float b) { return a + b; }); break;
            case Reduction::max: each([](float a, float b) { return lane::maximum(a, b); }); break;
            case Reduction::min: each([](float a, float b) { return lane::minimum(a, b); }); break;
        }
        if (type_ == Type::f32) return;
        if (saturates_) saturate(type_, to, count);
        if (reduction_ == Reduction::sum) round_to_type(type_, to, count);
    }

    VectorStep& step_;
    const Reduction reduction_;
    const Lanes& lanes_;
    const Stream& source_;
    const Type type_;
    const bool saturates_;
    const float* loaded_ = nullptr;
    alignas(64) uint8_t staged_[kRepeatBytes];  // floats are read from here in place
    alignas(64) float buffer_[kMaskLanes];
    alignas(64) float padded_[kMaskLanes];
    alignas(64) float levels_[kMaskLanes];
};

bool is_dense(const Strided& src, const Lanes& lanes) {
    return src.block_stride == 1 && (lanes.repeats == 1 || src.repeat_stride == kRepeatBlocks);
}

int result_bits(Type type, ResultOrder order) {
    if (order == ResultOrder::index) return 32;
    return order == ResultOrder::value ? bits_of(type) : 2 * bits_of(type);
}

// An index is stored as an integer of the element's size, or of 32 bits where it stands alone.
void store(Shadow& shadow, uint8_t* to, Type type, ResultOrder order, const Result& result) {
    const int64_t size = bits_of(type) / 8;
    if (order != ResultOrder::index)
        store_reals(type, to + (order == ResultOrder::index_value ? size : 0), &result.value, 1);
    if (order != ResultOrder::value) {
        const Type index_type = order == ResultOrder::index || size == 4 ? Type::u32 : Type::u16;
        store_integers(index_type, to + (order == ResultOrder::value_index ? size : 0), &result.index, 1);
    }
    shadow.set(to, result_bits(type, order) / 8, result.origin);
}

void reduce_repeats(VectorStep& step, Reducer& reducer, Reduction reduction, const Lanes& lanes,
                    const Stream& dst, ResultOrder order, bool source_is_dense) {
    const Type type = dst.operand.type;
    Result overall;
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        Result result = reducer.of_repeat(repeat, reduction != Reduction::sum);
        store(step.core.shadow, dst.at(repeat, 0), type, order, result);
        result.index += repeat * lanes.width;
        overall = repeat == 0 ? result : reducer.combine(overall, result);
    }
    if (reduction == Reduction::sum) return;
    auto& held = step.core.state<Accumulators>();
    held.extreme = {overall, type, step.site, source_is_dense && !is_in_counter_mode()};
    held.has_index = true;
}

void reduce_parts(VectorStep& step, Reducer& reducer, int64_t group, const Lanes& groups, const Stream& dst) {
    for (int64_t repeat = 0; repeat < groups.repeats; ++repeat) {
        const float* values = reducer.of_groups(repeat, group);
        groups.for_each_run(repeat, [&](int64_t first, int64_t count) {
            for (int64_t i = first; !step.inputs_defined() && i < first + count; ++i) {
                step.core.shadow.set(dst.at(repeat, i), dst.bits / 8,
                                     reducer.origin(repeat, i * group, group));
            }
            store_reals(dst.operand.type, dst.at(repeat, first), values + first, count);
        });
    }
}

// Adjacent pairs, level by level, for any number of repeats.
Result sum_as_tree(Reducer& reducer, int64_t first, int64_t count) {
    if (count == 1) return reducer.of_repeat(first, false);
    const int64_t lower = int64_t{1} << (63 - __builtin_clzll(count - 1));
    const Result earlier = sum_as_tree(reducer, first, lower);
    return reducer.combine(earlier, sum_as_tree(reducer, first + lower, count - lower));
}

// By the vendor's formulas: with indices, each round has a place of its own.
int64_t scratch_bytes(Reduction reduction, bool with_index, int64_t repeats, int64_t width) {
    const int64_t result_bytes = (reduction == Reduction::sum ? 1 : 2) * kRepeatBytes / width;
    int64_t bytes = round_up(repeats * result_bytes, kBlockBytes);
    while (with_index && repeats > 1) {
        repeats = ceil_div(2 * repeats, width);
        bytes += round_up(repeats * result_bytes, kBlockBytes);
    }
    return bytes;
}

}  // namespace

void reduce_groups(const Call& call, Reduction reduction, Group group, const Extent& extent,
                   const Operand& dst, int64_t dst_stride, const Strided& src, ResultOrder order) {
    VectorStep step(call, kOpcodes[static_cast<int>(group)][static_cast<int>(reduction)]);
    if (!step.runs_here()) return;
    const Type type = src.operand.type;
    const Lanes lanes = step.lanes(extent, bits_of(type));
    if (lanes.empty()) return;
    step.require_type(type);
    if (dst.type != type) report_missing_pair(step, type, dst.type);
    step.require(group != Group::pair || reduction == Reduction::sum, "reduceType",
                 static_cast<int64_t>(reduction), "SUM");

    if (group != Group::repeat || reduction == Reduction::sum) order = ResultOrder::value;
    const int64_t size = group == Group::pair    ? 2
                         : group == Group::block ? lanes.width / kRepeatBlocks
                                                 : lanes.width;
    const Lanes groups = lanes.grouped(size);
    const int bits = result_bits(dst.type, order);
    const int64_t unit = ceil_div(groups.width * bits, 8);
    if (lanes.repeats > 1) dst_stride = step.narrowed("dstRepStride", dst_stride, 16);
    const Stream result = Stream::packed(dst, "dst", bits, dst_stride * unit);
    if (!is_real(type) || !is_real(dst.type)) return step.leave_undefined(result, groups);

    const Stream source = step.stream(src, kSource, lanes);
    step.writes(result, groups, std::min(unit, kBlockBytes));
    step.reads(source, lanes);
    if (!step.admit(lanes.repeats)) return;
    check_overlap(step, result, groups, source, lanes, OverlapRule::condenses);
    Reducer reducer(step, reduction, lanes, source);
    if (group == Group::repeat)
        return reduce_repeats(step, reducer, reduction, lanes, result, order, is_dense(src, lanes));
    reduce_parts(step, reducer, size, groups, result);
}

void reduce_all(const Call& call, Reduction reduction, const Extent& extent, const Operand& dst,
                const Strided& src, const Operand& scratch, bool with_index) {
    VectorStep step(call, kOpcodes[static_cast<int>(Group::repeat)][static_cast<int>(reduction)]);
    if (!step.runs_here()) return;
    const Type type = dst.type;
    const Lanes lanes = step.lanes(extent, bits_of(type), {.repeat_bits = 31});
    if (lanes.empty()) return;
    step.require_type(type);
    const ResultOrder order = with_index ? ResultOrder::value_index : ResultOrder::value;
    const int bits = result_bits(type, order);
    if (!is_real(type))
        return step.leave_undefined(Stream::packed(dst, "dst", bits, 0), Lanes::counted(1, 1));
    if (with_index && type == Type::f16)
        step.require_range("the last index", lanes.total_reach() - 1, 0, UINT16_MAX);

    const bool sums = reduction == Reduction::sum;
    const bool in_sequence = sums && extent.form != Extent::Form::mask;
    const int64_t used = in_sequence ? 0 : scratch_bytes(reduction, with_index, lanes.repeats, lanes.width);
    const Stream source = step.stream(src, kSource, lanes);
    step.writes(dst, "dst", {bits / 8}, bits / 8);
    step.reads(source, lanes);
    if (used > 0) step.writes(scratch, "sharedTmpBuffer", {used});
    if (!step.admit(lanes.repeats)) return;

    Reducer reducer(step, reduction, lanes, source);
    Result overall =
        sums && !in_sequence ? sum_as_tree(reducer, 0, lanes.repeats) : reducer.of_repeat(0, !sums);
    for (int64_t repeat = 1; repeat < lanes.repeats && (in_sequence || !sums); ++repeat) {
        Result next = reducer.of_repeat(repeat, with_index);
        next.index += repeat * lanes.width;
        overall = reducer.combine(overall, next);
    }
    step.leave_scratch(scratch.ref.address, used);
    store(step.core.shadow, dst.ref.address, type, order, overall);
    auto& held = step.core.state<Accumulators>();
    (sums ? held.sum : held.extreme) = {overall, type, step.site, sums ? in_sequence : is_dense(src, lanes)};
    if (!sums) held.has_index = false;
}

Accumulator read_accumulator(const Call& call, Accumulated wanted, Type type) {
    Step step(call, Pipe::S, "getacc");
    const auto& accumulators = step.core.state<Accumulators>();
    const Held& held = wanted == Accumulated::sum ? accumulators.sum : accumulators.extreme;
    require_computed_values(step.core, step.site);
    if (held.result.origin) step.fault("vector.undefined-result", provenance_of(held.result.origin).site);
    if (!held.is_promised || (wanted == Accumulated::extreme_and_index && !accumulators.has_index))
        step.fault("reference.result-register", held.site);
    if (JsonObject* facts = held.site && are_different_floats(type, held.type)
                                ? step.fault("reference.result-type", held.site)
                                : nullptr)
        facts->with("type", name_of(type)).with("held", name_of(held.type));
    alignas(uint32_t) uint8_t bits[sizeof(uint32_t)] = {};
    store_reals(held.type, bits, &held.result.value, 1);
    return {read_as<uint32_t>(bits), static_cast<uint32_t>(held.result.index)};
}

}  // namespace tilewright
