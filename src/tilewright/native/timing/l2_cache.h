// Which lines of GM are in L2. A clock hand evicts those not used since it last passed; a write needs no
// fetch.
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
          capacity_(machine.l2_lines),
          starts_warm_(machine.starts_warm),
          states_(machine.memory_lines) {}

    HbmTraffic access(const Transfer& transfer) {
        HbmTraffic traffic;
        if (transfer.uncached_bytes > 0) {
            if (transfer.effect != Effect::write) traffic.fetched_bytes = transfer.uncached_bytes;
            if (transfer.effect != Effect::read) traffic.written_bytes = transfer.uncached_bytes;
            return traffic;
        }
        const int64_t last_line = std::ssize(states_) - 1;
        const uint8_t marks = kHeld | kUsed | (transfer.effect == Effect::read ? 0 : kDirty);
        for (int64_t outer = 0; outer < transfer.outer_count; ++outer) {
            int64_t address = transfer.address + outer * transfer.outer_stride;
            for (int64_t inner = 0; inner < transfer.inner_count; ++inner, address += transfer.inner_stride) {
                // A copy that leaves its allocation is timed too, so it may lie anywhere.
                const int64_t first = std::max<int64_t>(address >> line_shift_, 0);
                const int64_t last = std::min((address + transfer.bytes - 1) >> line_shift_, last_line);
                for (int64_t line = first; line <= last; ++line) {
                    if (!states_[line]) bring_in(line, transfer.effect, traffic);
                    states_[line] |= marks;
                }
            }
        }
        return traffic;
    }

private:
    static constexpr uint8_t kHeld = 1, kUsed = 2, kDirty = 4;

    void bring_in(int64_t line, Effect effect, HbmTraffic& traffic) {
        const bool has_room = held_.size() < capacity_;
        if (effect != Effect::write && !(starts_warm_ && has_room)) traffic.fetched_bytes += line_bytes_;
        if (has_room) return held_.push_back(line);
        for (; states_[held_[hand_]] & kUsed; turn_hand()) states_[held_[hand_]] &= ~kUsed;
        if (std::exchange(states_[held_[hand_]], 0) & kDirty) traffic.written_bytes += line_bytes_;
        held_[hand_] = line;
        turn_hand();
    }

    void turn_hand() { hand_ = hand_ + 1 == capacity_ ? 0 : hand_ + 1; }

    const int64_t line_bytes_;
    const int line_shift_;
    const size_t capacity_;
    const bool starts_warm_;
    std::vector<uint8_t> states_;  // by line of GM
    std::vector<int64_t> held_;
    size_t hand_ = 0;
};

}  // namespace tilewright::timing
