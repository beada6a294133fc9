// Which threads of a block have last touched each element of one memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "common/access.h"
#include "common/sites.h"
#include "simt/read_log.h"

namespace tilewright::simt {

// Threads run in a fixed order, so the first read or atomic update that is still under way stands for all.
struct Cell {
    Mark store;
    Mark shared;
};

// A cell is as large as the smallest access so far, and only lines of cells that are touched take memory.
class AccessTable {
public:
    static constexpr int kLineCells = 16;

    // False if the read needs its cells now.
    bool defer_read(const Mark& mark, int64_t begin, int64_t bytes) {
        return lines_.empty() && reads_.add(mark, begin, bytes);
    }

    template <typename Visit>
    [[gnu::always_inline]] void for_each_cell(int64_t begin, int64_t bytes, Visit&& visit) {
        if (!reads_.empty()) [[unlikely]] {
            mark_deferred_reads();
        }
        visit_cells(begin, bytes, visit);
    }

    // Calls visit(begin, end, effect, site) for the runs of bytes that one line of code has touched.
    template <typename Visit>
    void for_each_run(Visit&& visit) {
        if (const auto ranges = reads_.ranges()) {
            for (const auto& [site, begin, end] : *ranges) visit(begin, end, Effect::read, site);
        } else {
            mark_deferred_reads();
        }
        std::vector<Slot> used = slots_;
        std::erase_if(used, [](const Slot& slot) { return !slot.place; });
        std::ranges::sort(used, [](const Slot& one, const Slot& other) { return one.number < other.number; });
        struct Run {
            int64_t begin = 0, end = 0;
            Effect effect = Effect::read;
            SiteId site = 0;
        } run;
        for (const Slot& slot : used) {
            const Line& ahead = lines_[std::min(&slot + 4, &std::as_const(used).back())->place - 1];
            for (int cell = 0; cell < kLineCells; cell += 4) __builtin_prefetch(&ahead[cell]);
            int64_t begin = int64_t{slot.number} * kLineCells << shift_;
            for (const Cell& cell : lines_[slot.place - 1]) {
                const Mark& mark = cell.store.time ? cell.store : cell.shared;
                const Effect effect = mark.way == Way::write ? Effect::write
                                      : stores(mark.way)     ? Effect::atomic
                                                             : Effect::read;
                // A fresh read is how a block waits for another.
                const bool counts = mark.time && mark.way != Way::fresh_read;
                const int64_t end = begin + (1 << shift_);
                if (counts && (run.end != begin || run.effect != effect || run.site != mark.site)) {
                    if (run.end) visit(run.begin, run.end, run.effect, run.site);
                    run = {begin, end, effect, mark.site};
                }
                if (counts) run.end = end;
                begin = end;
            }
        }
        if (run.end) visit(run.begin, run.end, run.effect, run.site);
    }

    size_t line_count() const { return lines_.size(); }
    void clear() {
        // The next block most likely touches as much.
        slots_.assign(std::max(kMinSlots, std::bit_ceil(2 * lines_.size() + 1)), {});
        lines_.clear();
        reads_.clear();
        shift_ = kMaxShift;
    }

    uint32_t owner = 0;  // the allocation that it is in use for

private:
    static constexpr int kMaxShift = 4;
    static constexpr size_t kMinSlots = 64;
    struct alignas(64) Line : std::array<Cell, kLineCells> {};
    struct Slot {
        uint32_t number = 0;
        uint32_t place = 0;  // in lines_, counting from 1
    };

    Slot& slot_of(uint32_t number) {
        // Neighbouring lines get neighbouring slots, which the host then has in its cache.
        size_t at = (number / 8 * 0x9E3779B97F4A7C15ull >> 32) * 8 + number % 8;
        while (slots_[at &= slots_.size() - 1].place && slots_[at].number != number) at += 9;
        return slots_[at];
    }
    [[gnu::always_inline]] Line& line(uint32_t number) {
        const Slot& slot = slot_of(number);
        return slot.place ? lines_[slot.place - 1] : add_line(number);
    }
    [[gnu::noinline]] Line& add_line(uint32_t number) {
        if (2 * lines_.size() >= slots_.size()) {
            for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (old.place) slot_of(old.number) = old;
            }
        }
        slot_of(number) = {number, static_cast<uint32_t>(lines_.size() + 1)};
        return lines_.emplace_back();
    }
    template <typename Visit>
    [[gnu::always_inline]] void visit_cells(int64_t begin, int64_t bytes, Visit&& visit) {
        if ((begin | bytes) & ((1 << shift_) - 1)) [[unlikely]] {
            refine(std::countr_zero(uint64_t(begin | bytes)));
        }
        for (int64_t cell = begin >> shift_, end = (begin + bytes) >> shift_; cell < end; ++cell) {
            Cell& found = line(uint64_t(cell) / kLineCells)[uint64_t(cell) % kLineCells];
            __builtin_prefetch(&found + 4, 1);  // for the next threads
            visit(found);
        }
    }
    // They are all of one time, so only a thread's own later read takes the place of another.
    [[gnu::noinline]] void mark_deferred_reads() {
        std::exchange(reads_, {}).for_each_read([&](const Mark& mark, int64_t begin, int64_t bytes) {
            const auto keep = [&](Cell& cell) {
                if (!cell.shared.time || cell.shared.thread == mark.thread) cell.shared = mark;
            };
            visit_cells(begin, bytes, keep);
        });
    }
    [[gnu::noinline]] void refine(int shift) {
        if (lines_.empty()) return void(shift_ = shift);
        const AccessTable old = std::exchange(*this, {});
        owner = old.owner;
        shift_ = shift;
        for (const Slot& slot : old.slots_) {
            for (int64_t index = 0; slot.place && index < kLineCells; ++index) {
                const Cell& cell = old.lines_[slot.place - 1][index];
                if (!cell.store.time && !cell.shared.time) continue;
                const int64_t begin = (int64_t{slot.number} * kLineCells + index) << old.shift_;
                visit_cells(begin, 1 << old.shift_, [&](Cell& part) { part = cell; });
            }
        }
    }

    int shift_ = kMaxShift;
    std::vector<Slot> slots_{kMinSlots};
    std::vector<Line> lines_;
    ReadLog reads_;
};

}  // namespace tilewright::simt
