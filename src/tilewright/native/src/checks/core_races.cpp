// Races between cores, and scalar stores that share a cache line, from the logs of a finished launch.
#include <algorithm>
#include <map>

#include "checks/poll_order.h"
#include "machine/events.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

// Bounds the time and memory spent on one allocation.
constexpr int64_t kMaxSpans = 1 << 19;
constexpr size_t kMaxSharers = 96;

Rows whole_lines(const Rows& rows) {
    const int64_t begin = rows.offset & -kCacheLineBytes;
    if (rows.rows > 1 && rows.pitch - rows.bytes >= kCacheLineBytes) return rows;
    return {begin, round_up(rows.end(), kCacheLineBytes) - begin};
}

// For each range of bytes, the last plain store and the reads and atomic updates since.
class LatestAccesses {
public:
    // Calls meet(earlier, begin, end) for each earlier access that `touch` does not commute with.
    template <typename Meet>
    void add(const Touch& touch, int64_t begin, int64_t end, Meet&& meet) {
        const auto first = split_at(begin), last = split_at(end);
        for (auto cell = first; cell != last; ++cell) {
            auto& [store, sharers] = cell->second;
            const int64_t cell_end = std::next(cell)->first;
            if (store) meet(*store, cell->first, cell_end);
            for (const Touch* sharer : sharers) {
                if (sharer->effect != touch.effect) meet(*sharer, cell->first, cell_end);
            }
            if (touch.effect == Effect::write) continue;
            std::erase_if(sharers, [&](const Touch* old) {
                return old->core == touch.core && old->effect == touch.effect;
            });
            if (sharers.size() < kMaxSharers) sharers.push_back(&touch);
        }
        if (touch.effect != Effect::write) return;
        cells_.erase(std::next(first), last);
        first->second = {&touch, {}};
    }

private:
    struct Cell {
        const Touch* store = nullptr;
        std::vector<const Touch*> sharers;
    };
    using Cells = std::map<int64_t, Cell>;

    Cells::iterator split_at(int64_t offset) {
        const auto after = cells_.upper_bound(offset), holder = std::prev(after);
        return holder->first == offset ? holder : cells_.emplace_hint(after, offset, holder->second);
    }

    Cells cells_ = {{INT64_MIN, {}}};
};

class RaceFinder {
public:
    RaceFinder(LaunchState& launch, PollOrder& polls, const Allocation& allocation,
               std::vector<const Touch*>& touches)
        : launch_(launch), polls_(polls), allocation_(allocation), touches_(touches) {}

    // False if there were too many accesses to look at all.
    bool run() {
        const auto any = [&](auto&& holds) { return std::any_of(touches_.begin(), touches_.end(), holds); };
        const bool scalar_stores = any([](const Touch* touch) { return touch->is_cached_store(); });
        const bool only_stores = !any([](const Touch* touch) { return touch->effect != Effect::write; });
        if (!any([](const Touch* touch) { return touch->effect != Effect::read; })) return true;
        if (cores_keep_apart(scalar_stores ? kCacheLineBytes : 1)) return true;

        const bool only_atomics = !any([](const Touch* touch) { return touch->effect != Effect::atomic; });
        const bool bytes_apart = only_atomics || (only_stores && !allocation_.rewritten());
        const bool all_kept =
            std::erase_if(touches_, [](const Touch* touch) { return touch->is_left_out(); }) == 0;

        std::stable_sort(touches_.begin(), touches_.end(), [&](const Touch* a, const Touch* b) {
            const int64_t rounds = polls_.has_polls() ? a->round - b->round : 0;
            return std::pair(knowledge(*a).time, rounds) < std::pair(knowledge(*b).time, int64_t{0});
        });
        const bool bytes_done = bytes_apart || (compare_bytes() && all_kept);
        return (!scalar_stores || (compare_lines() && all_kept)) && bytes_done;
    }

private:
    const Knowledge& knowledge(const Touch& touch) const {
        return launch_.logs[touch.core].epochs[touch.epoch];
    }

    bool ordered(const Touch& earlier, const Touch& later) const {
        return earlier.stamp <= knowledge(later).of(earlier.core)[index_of(earlier.pipe)];
    }

    // The usual case, and a quick one: each core stays within a stretch of its own.
    bool cores_keep_apart(int64_t granule) const {
        std::vector<std::pair<int64_t, int64_t>> stretches;
        for (size_t i = 0; i < touches_.size(); ++i) {
            const Rows& rows = touches_[i]->rows;
            const int64_t begin = rows.offset & -granule, end = round_up(rows.end(), granule);
            if (i == 0 || touches_[i - 1]->core != touches_[i]->core) stretches.emplace_back(begin, end);
            stretches.back() = {std::min(stretches.back().first, begin),
                                std::max(stretches.back().second, end)};
        }
        std::sort(stretches.begin(), stretches.end());
        const auto collide = [](const auto& a, const auto& b) { return a.second > b.first; };
        return std::adjacent_find(stretches.begin(), stretches.end(), collide) == stretches.end();
    }

    bool compare_bytes() {
        LatestAccesses latest;
        int64_t spans = 0;
        for (const Touch* touch : touches_) {
            const Rows& rows = touch->rows;
            for (int64_t row = 0; row < rows.rows; ++row) {
                if (++spans > kMaxSpans) return false;
                const int64_t begin = rows.offset + row * rows.pitch;
                latest.add(*touch, begin, begin + rows.bytes,
                           [&](const Touch& earlier, int64_t first, int64_t last) {
                               if (earlier.core != touch->core) judge_bytes(&earlier, touch, first, last);
                           });
            }
        }
        return true;
    }

