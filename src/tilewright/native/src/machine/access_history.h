// For each block of local memory, the latest read and write by each pipe.
#pragma once

#include <optional>

#include "machine/order.h"
#include "machine/pages.h"

namespace tilewright {

// Stamps only rise, so nothing here is ever cleared. A page that is touched whole takes one stamp, and so
// does a stretch of pages.
class AccessHistory {
public:
    static constexpr int64_t kPageBlocks = 16;
    static constexpr int64_t kPageBytes = kPageBlocks * kBlockBytes;

    struct Conflict {
        Pipe pipe;
        bool wrote;
        Stamp stamp;
        int64_t offset;
    };

    explicit AccessHistory(int64_t bytes)
        : block_count_(bytes / kBlockBytes + kPageBlocks),
          pages_(block_count_ / kPageBlocks),
          stretches_(bytes / kStretchBytes + 1),
          blocks_(2 * kPipeCount * block_count_) {}

    // False if the page of `offset` surely holds no access that is unfinished and would conflict.
    bool may_conflict(uint64_t offset, bool writes, const Clock& finished) const {
        const Stamps& stretch = stretches_[offset / kStretchBytes];
        return any_after(stretch.newest, writes, finished) &&
               (any_after(stretch.whole, writes, finished) ||
                any_after(pages_[offset / kPageBytes].newest, writes, finished));
    }
    // The first conflict with an access by a pipe whose bit is not in `ignored_pipes`.
    std::optional<Conflict> find(int64_t begin, int64_t end, bool writes, const Clock& finished,
                                 unsigned ignored_pipes) const;

    void record(int64_t begin, int64_t end, Pipe pipe, bool writes, Stamp stamp);
    void record_in_block(uint64_t begin, uint64_t end, Pipe pipe, bool writes, Stamp stamp) {
        stretches_[begin / kStretchBytes].newest[writes][index_of(pipe)] = stamp;
        pages_[begin / kPageBytes].newest[writes][index_of(pipe)] = stamp;
        Block& block = blocks_of(index_of(pipe), writes)[begin / kBlockBytes];
        const bool same_instruction = number_of(block.stamp) == number_of(stamp);
        block = {stamp, byte_mask(begin, end) | (same_instruction ? block.bytes : 0)};
    }

private:
    static constexpr int64_t kStretchBytes = 8 * kPageBytes;
    enum { kRead, kWrite };

    // Of a page or a stretch. What covers a whole stretch is not in its pages.
    struct Stamps {
        Clock newest[2];  // of any access to it
        Clock whole[2];   // of an access to all of it
    };
    struct Block {
        Stamp stamp;
        uint32_t bytes;  // a bit for each
    };

    static uint32_t byte_mask(int64_t begin, int64_t end) {
        return ~0u >> (32 - (end - begin)) << (begin & 31);
    }
    Block* blocks_of(int pipe, bool writes) const { return &blocks_[(2 * pipe + writes) * block_count_]; }
    static bool any_after(const Clock (&stamps)[2], bool writes, const Clock& finished) {
        Stamp negative_if_any = 0;
        for (size_t i = 0; i < finished.size(); ++i) {
            negative_if_any |= finished[i] - stamps[kWrite][i];
            if (writes) negative_if_any |= finished[i] - stamps[kRead][i];
        }
        return negative_if_any < 0;
    }
    std::optional<Conflict> find_in_page(int64_t begin, int64_t end, int pipe, bool wrote,
                                         Stamp finished) const;

    int64_t block_count_;
    Pages<Stamps> pages_;
    Pages<Stamps> stretches_;
    Pages<Block> blocks_;
};

}  // namespace tilewright
