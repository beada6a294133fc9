// Cooperative groups. A group inside a warp is a set of its lanes, whose calls are those of the warp.
#pragma once

#include "ascend950/simt/calls.h"
#include "ascend950/simt/maths.h"

namespace cooperative_groups {

class thread_block {
public:
    static void sync(TILEWRIGHT_SITE) { tilewright::simt::wait_for_block({"sync", site}); }
    static unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned size() { return num_threads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

inline thread_block this_thread_block() { return {}; }

class thread_group {
public:
    // No lanes stand for the whole block.
    thread_group(thread_block = {}) {}
    thread_group(uint32_t lanes, unsigned place, unsigned places)
        : lanes_(lanes), place_(place), places_(places) {}

    void sync(TILEWRIGHT_SITE) const {
        lanes_ ? void(tilewright::simt::ballot({"sync", site}, true)) : thread_block::sync(site);
    }
    unsigned long long num_threads() const { return lanes_ ? __popc(lanes_) : thread_block::num_threads(); }
    unsigned long long size() const { return num_threads(); }
    unsigned long long thread_rank() const {
        const unsigned in_block = thread_block::thread_rank();
        return lanes_ ? __popc(lanes_ & ((1u << in_block % warpSize) - 1)) : in_block;
    }
    unsigned long long meta_group_rank() const { return place_; }
    unsigned long long meta_group_size() const { return places_; }

    // The part of `count` threads that this thread is in.
    thread_group part(const tilewright::Call& call, unsigned count) const {
        if (count > warpSize) tilewright::unsupported(call, "a tile of more than 32 threads");
        if (!tilewright::require(call, __popc(count) == 1, "the size", count, "a power of two")) count = 1;
        const unsigned first = thread_rank() / count * count;
        uint32_t lanes = 0;
        for (unsigned rank = first; rank < first + count && rank < size(); ++rank)
            lanes |= 1u << lane_of(rank);
        return {lanes, first / count, unsigned(size() + count - 1) / count};
    }

protected:
    int lane_of(unsigned rank) const {
        if (!lanes_) return rank % warpSize;
        uint32_t rest = lanes_;
        while (rank--) rest &= rest - 1;
        return __builtin_ctz(rest);
    }

    uint32_t lanes_ = 0;
    unsigned place_ = 0, places_ = 1;
};

class coalesced_group : public thread_group {
public:
    explicit coalesced_group(thread_group lanes) : thread_group(lanes) {}

// Beyond the group, a thread gets its own value.
#define TILEWRIGHT_SHUFFLE(name, rank)                                                                  \
    template <typename T>                                                                               \
    T name(T var, unsigned operand, TILEWRIGHT_SITE) const {                                            \
        namespace simt = tilewright::simt;                                                              \
        const unsigned long long own = thread_rank(), wanted = rank;                                    \
        return simt::from_bits<T>(simt::shuffle({#name, site}, simt::Shuffle::from, simt::bits_in(var), \
                                                lane_of(wanted < size() ? wanted : own), warpSize));    \
    }
    TILEWRIGHT_SHUFFLE(shfl, operand % size())
    TILEWRIGHT_SHUFFLE(shfl_up, own - operand)
    TILEWRIGHT_SHUFFLE(shfl_down, own + operand)
    TILEWRIGHT_SHUFFLE(shfl_xor, own ^ operand)
#undef TILEWRIGHT_SHUFFLE

    unsigned ballot(int predicate, TILEWRIGHT_SITE) const {
        const uint32_t by_lane = tilewright::simt::ballot({"ballot", site}, predicate);
        unsigned by_rank = 0;
        for (unsigned rank = 0; rank < size(); ++rank) by_rank |= (by_lane >> lane_of(rank) & 1) << rank;
        return by_rank;
    }
    int any(int predicate, TILEWRIGHT_SITE) const { return ballot(predicate, site) != 0; }
    int all(int predicate, TILEWRIGHT_SITE) const { return ballot(!predicate, site) == 0; }

    friend coalesced_group binary_partition(const coalesced_group&, bool, tilewright::Site);
};

template <unsigned Size, typename Parent = void>
class thread_block_tile : public coalesced_group {
public:
    explicit thread_block_tile(thread_group lanes) : coalesced_group(lanes) {}
    template <typename Other>
    thread_block_tile(const thread_block_tile<Size, Other>& other) : coalesced_group(other) {}

    static constexpr unsigned long long num_threads() { return Size; }
    static constexpr unsigned long long size() { return Size; }
};

inline coalesced_group coalesced_threads(TILEWRIGHT_SITE) {
    return coalesced_group({tilewright::simt::ballot({"coalesced_threads", site}, true), 0, 1});
}

template <unsigned Size, typename Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent, TILEWRIGHT_SITE) {
    return thread_block_tile<Size, Parent>(thread_group(parent).part({"tiled_partition", site}, Size));
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size, TILEWRIGHT_SITE) {
    return coalesced_group(parent.part({"tiled_partition", site}, size));
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool label, TILEWRIGHT_SITE) {
    const uint32_t labelled = tilewright::simt::ballot({"binary_partition", site}, label);
    return coalesced_group({parent.lanes_ & (label ? labelled : ~labelled), label, 2});
}

}  // namespace cooperative_groups