    // Whether the core may still hold a line of the range in its cache at the time `until` of its own.
    bool is_unflushed(const Touch& touch, int64_t begin, int64_t end, Stamp until) const {
        return touch.is_cached_store() &&
               launch_.logs[touch.core].write_backs.first_left(allocation_.data() + begin,
                                                               allocation_.data() + end, touch.stamp, until);
    }

    enum class Relation { ordered, unflushed, unordered };

    // The sorting tells only roughly what came before a poll, so this may find that the two must change
    // places.
    Relation relate(const Touch*& earlier, const Touch*& later, int64_t begin, int64_t end) {
        if (ordered(*earlier, *later)) {
            const Stamp until = knowledge(*later).of(earlier->core)[index_of(Pipe::S)];
            if (!is_unflushed(*earlier, begin, end, until)) return Relation::ordered;
            const bool flushed_for_a_poll =
                !is_unflushed(*earlier, begin, end, INT64_MAX) && polls_.orders(*earlier, *later);
            return flushed_for_a_poll ? Relation::ordered : Relation::unflushed;
        }
        const bool forwards = polls_.orders(*earlier, *later), backwards = polls_.orders(*later, *earlier);
        if (!forwards && !backwards) return Relation::unordered;
        if ((forwards && !is_unflushed(*earlier, begin, end, INT64_MAX)) ||
            (backwards && !is_unflushed(*later, begin, end, INT64_MAX)))
            return Relation::ordered;
        if (!forwards) std::swap(earlier, later);
        return Relation::unflushed;
    }

    void judge_bytes(const Touch* earlier, const Touch* later, int64_t begin, int64_t end) {
        if (polls_.is_poll(*earlier) || polls_.is_poll(*later)) return;
        const Relation relation = relate(earlier, later, begin, end);
        if (relation == Relation::unflushed) report("cache.unpublished", *earlier, *later, begin, end);
        if (relation != Relation::unordered) return;
        const bool both_store = earlier->effect == Effect::write && later->effect == Effect::write;
        const bool same_bytes = both_store && !allocation_.contested(begin, end);
        report(same_bytes ? "core.same-bytes" : "core.race", *earlier, *later, begin, end);
    }

    bool compare_lines() {
        LatestAccesses latest;
        int64_t spans = 0;
        for (const Touch* touch : touches_) {
            if (touch->effect == Effect::read) continue;
            const Rows rows = whole_lines(touch->rows);
            for (int64_t row = 0; row < rows.rows; ++row) {
                if (++spans > kMaxSpans) return false;
                const Rows lines = whole_lines({rows.offset + row * rows.pitch, rows.bytes});
                latest.add(*touch, lines.offset, lines.end(),
                           [&](const Touch& earlier, int64_t first, int64_t last) {
                               if (earlier.core != touch->core) judge_lines(&earlier, touch, first, last);
                           });
            }
        }
        return true;
    }

    void judge_lines(const Touch* earlier, const Touch* later, int64_t begin, int64_t end) {
        if (!earlier->is_cached_store() && !later->is_cached_store()) return;
        // Stores to the very same bytes are a race, and have been judged as one.
        if (earlier->rows.overlap(later->rows)) return;
        if (relate(earlier, later, begin, end) != Relation::ordered)
            report("cache.line-shared", *earlier, *later, begin, end);
    }

    void report(const char* kind, const Touch& earlier, const Touch& later, int64_t begin, int64_t end) {
        static constexpr const char* kVerbs[] = {"reads", "writes", "updates atomically"};
        const int64_t core = launch_.block_index_of[later.core];
        JsonObject* facts = launch_.faults.add(kind, site_of(later.stamp), site_of(earlier.stamp), core);
        if (!facts) return;
        facts->with("allocation", allocation_.describe()).with("low", begin).with("high", end);
        facts->with("core", core).with("verb", kVerbs[static_cast<int>(later.effect)]);
        facts->with("other_core", launch_.block_index_of[earlier.core]);
        facts->with("other_verb", kVerbs[static_cast<int>(earlier.effect)]);
        facts->with("on_cube", is_cube(later)).with("other_on_cube", is_cube(earlier));
    }

    bool is_cube(const Touch& touch) const {
        return launch_.kind_at(touch.core % launch_.cores_per_block) == CoreKind::cube;
    }

    LaunchState& launch_;
    PollOrder& polls_;
    const Allocation& allocation_;
    std::vector<const Touch*>& touches_;
};

void check_core_races(const LaunchEnds& event) {
    LaunchState& launch = event.launch;
    if (launch.stopped() || launch.core_count() < 2) return;
    bool complete = true;
    std::map<uint32_t, std::vector<const Touch*>> by_allocation;
    for (const GlobalLog& log : launch.logs) {
        for (const Touch& touch : log.touches) by_allocation[touch.allocation].push_back(&touch);
        for (const Touch& range : log.left_out) by_allocation[range.allocation].push_back(&range);
    }
    PollOrder polls(launch);
    for (auto& [id, touches] : by_allocation)
        complete &= RaceFinder(launch, polls, *allocations()[id], touches).run();
    if (!complete || polls.gave_up()) report_now("limit.race-log", launch.site, 0, {});
}

Subscription core_race_check{check_core_races};

}  // namespace
}  // namespace tilewright
