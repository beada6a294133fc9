// Which lines of GM are in L2. The line that came in first leaves first, and a write needs no fetch.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "problem.h"

namespace tilewright::timing {

struct HbmTraffic {
    double fetched_bytes = 0;
    double written_bytes = 0;
};

class L2Cache {
public:
    explicit L2Cache(const Machine& machine)
        : line_bytes_(machine.line_bytes),
          line_shift_(std::bit_width(static_cast<uint64_t>(machine.line_bytes)) - 1),
          starts_warm_(machine.starts_warm),
          filled_at_(machine.memory_lines),
          dirty_(std::min(machine.l2_lines, machine.memory_lines)) {}

    HbmTraffic access(const Transfer& transfer) {
        HbmTraffic traffic;
        if (transfer.uncached_bytes > 0) {
            if (transfer.effect != Effect::write) traffic.fetched_bytes = transfer.uncached_bytes;
            if (transfer.effect != Effect::read) traffic.written_bytes = transfer.uncached_bytes;
            return traffic;
        }
        const int64_t last_line = std::ssize(filled_at_) - 1;
        for (int64_t outer = 0; outer < transfer.outer_count; ++outer) {
            int64_t address = transfer.address + outer * transfer.outer_stride;
            for (int64_t inner = 0; inner < transfer.inner_count; ++inner, address += transfer.inner_stride) {
                // A copy that leaves its allocation is timed too, so it may lie anywhere.
                const int64_t first = std::max<int64_t>(address >> line_shift_, 0);
                const int64_t last = std::min((address + transfer.bytes - 1) >> line_shift_, last_line);
                for (int64_t line = first; line <= last; ++line) touch(line, transfer.effect, traffic);
            }
        }
        return traffic;
    }

private:
    void touch(int64_t line, Effect effect, HbmTraffic& traffic) {
        uint32_t& filled_at = filled_at_[line];
        if (filled_at == 0 || fills_ - filled_at >= dirty_.size()) {
            const bool was_there = starts_warm_ && fills_ < dirty_.size();
            if (effect != Effect::write && !was_there) traffic.fetched_bytes += line_bytes_;
            filled_at = ++fills_;
            if (std::exchange(is_dirty(filled_at), 0)) traffic.written_bytes += line_bytes_;
        }
        if (effect != Effect::read) is_dirty(filled_at) = 1;
    }

    uint8_t& is_dirty(uint32_t filled_at) { return dirty_[filled_at % static_cast<uint32_t>(dirty_.size())]; }

    const int64_t line_bytes_;
    const int line_shift_;
    const bool starts_warm_;
    uint32_t fills_ = 0;
    std::vector<uint32_t> filled_at_;  // by line of GM: the number of the fill that brought it, or 0
    std::vector<uint8_t> dirty_;       // by place in the cache
};

}  // namespace tilewright::timing
