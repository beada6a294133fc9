#include "machine/byte_set.h"

#include <algorithm>
#include <bit>

namespace tilewright {

constexpr auto kRelaxed = std::memory_order_relaxed;

void ByteSet::give_place(int64_t chunk) {
    if (places_[chunk].load(kRelaxed)) return;
    const std::lock_guard lock(giving_);
    if (!places_[chunk].load(kRelaxed)) places_[chunk].store(++places_given_, kRelaxed);
}

// Within one chunk.
void ByteSet::change_bits(int64_t begin, int64_t end, bool member) {
    give_place(begin / kChunkBytes);
    while (begin < end) {
        const int64_t stop = std::min((begin | 63) + 1, end);
        const uint64_t bits = ~0ull >> (64 - (stop - begin)) << (begin % 64);
        std::atomic<uint64_t>& word = word_of(begin);
        if (stop - begin == 64) {
            word.store(member ? bits : 0, kRelaxed);
        } else if (member) {
            word.fetch_or(bits, kRelaxed);
        } else {
            word.fetch_and(~bits, kRelaxed);
        }
        begin = stop;
    }
}

// Bits mean something only in chunks of state kSome, and are zero in all others.
void ByteSet::add(int64_t begin, int64_t end) {
    if (begin < end && empty()) used_.store(true, kRelaxed);
    while (begin < end) {
        if (auto* group = group_at(begin, end); group && group->load(kRelaxed) == kNone * kEachChunk) {
            group->store(kAll * kEachChunk, kRelaxed);
            begin += kGroupBytes;
            continue;
        }
        const int64_t stop = std::min((begin | (kChunkBytes - 1)) + 1, end);
        std::atomic<uint8_t>& state = chunks_[begin / kChunkBytes];
        uint8_t before = state.load(kRelaxed);
        if (before == kNone && stop - begin == kChunkBytes) {
            state.store(kAll, kRelaxed);
        } else if (before != kAll) {
            change_bits(begin, stop, true);
            if (before == kNone) state.compare_exchange_strong(before, kSome, std::memory_order_release);
        }
        begin = stop;
    }
}

void ByteSet::remove(int64_t begin, int64_t end) {
    while (begin < end) {
        if (auto* group = group_at(begin, end); group && !(group->load(kRelaxed) & kSome * kEachChunk)) {
            group->store(kNone * kEachChunk, kRelaxed);
            begin += kGroupBytes;
            continue;
        }
        const int64_t first = begin & -kChunkBytes, stop = std::min(first + kChunkBytes, end);
        std::atomic<uint8_t>& state = chunks_[begin / kChunkBytes];
        const uint8_t before = state.load(kRelaxed);
        const bool whole = stop - begin == kChunkBytes;
        if (before == kAll && !whole) change_bits(first, first + kChunkBytes, true);
        if (before == kSome || (before == kAll && !whole)) change_bits(begin, stop, false);
        if (before != kNone) state.store(whole ? kNone : kSome, kRelaxed);
        begin = stop;
    }
}

void ByteSet::clear() {
    if (used_.exchange(false)) remove(0, chunk_count_ * kChunkBytes);
}

int64_t ByteSet::find(int64_t begin, int64_t end, bool member) const {
    if (empty()) return member ? end : std::min(begin, end);
    const uint64_t without_any = (member ? kNone : kAll) * kEachChunk;
    while (begin < end) {
        if (const auto* group = group_at(begin, end); group && group->load(kRelaxed) == without_any) {
            begin += kGroupBytes;
            continue;
        }
        const uint8_t state = chunks_[begin / kChunkBytes].load(kRelaxed);
        if (state != kSome) {
            if ((state == kAll) == member) return begin;
            begin = (begin | (kChunkBytes - 1)) + 1;
            continue;
        }
        const uint64_t word = word_of(begin).load(kRelaxed);
        if (const uint64_t wanted = (member ? word : ~word) >> (begin % 64)) {
            return std::min(begin + std::countr_zero(wanted), end);
        }
        begin = (begin | 63) + 1;
    }
    return end;
}

}  // namespace tilewright
