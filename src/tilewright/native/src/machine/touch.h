// One entry of a core's log of GM accesses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/access.h"
#include "machine/order.h"

namespace tilewright {

// `rows` spans of `bytes`, `pitch` apart. If there are several, the pitch is greater than `bytes`.
struct Rows {
    int64_t offset;
    int64_t bytes;
    int64_t pitch = 0;
    int64_t rows = 1;

    int64_t end() const { return offset + (rows - 1) * pitch + bytes; }
    // The one span that holds all bytes of both.
    Rows spanning(const Rows& other) const {
        const int64_t begin = std::min(offset, other.offset);
        return {begin, std::max(end(), other.end()) - begin};
    }
    // The first byte that lies in this and in the range.
    std::optional<int64_t> first_in(int64_t begin, int64_t stop) const {
        if (begin >= end() || stop <= offset) return std::nullopt;
        const int64_t row = begin < offset + bytes ? 0 : (begin - offset - bytes) / pitch + 1;
        const int64_t first = std::max(offset + row * pitch, begin);
        return first < stop ? std::optional(first) : std::nullopt;
    }
    // A byte that lies in both.
    std::optional<int64_t> overlap(const Rows& other) const {
        if (offset >= other.end() || other.offset >= end()) return std::nullopt;
        if (rows > other.rows) return other.overlap(*this);
        const int64_t first = other.offset < offset + bytes ? 0 : (other.offset - offset - bytes) / pitch + 1;
        // With equal pitches, rows that miss each other at the start do so all the way down.
        const int64_t last = pitch == other.pitch ? std::min(rows, first + 2) : rows;
        for (int64_t row = first; row < last; ++row) {
            if (const auto hit = other.first_in(offset + row * pitch, offset + row * pitch + bytes))
                return hit;
        }
        return std::nullopt;
    }
};

struct Touch {
    Rows rows;
    Stamp stamp;  // of the last access that was folded into it
    uint32_t allocation;
    uint32_t epoch;  // which of its core's epochs it fell in
    uint32_t core;   // its place among the cores of the launch
    Pipe pipe;
    Effect effect;
    bool past_cache = false;  // a scalar store that went straight to GM
    bool polled = false;      // read over and over, as by a core that waits for another
    Stamp first = 0;          // of the first access
    Stamp copies_done = 0;    // for a store: the core's copies to GM up to this one had ended before it
    int64_t round = 0;        // of the scheduler: a store was not made before it, and a read not after

    // Whether it is only a range round accesses that the log had no room for.
    bool is_left_out() const { return stamp == 0; }
    bool is_cached_store() const { return pipe == Pipe::S && effect != Effect::read && !past_cache; }
};

}  // namespace tilewright
