// The mask register. It outlives each call, so what one leaves there can surprise the next.
#include <climits>

#include "instructions/vector/vector_step.h"

namespace tilewright {
namespace {

constexpr uint64_t kAllLanes = ~uint64_t{0};
constexpr int kWordLanes = 64;

struct MaskBits {
    uint64_t low = kAllLanes;
    uint64_t high = kAllLanes;
    bool operator==(const MaskBits&) const = default;
};

// What the value was written to be, where its writer shows that.
enum class Intent : uint8_t { unknown, lanes, count };

struct MaskRegister {
    void finish(Core& core) const {
        if (bits != MaskBits{}) core.left_modes.mask = bits_site;
        if (!counts || core.status != Core::Status::finished) return;
        core.fault("mask.counter-at-end", mode_site);
        core.left_modes.counter = mode_site;
    }

    MaskBits bits;
    bool counts = false;
    Intent intent = Intent::lanes;
    SiteId bits_site = 0;
    SiteId mode_site = 0;
    MaskBits chosen;  // by the last setter, as opposed to a call that sets the mask on its way
};

MaskBits leading_bits(uint64_t lanes) {
    const auto word = [](uint64_t count) {
        return count >= kWordLanes ? kAllLanes : (uint64_t{1} << count) - 1;
    };
    return {word(lanes), lanes > kWordLanes ? word(lanes - kWordLanes) : 0};
}

void check_leading(Step& step, int64_t lanes, int64_t width) {
    if (lanes <= width) {
        if (lanes < 0) step.require_range("mask", lanes, 0, width);
    } else if (auto* facts = step.fault("mask.clamped")) {
        facts->with("mask", lanes).with("width", width);
    }
}

// Callers with wide elements may pass an array of one word.
MaskBits bits_in(const LaneMask& mask, int64_t width) {
    return mask.bits ? MaskBits{mask.bits[0], width > kWordLanes ? mask.bits[1] : 0}
                     : leading_bits(mask.leading);
}

Lanes lanes_of(const MaskBits& bits, int64_t width, int64_t repeats) {
    Lanes lanes(width, repeats);
    const MaskBits usable = leading_bits(width);
    const uint64_t words[] = {bits.low & usable.low, bits.high & usable.high};
    for (int index = 0; index < 2; ++index) {
        for (uint64_t word = words[index]; word != 0;) {
            const int first = __builtin_ctzll(word);
            const uint64_t carried = word + (word & -word);
            const int end = carried == 0 ? kWordLanes : __builtin_ctzll(carried);
            lanes.activate(index * kWordLanes + first, end - first);
            word &= carried;
        }
    }
    return lanes;
}

void set_by_call(Step& step, MaskRegister& mask, const Extent& extent, int64_t width, LaneRules rules) {
    mask.bits = bits_in(extent.mask, width);
    mask.bits_site = step.site;
    mask.intent = mask.counts ? Intent::count : Intent::lanes;
    if (!mask.counts) return check_leading(step, extent.mask.leading, width);
    if (!extent.mask.bits) mask.bits = {static_cast<uint64_t>(extent.mask.leading), 0};
    const bool meant_as_lanes = mask.bits.low > INT_MAX || (!rules.counts_each_repeat && extent.repeats > 1 &&
                                                            mask.bits.low <= static_cast<uint64_t>(width));
    if (!meant_as_lanes) return;
    if (auto* facts = step.fault("mask.counter-left-on", mask.mode_site)) facts->with("count", mask.bits.low);
}

void check_inherited(Step& step, MaskRegister& mask, const Extent& extent, int64_t width) {
    const bool replaced = mask.bits != mask.chosen;
    const bool expected = extent.mask.bits || extent.mask.leading > 0;
    if (replaced && !(expected && bits_in(extent.mask, width).low == mask.bits.low)) {
        step.fault("mask.left-over", mask.bits_site);
    }
    const Intent use = mask.counts ? Intent::count : Intent::lanes;
    // 0 and 1 mean the same in both modes.
    const bool ambiguous = mask.bits.low > 1 || mask.bits.high != 0;
    if (mask.intent != Intent::unknown && mask.intent != use && ambiguous) {
        step.fault(mask.counts ? "mask.lanes-as-count" : "mask.count-as-lanes", mask.bits_site);
    } else if (mask.counts) {
        mask.intent = Intent::count;
        step.require_range("mask", static_cast<int64_t>(mask.bits.low), 0, INT_MAX);
    }
}

void check_earlier_launch(Step& step, const Extent& extent) {
    LeftModes& left = step.core.left_modes;
    const bool sets_mask = extent.form == Extent::Form::mask;
    // One repeat of leading lanes is the same in both modes.
    const bool mode_matters = !sets_mask || extent.mask.bits || extent.repeats > 1;
    if (left.counter && mode_matters) {
        step.fault("mask.counter-inherited", left.counter);
    } else if (left.mask && !sets_mask) {
        step.fault("mask.inherited", left.mask);
    }
    if (sets_mask) left.mask = 0;
}

void choose(Step& step, const MaskBits& bits, Intent intent) {
    step.core.left_modes.mask = 0;
    auto& mask = step.core.state<MaskRegister>();
    mask.bits = mask.chosen = bits;
    mask.intent = intent;
    mask.bits_site = step.site;
}

}  // namespace

void reset_mask_after(Step& step) {
    step.core.left_modes.counter = step.core.left_modes.mask = 0;
    auto& mask = step.core.state<MaskRegister>();
    if (mask.bits == MaskBits{} && !mask.counts) return;
    mask.bits = {};
    mask.counts = false;
    mask.intent = Intent::lanes;
    mask.bits_site = step.site;
}

Lanes VectorStep::lanes(const Extent& extent, int bits, LaneRules rules) {
    const int64_t width = lanes_per_repeat(bits);
    if (extent.form == Extent::Form::count) {
        strides_apply_ = false;
        reset_mask_after(*this);
        const int64_t count = extent.mask.leading;
        return Lanes::counted(require_range("count", count, 0, INT_MAX) ? count : 0, width);
    }
    check_earlier_launch(*this, extent);
    auto& mask = core.state<MaskRegister>();
    if (extent.form == Extent::Form::mask) {
        set_by_call(*this, mask, extent, width, rules);
    } else {
        check_inherited(*this, mask, extent, width);
    }
    const int64_t count = mask.bits.low > INT_MAX ? 0 : static_cast<int64_t>(mask.bits.low);
    if (mask.counts && !rules.counts_each_repeat) return Lanes::counted(count, width);
    const int64_t repeats = narrowed("repeatTime", extent.repeats, rules.repeat_bits);
    return mask.counts ? Lanes::leading(count, count, repeats) : lanes_of(mask.bits, width, repeats);
}

void set_counter_mode(const Call& call, bool counts) {
    Step step(call, Pipe::S, "setmask");
    auto& mask = step.core.state<MaskRegister>();
    step.core.left_modes.counter = 0;
    mask.counts = counts;
    mask.mode_site = step.site;
}

bool is_in_counter_mode() { return current_core().state<MaskRegister>().counts; }

void set_mask_bits(const Call& call, uint64_t high, uint64_t low) {
    Step step(call, Pipe::S, "setmask");
    choose(step, {low, high}, low == kAllLanes ? Intent::lanes : Intent::unknown);
}

void set_mask_lanes(const Call& call, int64_t lanes, Type type) {
    Step step(call, Pipe::S, "setmask");
    check_leading(step, lanes, lanes_per_repeat(bits_of(type)));
    choose(step, leading_bits(lanes), Intent::lanes);
}

void set_mask_count(const Call& call, int64_t count) {
    Step step(call, Pipe::S, "setmask");
    choose(step, {static_cast<uint64_t>(count), 0}, Intent::count);
}

}  // namespace tilewright
