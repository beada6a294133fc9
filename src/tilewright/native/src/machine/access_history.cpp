#include "machine/access_history.h"

#include <algorithm>
#include <bit>

namespace tilewright {

std::optional<AccessHistory::Conflict> AccessHistory::find_in_page(int64_t begin, int64_t end, int pipe,
                                                                   bool wrote, Stamp finished) const {
    const Stamps& page = pages_[begin / kPageBytes];
    const Stamp whole =
        std::max(page.whole[wrote][pipe], stretches_[begin / kStretchBytes].whole[wrote][pipe]);
    if (std::max(page.newest[wrote][pipe], whole) <= finished) return std::nullopt;
    for (int64_t at = begin, next; at < end; at = next) {
        next = std::min((at | (kBlockBytes - 1)) + 1, end);
        const Block& block = blocks_of(pipe, wrote)[at / kBlockBytes];
        const uint32_t shared =
            block.stamp > std::max(finished, whole) ? block.bytes & byte_mask(at, next) : 0;
        if (shared)
            return Conflict{Pipe(pipe), wrote, block.stamp, (at & -kBlockBytes) + std::countr_zero(shared)};
        if (whole > finished) return Conflict{Pipe(pipe), wrote, whole, at};
    }
    return std::nullopt;
}

std::optional<AccessHistory::Conflict> AccessHistory::find(int64_t begin, int64_t end, bool writes,
                                                           const Clock& finished,
                                                           unsigned ignored_pipes) const {
    for (int64_t at = begin, next; at < end; at = next) {
        next = std::min((at | (kStretchBytes - 1)) + 1, end);
        if (!any_after(stretches_[at / kStretchBytes].newest, writes, finished)) continue;
        next = std::min((at | (kPageBytes - 1)) + 1, end);
        if (!may_conflict(at, writes, finished)) continue;
        for (int pipe = 0; pipe < kPipeCount; ++pipe) {
            if (ignored_pipes >> pipe & 1) continue;
            if (const auto write = find_in_page(at, next, pipe, true, finished[pipe])) return write;
            if (!writes) continue;
            if (const auto read = find_in_page(at, next, pipe, false, finished[pipe])) return read;
        }
    }
    return std::nullopt;
}

void AccessHistory::record(int64_t begin, int64_t end, Pipe pipe, bool writes, Stamp stamp) {
    while (begin < end) {
        Stamps& stretch = stretches_[begin / kStretchBytes];
        stretch.newest[writes][index_of(pipe)] = stamp;
        if (begin % kStretchBytes == 0 && end - begin >= kStretchBytes) {
            stretch.whole[writes][index_of(pipe)] = stamp;
            begin += kStretchBytes;
        } else if (begin % kPageBytes == 0 && end - begin >= kPageBytes) {
            Stamps& page = pages_[begin / kPageBytes];
            page.newest[writes][index_of(pipe)] = page.whole[writes][index_of(pipe)] = stamp;
            begin += kPageBytes;
        } else if (begin % kBlockBytes == 0 && end - begin >= kBlockBytes) {
            const int64_t next = std::min((begin | (kPageBytes - 1)) + 1, end & -kBlockBytes);
            pages_[begin / kPageBytes].newest[writes][index_of(pipe)] = stamp;
            Block* blocks = blocks_of(index_of(pipe), writes);
            std::fill(blocks + begin / kBlockBytes, blocks + next / kBlockBytes, Block{stamp, ~0u});
            begin = next;
        } else {
            const int64_t next = std::min((begin | (kBlockBytes - 1)) + 1, end);
            record_in_block(begin, next, pipe, writes, stamp);
            begin = next;
        }
    }
}

}  // namespace tilewright
