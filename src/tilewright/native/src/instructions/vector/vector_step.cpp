#include "instructions/vector/vector_step.h"

#include "link/settings.h"

namespace tilewright {

constexpr int kRawStrideBits = 16;

Stream VectorStep::stream(const Strided& strided, const Port& port, const Lanes& lanes) {
    const int bits = bits_of(strided.operand.type);
    if (!strides_apply_) return Stream::packed(strided.operand, port.role, bits, lanes.width * bits / 8);
    // A stride that is never taken may hold anything.
    const int64_t block_lanes = kBlockBits / bits;
    const int64_t block_stride =
        lanes.reach(0) > block_lanes ? narrowed(port.block_name, strided.block_stride, port.block_bits) : 1;
    const int repeat_bits = strided.is_raw ? kRawStrideBits : port.repeat_bits;
    const int64_t repeat_stride =
        lanes.repeats > 1 ? narrowed(port.repeat_name, strided.repeat_stride, repeat_bits) : kRepeatBlocks;
    if (block_stride == 1)
        return Stream::packed(strided.operand, port.role, bits, repeat_stride * kBlockBytes);
    return {strided.operand,
            port.role,
            bits,
            block_lanes,
            block_stride * kBlockBytes,
            repeat_stride * kBlockBytes};
}

void VectorStep::reads(const Stream& stream, const Lanes& lanes, int64_t alignment) {
    stream.for_each_footprint(
        lanes, [&](const Footprint& footprint) { reads(stream.operand, stream.role, footprint, alignment); });
}

void VectorStep::writes(const Stream& stream, const Lanes& lanes, int64_t alignment) {
    if (!stream.is_packed() && stream.block_step == 0) {
        const bool one_block =
            lanes.begin()->first / stream.block_lanes == (lanes.reach() - 1) / stream.block_lanes;
        require(one_block, "dstBlkStride", 0, "at least 1, or the blocks of a repeat overwrite each other");
    }
    stream.for_each_footprint(lanes, [&](const Footprint& footprint) {
        writes(stream.operand, stream.role, footprint, alignment);
    });
}

bool VectorStep::admit(int64_t repeats) {
    for (const Access& access : accesses) {
        if (access.ref.space != Space::UB) return require_space({access.ref}, access.role, Space::UB);
    }
    work = {static_cast<uint32_t>(repeats)};
    return Step::admit();
}

void VectorStep::leave_undefined(const Stream& dst, const Lanes& lanes) {
    writes(dst, lanes);
    if (!admit(lanes.repeats)) return;
    const Origin origin = origin_of(Cause::scratch, site);
    lanes.for_each_lane([&](int64_t repeat, int64_t lane) {
        core.shadow.set(dst.at(repeat, lane), dst.bytes(lane, 1), origin);
    });
}

void VectorStep::leave_scratch(uint8_t* address, int64_t bytes) {
    if (bytes <= 0) return;
    poison(address, bytes);
    core.shadow.set(address, bytes, origin_of(Cause::scratch, site));
}

bool VectorStep::can_peek(const uint8_t* address, int64_t bytes) const {
    return !settings().timing_only && locate(address).space == Space::UB &&
           locate(address + bytes - 1).space == Space::UB;
}

}  // namespace tilewright
