// Gather, Gatherb and GatherMask. What they touch depends on their data, so they look before they declare.
#include <climits>

#include "dispatch/scalar.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/overlap.h"
#include "instructions/vector/vector_step.h"
#include "link/settings.h"

namespace tilewright {
namespace {

constexpr int kByteOffsetBits = 32;
constexpr uint32_t kNoOffset = UINT32_MAX;

// Copies one item of `bytes` to each lane of `dst`, from the byte offset in the same lane of `offsets`.
class Gathering {
public:
    Gathering(VectorStep& step, const Lanes& lanes, const Operand& src, const Operand& offsets, int64_t base,
              int64_t bytes)
        : step_(step),
          lanes_(lanes),
          src_(src),
          base_(base),
          bytes_(bytes),
          offsets_(Stream::packed(offsets, "srcOffset", kByteOffsetBits, lanes.width * kByteOffsetBits / 8)) {
    }

    void run(const Stream& dst) {
        step_.writes(dst, lanes_);
        const bool known = step_.can_peek(offsets_.at(0, 0), offsets_.bytes(0, lanes_.total_reach()));
        if (known) {
            read_offsets();
            declare_source();
        } else {
            step_.reads(src_, "src", {bytes_});
        }
        step_.reads(offsets_, lanes_);
        if (!step_.admit(lanes_.repeats) || !known) return;
        check_disjoint(step_, "src");
        check_overlap(step_, dst, lanes_, offsets_, lanes_, OverlapRule::condenses);
        if (!step_.inputs_defined()) pass_undefined(dst);
        if (bytes_ == kBlockBytes) return move<kBlockBytes>(dst);
        with_width(static_cast<int>(bytes_) * 8, [&]<typename T>(T) { move<sizeof(T)>(dst); });
    }

private:
    // Calls visit(repeat, first, places, count) for each run of active lanes.
    template <typename Visit>
    void for_each_run(Visit&& visit) {
        for (int64_t repeat = 0; repeat < lanes_.repeats; ++repeat) {
            lanes_.for_each_run(repeat, [&](int64_t first, int64_t count) {
                visit(repeat, first, &places_[repeat * lanes_.width + first], count);
            });
        }
    }

    void read_offsets() {
        const Shadow& shadow = step_.core.shadow;
        places_.assign(lanes_.total_reach(), kNoOffset);
        for_each_run([&](int64_t repeat, int64_t first, uint32_t* places, int64_t count) {
            const auto* entries = reinterpret_cast<const uint32_t*>(offsets_.at(repeat, first));
            const auto base = static_cast<uint32_t>(base_);
            for (int64_t i = 0; i < count; ++i) places[i] = std::min(base + entries[i], kNoOffset - 1);
            if (!shadow.origin(offsets_.at(repeat, first), count * sizeof *entries)) return;
            for (int64_t i = 0; i < count; ++i) {
                const Origin origin = shadow.origin(offsets_.at(repeat, first + i), sizeof *entries);
                if (origin) places[i] = kNoOffset;
                undefined_ = worse(undefined_, origin);
            }
        });
        if (undefined_) step_.fault("gather.undefined-offset", provenance_of(undefined_).site);
    }

    // As runs of the blocks that are touched.
    void declare_source() {
        uint32_t first = kNoOffset, last = 0, any_bits = 0;
        for (const uint32_t place : places_) {
            const uint32_t real = place == kNoOffset ? 0 : place;
            first = std::min(first, place);
            last = std::max(last, real);
            any_bits |= real;
        }
        if (first == kNoOffset) return;
        if (any_bits & (bytes_ - 1)) report_misaligned();
        const int64_t low = first, high = last + bytes_;
        if (high > settings().ub_bytes) return step_.reads(src_, "src", {.bytes = bytes_, .offset = last});
        std::string touched(high / kBlockBytes + 2, false);
        for (char* marks = touched.data(); const uint32_t place : places_) {
            if (place != kNoOffset) marks[place / kBlockBytes] = true;
        }
        for (size_t run = 0; (run = touched.find(true, run)) != touched.npos;) {
            const int64_t begin = std::max<int64_t>(run * kBlockBytes, low);
            run = touched.find(false, run);
            const int64_t end = run > last / kBlockBytes ? high : run * kBlockBytes;
            step_.reads(src_, "src", {.bytes = end - begin, .offset = begin});
        }
    }

