// Sort32 and MrgSort. A record is 4 B of score and 4 B of index; higher scores come first.
#include <array>

#include "dispatch/scalar.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/overlap.h"
#include "instructions/vector/vector_step.h"

namespace tilewright {
namespace {

constexpr int64_t kRecordBytes = 8;
constexpr int64_t kIndexBytes = 4;
constexpr int64_t kSorted = 32;

// Integers in the order of the scores, which also gives NaN a place: beyond the infinity of its sign.
int32_t key_of(Type type, const uint8_t* score) {
    const uint32_t bits =
        bits_of(type) == 32 ? read_as<uint32_t>(score) : uint32_t{read_as<uint16_t>(score)} << 16;
    const auto size = static_cast<int32_t>(bits & INT32_MAX);
    return bits >> 31 ? -size : size;
}

void sort_repeat(VectorStep& step, Type type, uint8_t* dst, const uint8_t* scores, const uint8_t* indices) {
    const int64_t size = bits_of(type) / 8;
    int32_t keys[kSorted];
    for (int i = 0; i < kSorted; ++i) keys[i] = key_of(type, scores + i * size);
    uint8_t records[kSorted][kRecordBytes] = {};
    Origin index_origins[kSorted];
    Shadow& shadow = step.core.shadow;
    for (int i = 0; i < kSorted; ++i) {
        int rank = 0;
        for (int other = 0; other < kSorted; ++other)
            rank += (keys[other] > keys[i]) | ((keys[other] == keys[i]) & (other < i));
        std::memcpy(records[rank], scores + i * size, size);
        std::memcpy(records[rank] + kIndexBytes, indices + i * kIndexBytes, kIndexBytes);
        index_origins[rank] =
            step.inputs_defined() ? 0 : shadow.origin(indices + i * kIndexBytes, kIndexBytes);
    }
    if (!step.inputs_defined()) {
        // One undefined score makes every place undefined.
        const Origin origin = shadow.origin(scores, kSorted * size);
        shadow.set(dst, sizeof records, origin);
        for (int i = 0; i < kSorted && !origin; ++i) {
            shadow.set(dst + i * kRecordBytes + kIndexBytes, kIndexBytes, index_origins[i]);
        }
    }
    std::memcpy(dst, records, sizeof records);
}

void recommend_alignment(Step& step, const Stream& stream) {
    const int64_t offset = stream.at(0, 0) - step.core.memory.begin(Space::UB);
    if (auto* facts = offset % stream.repeat_step ? step.fault("reference.alignment") : nullptr)
        facts->with("role", stream.role).with("offset", offset).with("alignment", stream.repeat_step);
}

// Only then does the chip merge more than once.
bool can_repeat(const Merge& merge) {
    for (int queue = 1; queue < kMergeQueues; ++queue) {
        const int64_t distance = merge.queues[queue].ref.address - merge.queues[queue - 1].ref.address;
        if (merge.lengths[queue] != merge.lengths[0] || distance != merge.lengths[0] * kRecordBytes)
            return false;
    }
    return merge.valid_bits == 15 && !merge.stops_when_one_ends;
}

using Counts = std::array<int64_t, kMergeQueues>;

struct MergeRegister {
    Counts taken = {};
    bool depends_on_scores = false;
};

// Calls take(record) in the merged order; of equal scores, the earlier queue's is first.
template <typename Take>
Counts walk(const Merge& merge, const Counts& lengths, int64_t offset, Take&& take) {
    Counts taken = {};
    const auto head = [&](int queue) {
        return merge.queues[queue].ref.address + offset + taken[queue] * kRecordBytes;
    };
    const auto key = [&](int queue) -> int64_t {
        return taken[queue] < lengths[queue] ? key_of(merge.queues[0].type, head(queue)) : INT64_MIN;
    };
    Counts keys = {key(0), key(1), key(2), key(3)};
    while (true) {
        const auto best = static_cast<int>(std::max_element(keys.begin(), keys.end()) - keys.begin());
        if (keys[best] == INT64_MIN) return taken;
        take(head(best));
        if (++taken[best] == lengths[best] && merge.stops_when_one_ends) return taken;
        keys[best] = key(best);
    }
}

int64_t total(const Counts& counts) { return counts[0] + counts[1] + counts[2] + counts[3]; }

// Of the scores that had a say in the order: those taken, and the next of each queue.
Origin origin_of_order(const Shadow& shadow, const Merge& merge, const Counts& lengths, const Counts& taken,
                       int64_t offset) {
    Origin found = 0;
    for (int queue = 0; queue < kMergeQueues; ++queue) {
        const Operand& records = merge.queues[queue];
        for (int64_t i = 0; i < std::min(taken[queue] + 1, lengths[queue]); ++i) {
            found = worse(
                found, shadow.origin(records.ref.address + offset + i * kRecordBytes, records.element_bytes));
        }
    }
    return found;
}

}  // namespace

void sort32(const Call& call, int64_t repeats, const Operand& dst, const Operand& scores,
            const Operand& indices) {
    VectorStep step(call, "bitsort");
    if (!step.runs_here()) return;
    const Lanes lanes = Lanes::leading(kSorted, kSorted, step.narrowed("repeatTime", repeats, 8));
    if (lanes.empty()) return;
    step.require_type(scores.type);
    const Stream result = Stream::packed(dst, "dst", kRecordBytes * 8, kSorted * kRecordBytes);
    if (!is_real(scores.type)) return step.leave_undefined(result, lanes);
    const Stream first = Stream::packed(scores, "src0", bits_of(scores.type), kSorted * scores.element_bytes);
    const Stream second = Stream::packed(indices, "src1", kIndexBytes * 8, kSorted * kIndexBytes);
    step.writes(result, lanes);
    step.reads(first, lanes);
    step.reads(second, lanes);
    if (!step.admit(lanes.repeats)) return;
    // The pages of Sort and of the C API ask for no more than 32 B.
    if (std::string_view(call.name) == "Sort32") {
        for (const Stream* stream : {&result, &first, &second}) recommend_alignment(step, *stream);
    }
    for (const Stream* source : {&first, &second})
        check_overlap(step, result, lanes, *source, lanes, OverlapRule::usual);
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        sort_repeat(step, scores.type, result.at(repeat, 0), first.at(repeat, 0), second.at(repeat, 0));
    }
}

