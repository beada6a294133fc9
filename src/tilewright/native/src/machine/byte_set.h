// A set of the bytes of an allocation. Whole chunks of 512 cost one flag, and others a bit for each byte.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "machine/pages.h"

namespace tilewright {

// Threads may add bytes at once; all else needs the set to itself.
class ByteSet {
public:
    explicit ByteSet(int64_t bytes)
        : chunk_count_(bytes / kChunkBytes + 1),
          chunks_(chunk_count_),
          places_(chunk_count_),
          words_((chunk_count_ + 1) * kChunkWords) {}

    bool empty() const { return !used_.load(std::memory_order_relaxed); }
    void add(int64_t begin, int64_t end);
    void remove(int64_t begin, int64_t end);
    void clear();
    // A page that is read before it is written faults twice, and the second fault interrupts every thread.
    void populate() const { chunks_.populate(), places_.populate(); }

    // The first byte in the range that is, or is not, a member; else `end`.
    int64_t find(int64_t begin, int64_t end, bool member) const;

    // The quick way for one scalar: adds the bytes if they are all new, and says whether it did.
    // Without a lock, only if no other thread adds to the same 64 B at once.
    template <bool locks = true>
    bool add_if_new(int64_t begin, int64_t bytes) {
        if (bytes > 63 || begin % 64 + bytes > 64 ||
            chunks_[begin / kChunkBytes].load(std::memory_order_acquire) != kSome) {
            return false;
        }
        const uint64_t bits = ((1ull << bytes) - 1) << (begin % 64);
        std::atomic<uint64_t>& word = word_of(begin);
        const uint64_t before = word.load(std::memory_order_relaxed);
        if (before & bits) return false;
        if (locks) word.fetch_or(bits, std::memory_order_relaxed);
        if (!locks) word.store(before | bits, std::memory_order_relaxed);
        return true;
    }

    // Calls visit(begin, end) for each run of members, or of others, in the range.
    template <typename Visit>
    void for_each_run(int64_t begin, int64_t end, bool member, Visit&& visit) const {
        while ((begin = find(begin, end, member)) < end) {
            const int64_t run_end = find(begin, end, !member);
            visit(begin, run_end);
            begin = run_end;
        }
    }

private:
    static constexpr int64_t kChunkBytes = 512;
    static constexpr int64_t kChunkWords = kChunkBytes / 64;
    static constexpr int64_t kGroupBytes = 8 * kChunkBytes;
    enum State : uint8_t { kNone, kSome, kAll };
    static constexpr uint64_t kEachChunk = 0x0101'0101'0101'0101;

    std::atomic<uint64_t>& word_of(int64_t byte) const {
        const int64_t place = places_[byte / kChunkBytes].load(std::memory_order_relaxed);
        return words_[place * kChunkWords + byte / 64 % kChunkWords];
    }
    // Long runs are gone through eight chunks at a time. Null unless the range starts with such a group.
    std::atomic<uint64_t>* group_at(int64_t begin, int64_t end) const {
        if (begin % kGroupBytes || end - begin < kGroupBytes) return nullptr;
        return reinterpret_cast<std::atomic<uint64_t>*>(&chunks_[begin / kChunkBytes]);
    }
    void give_place(int64_t chunk);
    void change_bits(int64_t begin, int64_t end, bool member);

    int64_t chunk_count_;
    std::atomic<bool> used_ = false;
    Pages<std::atomic<uint8_t>> chunks_;
    // Chunks get their words as they need them, so the few at the ends of tiles touch few pages of memory.
    // Place 0 is that of all the others, and stays zero.
    Pages<std::atomic<uint32_t>> places_;
    Pages<std::atomic<uint64_t>> words_;
    uint32_t places_given_ = 0;
    std::mutex giving_;
};

}  // namespace tilewright