    void report_misaligned() {
        const auto is_misaligned = [&](uint32_t place) { return place != kNoOffset && place % bytes_ != 0; };
        if (auto* facts = step_.fault("gather.misaligned")) {
            facts->with("offset", *std::find_if(places_.begin(), places_.end(), is_misaligned))
                .with("bytes", bytes_);
        }
    }

    void pass_undefined(const Stream& dst) {
        lanes_.for_each_lane([&](int64_t repeat, int64_t lane) {
            const int64_t place = places_[repeat * lanes_.width + lane];
            if (place == kNoOffset) return step_.core.shadow.set(dst.at(repeat, lane), bytes_, undefined_);
            step_.core.shadow.copy(dst.at(repeat, lane), src_.ref.address + place, bytes_);
        });
    }

    template <int64_t kBytes>
    void move(const Stream& dst) {
        for_each_run([&](int64_t repeat, int64_t first, const uint32_t* places, int64_t count) {
            const uint8_t* from = src_.ref.address;
            uint8_t* to = dst.at(repeat, first);
            const int64_t step = dst.is_packed() ? kBytes : dst.block_step;
            for (int64_t i = 0; i < count; ++i) {
                if (places[i] != kNoOffset) std::memmove(to + i * step, from + places[i], kBytes);
            }
        });
    }

    VectorStep& step_;
    const Lanes& lanes_;
    const Operand& src_;
    const int64_t base_;
    const int64_t bytes_;
    const Stream offsets_;
    std::vector<uint32_t> places_;
    Origin undefined_ = 0;
};

// The built-in patterns 1 to 7, for eight lanes.
constexpr uint8_t kPatterns[] = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};

// Which lanes GatherMask keeps: by the bits of a tensor, or by a built-in pattern.
struct KeptLanes {
    // Calls visit(repeat, lane).
    template <typename Visit>
    void for_each_kept(Visit&& visit) const {
        for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
            for (int64_t first = 0; first < lanes.width; first += 8) {
                unsigned bits = (tensor ? *tensor->at(repeat, first) : pattern) & active_from(first);
                for (; bits != 0; bits &= bits - 1) visit(repeat, first + __builtin_ctz(bits));
            }
        }
    }

    Origin origin(const Shadow& shadow) const {
        for (int64_t repeat = 0; tensor && repeat < lanes.repeats; ++repeat) {
            if (!shadow.origin(tensor->at(repeat, 0), tensor->bytes(0, lanes.width))) continue;
            for (int64_t first = 0; first < lanes.width; first += 8) {
                const uint8_t* byte = tensor->at(repeat, first);
                if (shadow.undefined_bits(byte) & active_from(first)) return shadow.origin(byte, 1);
            }
        }
        return 0;
    }

    unsigned active_from(int64_t first) const {
        return (1u << std::min<int64_t>(lanes.width - first, 8)) - 1;
    }

    const Lanes& lanes;
    const Stream* tensor;
    uint8_t pattern;
};

}  // namespace

void gather(const Call& call, const Extent& extent, const Strided& dst, const Operand& src,
            const Operand& offsets, int64_t base) {
    VectorStep step(call, "gather");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, bits_of(src.type));
    if (lanes.empty()) return;
    step.require_type(src.type);
    const Stream result = step.stream(dst, {"dst", "dstBlkStride", 16, "dstRepStride", 16}, lanes);
    if (src.type == Type::i4 || src.type == Type::opaque) return step.leave_undefined(result, lanes);
    Gathering(step, lanes, src, offsets, base, src.element_bytes).run(result);
}

