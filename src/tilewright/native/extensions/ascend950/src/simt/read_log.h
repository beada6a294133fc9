// The reads of one allocation by a block's threads, before any store to it or any sync. They race with
// nothing so far, and most inputs stay that way, so each thread's strided reads are kept as one run.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

#include "common/sites.h"
#include "simt/marks.h"

namespace tilewright::simt {

class ReadLog {
public:
    struct Range {
        SiteId site;
        int64_t begin;
        int64_t end;
        auto operator<=>(const Range&) const = default;
    };

    bool empty() const { return runs_.empty(); }
    void clear() { runs_.clear(); }

    // False if the log is full, or its reads are of an earlier time.
    bool add(const Mark& mark, int64_t begin, int64_t bytes) {
        uint32_t& open = open_[mark.site % open_.size()];
        if (open < runs_.size() && runs_[open].mark == mark && runs_[open].bytes == bytes) {
            Run& run = runs_[open];
            if (run.count == 1) run.stride = begin - run.begin;
            if (begin == run.begin + run.count * run.stride) {
                run.count += run.stride != 0;
                return true;
            }
        }
        if (runs_.size() == kMaxRuns || (!empty() && runs_.front().mark.time != mark.time)) return false;
        open = runs_.size();
        runs_.push_back({mark, begin, bytes});
        return true;
    }

    // Calls visit(mark, begin, bytes), thread by thread.
    template <typename Visit>
    void for_each_read(Visit&& visit) const {
        for (const Run& run : runs_) {
            for (int64_t i = 0; i < run.count; ++i) visit(run.mark, run.begin + i * run.stride, run.bytes);
        }
    }

    // What each line of code has read, in order. None if that is too scattered to list.
    [[gnu::noinline]] std::optional<std::vector<Range>> ranges() const {
        std::vector<Range> rows, joined;
        for (const Run& run : side_by_side()) {
            const int64_t last = run.begin + (run.count - 1) * run.stride;
            if (std::abs(run.stride) <= run.bytes) {
                rows.push_back(
                    {run.mark.site, std::min(run.begin, last), std::max(run.begin, last) + run.bytes});
                continue;
            }
            if (std::ssize(rows) + run.count > kMaxRanges) return std::nullopt;
            for (int64_t i = 0, at = run.begin; i < run.count; ++i, at += run.stride)
                rows.push_back({run.mark.site, at, at + run.bytes});
        }
        std::ranges::sort(rows);
        for (const Range& row : rows) {
            if (joined.empty() || joined.back().site != row.site || joined.back().end < row.begin)
                joined.push_back(row);
            joined.back().end = std::max(joined.back().end, row.end);
        }
        return joined;
    }

private:
    static constexpr size_t kOpenRuns = 16;
    static constexpr size_t kMaxRuns = 1 << 14;
    static constexpr int64_t kMaxRanges = 1 << 15;

    struct Run {
        Mark mark;
        int64_t begin;
        int64_t bytes;
        int64_t stride = 0;
        int64_t count = 1;
    };

    // The runs, with those of neighbouring threads made into one wider run.
    std::vector<Run> side_by_side() const {
        std::vector<Run> wide;
        std::array<size_t, kOpenRuns> open = {};
        for (const Run& run : runs_) {
            size_t& place = open[run.mark.site % open.size()];
            Run* last = place < wide.size() ? &wide[place] : nullptr;
            if (last && last->mark.site == run.mark.site && last->stride == run.stride &&
                last->count == run.count && last->begin + last->bytes == run.begin) {
                last->bytes += run.bytes;
            } else {
                place = wide.size();
                wide.push_back(run);
            }
        }
        return wide;
    }

    std::vector<Run> runs_;
    std::array<uint32_t, kOpenRuns> open_ = {};  // by site: its latest run
};

}  // namespace tilewright::simt
