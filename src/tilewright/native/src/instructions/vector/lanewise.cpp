#include "instructions/vector/lanewise.h"

#include "instructions/vector/formats.h"

namespace tilewright {
namespace {

// The usual cases for `count` contiguous lanes, which need no closer look.
bool same_or_apart(const Stream& dst, const Stream& source, int64_t count) {
    const uint8_t* to = dst.operand.ref.address + dst.start;
    const uint8_t* from = source.operand.ref.address + source.start;
    if (to == from) return dst.bits == source.bits;
    return to < from ? (from - to) * 8 >= count * dst.bits : (to - from) * 8 >= count * source.bits;
}

}  // namespace

bool Lanewise::run(VectorStep& step, const Lanes& lanes, const Stream& dst,
                   std::span<const Stream* const> sources, OverlapRule rule) {
    dst_ = &dst;
    sources_ = sources;
    step.writes(dst, lanes);
    for (const Stream* source : sources) step.reads(*source, lanes);
    if (!step.admit(lanes.repeats)) return false;
    has_undefined_ |= !step.inputs_defined();

    bool contiguous = lanes.unbroken() && dst.contiguous(lanes);
    bool safe = true;
    for (size_t index = 0; index < sources.size(); ++index) {
        const Stream& source = *sources[index];
        contiguous = contiguous && source.contiguous(lanes);
        if (&source == &dst || (contiguous && same_or_apart(dst, source, lanes.total_reach()))) continue;
        safe &= check_overlap(step, dst, lanes, source, lanes, index == 1 ? rule : OverlapRule::usual);
    }
    if (contiguous && safe) {
        run_contiguous(step, lanes);
    } else {
        for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) run_repeat(step, lanes, repeat, safe);
    }
    return true;
}

void Lanewise::run_unary(VectorStep& step, const Lanes& lanes, const Strided& dst, const Strided& src) {
    const Stream source = step.stream(src, kUnarySrc, lanes);
    const Stream* sources[] = {&source};
    run(step, lanes, step.stream(dst, kUnaryDst, lanes), sources);
}

Batch Lanewise::batch_at(const Lanes& lanes, int64_t repeat, int64_t first, int64_t count) const {
    Batch batch{dst_->at(repeat, first), {}, repeat * lanes.width + first, count};
    for (size_t index = 0; index < sources_.size(); ++index)
        batch.sources[index] = sources_[index]->at(repeat, first);
    return batch;
}

void Lanewise::run_contiguous(VectorStep& step, const Lanes& lanes) {
    const int64_t count = lanes.total_reach();
    for (int64_t first = 0; first < count; first += kChunk) {
        const Batch batch = batch_at(lanes, 0, first, std::min(kChunk, count - first));
        if (has_undefined_) pass_undefined(step.core.shadow, batch);
        compute(batch);
    }
}

// As on the chip, a repeat reads all its sources before it writes. Scattered lanes are gathered first.
void Lanewise::run_repeat(VectorStep& step, const Lanes& lanes, int64_t repeat, bool in_place_is_safe) {
    if (has_undefined_) {
        int64_t granule = dst_->block_lanes;
        for (const Stream* source : sources_) granule = std::min(granule, source->block_lanes);
        lanes.for_each_piece(repeat, granule, [&](int64_t first, int64_t count) {
            pass_undefined(step.core.shadow, batch_at(lanes, repeat, first, count));
        });
    }
    Batch batch = batch_at(lanes, repeat, 0, lanes.reach(repeat));
    alignas(64) uint8_t staged[kMaxSources + 1][kRepeatBytes];
    for (size_t index = 0; index < sources_.size(); ++index) {
        batch.sources[index] = sources_[index]->collect(lanes, repeat, staged[index]);
    }
    if (in_place_is_safe && lanes.is_prefix() && dst_->is_packed()) return compute(batch);
    batch.dst = staged[kMaxSources];
    compute(batch);
    dst_->scatter(lanes, repeat, batch.dst);
}

void Lanewise::pass_undefined(Shadow& shadow, const Batch& batch) {
    // Two lanes of 4 bits share a byte, and so a state.
    const int together = std::min(dst_->bits, sources_[0]->bits) < 8 ? 2 : 1;
    const auto source = [&](size_t index) -> Shadow::Source {
        return {batch.sources[index], sources_[index]->bits * together / 8};
    };
    const int64_t bytes = dst_->bits * together / 8;
    const int64_t count = ceil_div(batch.count, together);
    switch (sources_.size()) {
        case 1: return shadow.flow(batch.dst, bytes, {source(0)}, count);
        case 2: return shadow.flow(batch.dst, bytes, {source(0), source(1)}, count);
        default: return shadow.flow(batch.dst, bytes, {source(0), source(1), source(2)}, count);
    }
}

}  // namespace tilewright