void gather_blocks(const Call& call, int64_t repeats, const Strided& dst, const Operand& src,
                   const Operand& offsets) {
    VectorStep step(call, "gatherb");
    if (!step.runs_here()) return;
    const Lanes blocks =
        Lanes::leading(kRepeatBlocks, kRepeatBlocks, step.narrowed("repeatTime", repeats, 8));
    if (blocks.empty()) return;
    step.require_type(src.type);
    const int64_t block_stride = std::max<int64_t>(step.narrowed("dstBlkStride", dst.block_stride, 8), 1);
    const int64_t repeat_stride = step.narrowed("dstRepStride", dst.repeat_stride, 16);
    Gathering(step, blocks, src, offsets, 0, kBlockBytes)
        .run({dst.operand, "dst", kBlockBits, 1, block_stride * kBlockBytes, repeat_stride * kBlockBytes});
}

uint64_t gather_mask(const Call& call, const Compaction& compaction, const Operand& dst, const Strided& src) {
    VectorStep step(call, "gathermask");
    if (!step.runs_here()) return 0;
    reset_mask_after(step);
    const int bits = std::max(bits_of(dst.type), 8);
    const int64_t width = compaction.counts ? compaction.count : lanes_per_repeat(bits), size = bits / 8;
    const Strided* tensor = compaction.pattern_tensor;
    if (!step.require_range("mask", width, 0, INT_MAX)) return 0;
    if (!tensor && !step.require_range("src1Pattern", compaction.pattern, 1, 7)) return 0;
    const Lanes lanes = Lanes::leading(width, width, step.narrowed("repeatTimes", compaction.repeats, 16));
    if (lanes.empty()) return 0;
    step.require_type(dst.type);
    if (tensor) {
        step.recommend_type("src1Pattern", tensor->operand.type, TypeSet{bits == 16 ? Type::u16 : Type::u32});
        require_computed_values(step.core, step.site);  // for the count that it returns
    }

    const Stream source = step.stream(src, {"src0", "src0BlockStride", 8, "src0RepeatStride", 16}, lanes);
    const int64_t pattern_stride = tensor ? step.narrowed("src1RepeatStride", tensor->repeat_stride, 8) : 0;
    const Stream pattern =
        Stream::packed(tensor ? tensor->operand : dst, "src1Pattern", 1, pattern_stride * kBlockBytes);
    const KeptLanes kept_lanes{lanes, tensor ? &pattern : nullptr, kPatterns[compaction.pattern]};
    const bool known =
        width <= settings().ub_bytes &&
        (!tensor || step.can_peek(pattern.at(0, 0), pattern.offset(lanes.repeats - 1, width - 1) + 1));
    int64_t kept = 0;
    if (known) kept_lanes.for_each_kept([&](int64_t, int64_t) { ++kept; });
    step.writes(dst, "dst", {kept * size});
    step.reads(source, lanes);
    if (tensor) step.reads(pattern, lanes);
    if (!step.admit(lanes.repeats * ceil_div(width, lanes_per_repeat(bits))) || !known) return kept;
    // A result that starts no later than its source can never catch up with it.
    if (dst.ref.address > src.operand.ref.address) check_disjoint(step, "src0");

    Shadow& shadow = step.core.shadow;
    const Origin pattern_origin = step.inputs_defined() ? 0 : kept_lanes.origin(shadow);
    uint8_t* to = dst.ref.address;
    const uint8_t* end = to + kept * size;
    with_width(bits, [&]<typename T>(T) {
        kept_lanes.for_each_kept([&](int64_t repeat, int64_t lane) {
            if (to == end) return;  // the result has overwritten the pattern
            if (!step.inputs_defined()) shadow.copy(to, source.at(repeat, lane), size);
            std::memmove(to, source.at(repeat, lane), sizeof(T));
            to += sizeof(T);
        });
    });
    if (pattern_origin) step.fault("gather.undefined-pattern", provenance_of(pattern_origin).site);
    return kept;
}

}  // namespace tilewright
