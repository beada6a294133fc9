// Duplicate, CreateVecIndex, Brcb and Copy.
#include "instructions/vector/formats.h"
#include "instructions/vector/lanewise.h"

namespace tilewright {
namespace {

void fill(uint8_t* to, int bits, uint64_t value, int64_t count) {
    if (bits == 4) return fill(to, 8, (value & 15) * 0x11, ceil_div(count, 2));
    with_width(bits,
               [&]<typename T>(T) { std::fill_n(reinterpret_cast<T*>(to), count, static_cast<T>(value)); });
}

class Constant final : public Lanewise {
public:
    explicit Constant(const Scalar& value) : value_(value) {}

private:
    void compute(const Batch& batch) override { fill(batch.dst, dst_->bits, value_.bits, batch.count); }

    Scalar value_;
};

class Counting final : public Lanewise {
public:
    explicit Counting(const Scalar& first) : first_(first) {}

private:
    void compute(const Batch& batch) override {
        if (is_real(first_.type)) {
            Chunk<float> values;
            const float first = real_of(first_);
            const auto lane = static_cast<int32_t>(batch.first_lane);
            for (int32_t i = 0; i < batch.count; ++i) values[i] = first + static_cast<float>(lane + i);
            return store_reals(first_.type, batch.dst, values, batch.count);
        }
        Chunk<int64_t> values;
        for (int64_t i = 0; i < batch.count; ++i)
            values[i] = static_cast<int64_t>(first_.bits + batch.first_lane + i);
        store_integers(first_.type, batch.dst, values, batch.count);
    }

    Scalar first_;
};

}  // namespace

void duplicate(const Call& call, const Extent& extent, const Strided& dst, Scalar value) {
    VectorStep step(call, "dup");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, bits_of(value.type));
    if (lanes.empty()) return;
    step.require_type(value.type);
    Constant(value).run(step, lanes, step.stream(dst, kUnaryDst, lanes), {});
}

void create_index(const Call& call, const Extent& extent, const Strided& dst, Scalar first) {
    VectorStep step(call, "adds");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, bits_of(first.type));
    if (lanes.empty()) return;
    step.require_type(first.type);
    const Stream result = step.stream(dst, kUnaryDst, lanes);
    if (!is_real(first.type) && !is_integer(first.type)) return step.leave_undefined(result, lanes);
    Counting(first).run(step, lanes, result, {});
}

void broadcast_blocks(const Call& call, int64_t repeats, const Strided& dst, const Operand& src) {
    VectorStep step(call, "brcb");
    if (!step.runs_here()) return;
    const int bits = std::max(bits_of(src.type), 8);
    const int64_t element_bytes = bits / 8, block_lanes = kBlockBits / bits;
    repeats = step.narrowed("repeatTime", repeats, 8);
    if (repeats == 0) return;
    step.require_type(src.type);
    const Lanes elements = Lanes::leading(kRepeatBlocks, kRepeatBlocks, repeats);
    const Lanes lanes = Lanes::counted(repeats * kRepeatBytes / element_bytes, kRepeatBytes / element_bytes);
    const Stream source = Stream::packed(src, "src", bits, kRepeatBlocks * element_bytes);
    const Stream result = step.stream(dst, {"dst", "dstBlkStride", 16, "dstRepStride", 16}, lanes);
    step.writes(result, lanes);
    step.reads(source, elements);
    if (!step.admit(repeats)) return;
    check_overlap(step, result, lanes, source, elements, OverlapRule::disjoint);

    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        uint64_t values[kRepeatBlocks] = {};
        Origin origins[kRepeatBlocks] = {};
        for (int64_t block = 0; block < kRepeatBlocks; ++block) {
            const uint8_t* element = source.at(repeat, block);
            with_width(bits, [&]<typename T>(T) { values[block] = read_as<T>(element); });
            if (!step.inputs_defined()) origins[block] = step.core.shadow.origin(element, element_bytes);
        }
        for (int64_t block = 0; block < kRepeatBlocks; ++block) {
            uint8_t* to = result.at(repeat, block * block_lanes);
            fill(to, bits, values[block], block_lanes);
            if (!step.inputs_defined()) step.core.shadow.set(to, kBlockBytes, origins[block]);
        }
    }
}

void masked_copy(const Call& call, const Extent& extent, const Strided& dst, const Strided& src) {
    VectorStep step(call, "copy");
    if (!step.runs_here()) return;
    const int bits = bits_of(src.operand.type);
    const Lanes lanes = step.lanes(extent, bits, {.counts_each_repeat = true});
    if (lanes.empty()) return;
    step.require_type(src.operand.type, "copy.masked");
    const Stream result = step.stream(dst, {"dst", "dstStride", 16, "dstRepeatSize", 12}, lanes);
    const Stream source = step.stream(src, {"src", "srcStride", 16, "srcRepeatSize", 12}, lanes);
    step.writes(result, lanes);
    step.reads(source, lanes);
    if (!step.admit(lanes.repeats * ceil_div(lanes.width, lanes_per_repeat(bits)))) return;
    check_overlap(step, result, lanes, source, lanes, OverlapRule::usual);

    const int64_t granule = std::min(result.block_lanes, source.block_lanes);
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        lanes.for_each_piece(repeat, granule, [&](int64_t first, int64_t count) {
            uint8_t* to = result.at(repeat, first);
            const uint8_t* from = source.at(repeat, first);
            if (!step.inputs_defined()) step.core.shadow.copy(to, from, source.bytes(first, count));
            std::memmove(to, from, source.bytes(first, count));
        });
    }
}

}  // namespace tilewright
