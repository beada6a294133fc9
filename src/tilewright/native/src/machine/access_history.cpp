#include "machine/access_history.h"

#include <algorithm>
#include <bit>

namespace tilewright {

// As may_conflict() for many pages. With no decision between them, it runs on whole clocks at a time.
bool AccessHistory::any_may_conflict(int64_t begin, int64_t end, bool writes, const Clock& finished) const {
    Clock negative_if_any{};
    for (int kind = writes ? kRead : kWrite; kind <= kWrite; ++kind) {
        for (int64_t page = begin / kPageBytes; page * kPageBytes < end; ++page) {
            for (size_t i = 0; i < finished.size(); ++i)
                negative_if_any[i] |= finished[i] - pages_[page].newest[kind][i];
        }
    }
    return std::ranges::min(negative_if_any) < 0;
}

std::optional<AccessHistory::Conflict> AccessHistory::find_in_page(int64_t begin, int64_t end, int pipe,
                                                                   bool wrote, Stamp finished) const {
    const Page& page = pages_[begin / kPageBytes];
    if (page.newest[wrote][pipe] <= finished) return std::nullopt;
    const Stamp whole = page.whole[wrote][pipe];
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
        const bool starts_stretch = (at == begin || at % kStretchBytes == 0) && next - at > kPageBytes;
        if (starts_stretch && !any_may_conflict(at, next, writes, finished)) continue;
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
        if (begin % kPageBytes == 0 && end - begin >= kPageBytes) {
            Page& page = pages_[begin / kPageBytes];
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