void merge_sorted(const Call& call, const Operand& dst, const Merge& merge) {
    static constexpr const char* kRoles[] = {"src1", "src2", "src3", "src4"};
    VectorStep step(call, "mrgsort");
    if (!step.runs_here()) return;
    int64_t repeats = step.narrowed("repeatTimes", merge.repeats, 8);
    const int64_t valid = merge.valid_bits;
    if (repeats == 0) return;
    step.require(valid == 3 || valid == 7 || valid == 15, "validBit", valid, "3, 7 or 15");
    step.require_type(dst.type);
    if (!recommend(call, repeats == 1 || can_repeat(merge), "repeatTimes", repeats,
                   "1, unless four queues of one length follow each other and none is to stop the merge"))
        repeats = 1;

    Counts lengths = {};
    bool known = is_real(dst.type);
    for (int queue = 0; queue < kMergeQueues; ++queue) {
        if (!(valid >> queue & 1) || merge.lengths[queue] == 0) continue;
        step.require_range("elementLengths", merge.lengths[queue], 0, 4095);
        lengths[queue] = merge.lengths[queue];
        known = known && step.can_peek(merge.queues[queue].ref.address, lengths[queue] * kRecordBytes);
    }
    MergeRegister& latest = step.core.state<MergeRegister>();
    latest.depends_on_scores = merge.stops_when_one_ends;
    Counts& taken = latest.taken;
    taken = known && merge.stops_when_one_ends ? walk(merge, lengths, 0, [](const uint8_t*) {}) : lengths;
    const int64_t step_bytes = total(lengths) * kRecordBytes, bytes = total(taken) * kRecordBytes;
    step.writes(dst, "dst", {bytes * repeats});
    for (int queue = 0; queue < kMergeQueues; ++queue) {
        if (lengths[queue] == 0) continue;
        step.reads(merge.queues[queue], kRoles[queue],
                   {lengths[queue] * kRecordBytes, {}, {repeats, step_bytes}}, kRecordBytes);
    }
    if (bytes == 0 || !step.admit(ceil_div(bytes * repeats, kRepeatBytes))) return;
    if (!known) return step.leave_scratch(dst.ref.address, bytes * repeats);
    for (const char* role : kRoles) check_disjoint(step, role);

    Shadow& shadow = step.core.shadow;
    for (int64_t offset = 0; offset < repeats * step_bytes; offset += step_bytes) {
        const Origin order_origin =
            step.inputs_defined() ? 0 : origin_of_order(shadow, merge, lengths, taken, offset);
        uint8_t* to = dst.ref.address + offset;
        const uint8_t* end = to + bytes;
        walk(merge, lengths, offset, [&](const uint8_t* record) {
            if (to == end) return;  // the result has overwritten a queue
            if (!step.inputs_defined()) shadow.copy(to, record, kRecordBytes);
            std::memmove(to, record, kRecordBytes);
            to += kRecordBytes;
        });
        if (order_origin) shadow.set(dst.ref.address + offset, bytes, order_origin);
    }
}

uint16_t merged_from(int queue) {
    Core& core = current_core();
    const MergeRegister& latest = core.state<MergeRegister>();
    if (latest.depends_on_scores) require_computed_values(core, core.last_site);
    return latest.taken[queue];
}

}  // namespace tilewright
