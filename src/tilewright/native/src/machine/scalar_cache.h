// What a core's scalar cache is sure to hold of a few lines of GM.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "common/sites.h"
#include "machine/scalar_work.h"
#include "machine/touch.h"

namespace tilewright {

// A byte's value counts as known once the core has read it, or is about to change it with a copy. Taking the
// whole line at once would make a verdict depend on when another thread writes its own part of it.
class ScalarCache {
public:
    // Where the line was loaded, if it holds another value for this element than GM does; else 0.
    [[gnu::always_inline]] SiteId read(const uint8_t* address, int64_t bytes, SiteId site) {
        Line& line = load(address, site, Effect::read);
        const auto compare = [&](auto now) -> SiteId {
            const uint64_t mask = mask_of(address, sizeof now);
            uint8_t* held = &line.bytes[offset_of(address)];
            std::memcpy(&now, address, sizeof now);
            if ((line.known & mask) == mask) return std::memcmp(held, &now, sizeof now) ? line.loaded_at : 0;
            std::memcpy(held, &now, sizeof now);
            line.known |= mask;
            return 0;
        };
        // Copies of a fixed size need no call.
        const int64_t within = std::min(bytes, kCacheLineBytes - offset_of(address));
        return within >= 8   ? compare(uint64_t{})
               : within >= 4 ? compare(uint32_t{})
               : within >= 2 ? compare(uint16_t{})
                             : compare(uint8_t{});
    }

    // The copy whose bytes this store undoes when its line is written back; else 0.
    [[gnu::always_inline]] SiteId write(const uint8_t* address, int64_t bytes, SiteId site) {
        SiteId undone = 0;
        for (const uint8_t* end = address + bytes; address < end;) {
            Line& line = load(address, site, Effect::write);
            line.known &= ~mask_of(address, end - address);
            if (line.copied_at && is_stale(line)) [[unlikely]] {
                undone = line.copied_at;
            }
            address += kCacheLineBytes - offset_of(address);
        }
        return undone;
    }

    // Call before a copy of this core writes `rows` of the allocation at `data`.
    void note_copy(const uint8_t* data, const Rows& rows, SiteId site) {
        Dropped& dropped = dropped_near(data + rows.offset);
        dropped.may_be_stale |= dropped.low < data + rows.end() && data + rows.offset < dropped.high;
        for (uint64_t left = held_; left; left &= left - 1) {
            Line& line = lines_[std::countr_zero(left)];
            const int64_t begin = line.start - data;
            if (!rows.first_in(begin, begin + kCacheLineBytes)) continue;
            line.copied_at = site;
            for (int64_t i = 0; i < kCacheLineBytes; ++i) {
                if ((line.known >> i & 1) || !rows.first_in(begin + i, begin + i + 1)) continue;
                line.bytes[i] = line.start[i];
                line.known |= uint64_t{1} << i;
            }
        }
    }

    // Call when other cores may have written GM.
    void note_other_cores() {
        for (Dropped& dropped : dropped_) dropped.may_be_stale = dropped.high;
    }

    void invalidate(const uint8_t* address) {
        last_invalidated_ = line_of(address);
        if (const Line* line = find(address - offset_of(address)))
            held_ &= ~(uint64_t{1} << (line - lines_.data()));
    }
    void invalidate_all() {
        held_ = replaced_ = 0;
        if (std::exchange(has_dropped_, false)) dropped_ = {};
    }

    // Reads of lines that there was no room to follow, and that the chip's cache may hold with old values.
    struct Unfollowed {
        const uint8_t* line;
        SiteId site;
    };
    std::vector<Unfollowed> unfollowed;

private:
    // Less than a page of sets, so that which lines collide does not depend on where the system maps a
    // tensor. Tensors that are gone through in step share a set.
    static constexpr size_t kLines = 64, kWays = 4;
    static constexpr size_t kMaxUnfollowed = 4096;

    struct Line {
        const uint8_t* start = nullptr;
        uint64_t known = 0;  // a bit for each byte
        SiteId loaded_at = 0;
        SiteId copied_at = 0;  // the latest copy into it since then
        std::array<uint8_t, kCacheLineBytes> bytes = {};
    };

    // A range round the lines that others have pushed out.
    struct Dropped {
        const uint8_t* low = nullptr;
        const uint8_t* high = nullptr;
        bool may_be_stale = false;
    };

    // Allocations lie 64 GiB apart, so each of a kernel's few has a range of its own.
    Dropped& dropped_near(const uint8_t* address) {
        return dropped_[(reinterpret_cast<uintptr_t>(address) >> 36) % dropped_.size()];
    }
    static int64_t offset_of(const uint8_t* address) {
        return reinterpret_cast<uintptr_t>(address) % kCacheLineBytes;
    }
    // Of the bytes that lie in the first one's line.
    static uint64_t mask_of(const uint8_t* address, int64_t bytes) {
        return ~uint64_t{0} >> (kCacheLineBytes - std::min(bytes, kCacheLineBytes)) << offset_of(address);
    }
    [[gnu::noinline]] static bool is_stale(const Line& line) {
        for (uint64_t left = line.known; left; left &= left - 1) {
            if (line.bytes[std::countr_zero(left)] != line.start[std::countr_zero(left)]) return true;
        }
        return false;
    }
    static size_t first_slot_of(const uint8_t* start) { return line_of(start) * kWays % kLines; }
    [[gnu::always_inline]] Line* find(const uint8_t* start) {
        for (size_t way = 0, slot = first_slot_of(start); way < kWays; ++way, ++slot) {
            if (lines_[slot].start == start && held_ >> slot & 1) return &lines_[slot];
        }
        return nullptr;
    }
    [[gnu::always_inline]] Line& load(const uint8_t* address, SiteId site, Effect effect) {
        const uint8_t* start = address - offset_of(address);
        Line* line = find(start);
        return line ? *line : replace(start, site, effect);
    }
    [[gnu::noinline]] Line& replace(const uint8_t* start, SiteId site, Effect effect) {
        const size_t free_way = std::countr_one(held_ >> first_slot_of(start));
        const size_t slot = first_slot_of(start) + (free_way < kWays ? free_way : replaced_++ % kWays);
        const Dropped& own = dropped_near(start);
        if (own.may_be_stale && effect == Effect::read && own.low <= start && start < own.high &&
            line_of(start) != last_invalidated_ && unfollowed.size() < kMaxUnfollowed)
            unfollowed.push_back({start, site});
        Line& line = lines_[slot];
        if (held_ >> slot & 1) {
            Dropped& dropped = dropped_near(line.start);
            dropped = {dropped.high ? std::min(dropped.low, line.start) : line.start,
                       std::max(dropped.high, line.start + kCacheLineBytes),
                       dropped.may_be_stale || line.copied_at};
            has_dropped_ = true;
        }
        held_ |= uint64_t{1} << slot;
        line.start = start;
        line.known = line.copied_at = 0;
        line.loaded_at = site;
        return line;
    }

    uint64_t held_ = 0;  // a bit for each slot
    uint64_t replaced_ = 0;
    std::array<Line, kLines> lines_;
    std::array<Dropped, 16> dropped_;
    bool has_dropped_ = false;
    uintptr_t last_invalidated_ = 0;
};

}  // namespace tilewright
