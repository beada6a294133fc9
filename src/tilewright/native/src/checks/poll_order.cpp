#include "checks/poll_order.h"

namespace tilewright {

PollOrder::PollOrder(const LaunchState& launch) : launch_(launch) {
    link([](const PollOrder&, const Touch& touch) { return touch.polled; });
    if (edges_.empty()) return;
    for (const Edge& edge : edges_) {
        polls_.emplace(site_of(edge.poll->stamp), edge.poll->allocation);
        // A loop may take its first look before it begins.
        const Touch* before = edge.poll - (edge.poll != launch.logs[edge.poll->core].touches.data());
        if (before->effect == Effect::read && before->allocation == edge.poll->allocation &&
            before->rows.offset == edge.poll->rows.offset && before->rows.end() == edge.poll->rows.end())
            polls_.emplace(site_of(before->stamp), before->allocation);
    }
    // At the same lines, other cores and other rounds may have found their flag set at once.
    edges_.clear();
    link([](const PollOrder& order, const Touch& touch) { return order.is_poll(touch); });
}

void PollOrder::link(bool (*is_wanted)(const PollOrder&, const Touch&)) {
    struct Poll {
        const Touch* touch;
        int64_t last_round;  // of it and all before it, so that they are sorted
    };
    struct Polls {
        Rows range;
        std::map<uint32_t, std::vector<Poll>> by_core;
    };
    std::map<uint32_t, Polls> by_allocation;
    for (const GlobalLog& log : launch_.logs) {
        for (const Touch& poll : log.touches) {
            if (!is_wanted(*this, poll)) continue;
            Polls& polls = by_allocation.try_emplace(poll.allocation, Polls{poll.rows, {}}).first->second;
            polls.range = polls.range.spanning(poll.rows);
            std::vector<Poll>& own = polls.by_core[poll.core];
            own.push_back({&poll, std::max(poll.round, own.empty() ? 0 : own.back().last_round)});
        }
    }
    if (by_allocation.empty()) return;
    for (const GlobalLog& log : launch_.logs) {
        for (const Touch& store : log.touches) {
            const auto found = by_allocation.find(store.allocation);
            if (store.effect == Effect::read || found == by_allocation.end() ||
                !found->second.range.overlap(store.rows))
                continue;
            // The stores of SIMT threads are logged only when they have all ended.
            const int64_t round = store.pipe == Pipe::V ? 0 : store.round;
            const auto sees_it = [&](const Poll& poll) {
                return poll.touch->round >= round && poll.touch->rows.overlap(store.rows);
            };
            for (const auto& [core, polls] : found->second.by_core) {
                if (core == store.core) continue;
                const auto from = std::ranges::lower_bound(polls, round, {}, &Poll::last_round);
                const auto first = std::find_if(from, polls.end(), sees_it);
                if (first != polls.end()) edges_.push_back({&store, first->touch});
                steps_ += std::ssize(edges_) > kMaxEdges ? kMaxSteps : first - from + 1;
            }
            if (gave_up()) return;
        }
    }
}

// Without any poll in between.
bool PollOrder::follows(const Touch& store, const Touch& earlier) const {
    if (store.core != earlier.core)
        return earlier.first <= knowledge(store).of(earlier.core)[index_of(earlier.pipe)];
    // A flag that another pipe sets can overtake a copy of the data.
    const bool may_be_overtaken =
        earlier.effect != Effect::read && earlier.pipe != Pipe::S && earlier.pipe != store.pipe;
    return number_of(earlier.first) <= number_of(may_be_overtaken ? store.copies_done : store.stamp);
}

bool PollOrder::is_beyond(const Touch& touch, const Frontier& frontier) {
    ++steps_;
    const auto own = frontier.find(touch.core);
    if (own != frontier.end() && own->second <= number_of(touch.stamp)) return true;
    const Knowledge& known = knowledge(touch);
    if (!known.time) return false;
    steps_ += std::ssize(frontier);
    return std::ranges::any_of(frontier, [&](const auto& start) {
        return start.second <= number_of(known.of(start.first)[index_of(Pipe::S)]);
    });
}

const PollOrder::Frontier& PollOrder::frontier_of(const Touch& earlier) {
    const auto [found, is_new] = frontiers_.try_emplace(&earlier);
    Frontier& frontier = found->second;
    for (bool grew = is_new; grew && !gave_up();) {
        grew = false;
        steps_ += std::ssize(edges_);
        for (const auto& [store, poll] : edges_) {
            const auto known = frontier.find(poll->core);
            if (known != frontier.end() && known->second <= number_of(poll->first)) continue;
            if (!follows(*store, earlier) && !is_beyond(*store, frontier)) continue;
            frontier[poll->core] = number_of(poll->first);
            grew = true;
        }
    }
    return frontier;
}

bool PollOrder::orders(const Touch& earlier, const Touch& later) {
    return !edges_.empty() && (gave_up() || is_beyond(later, frontier_of(earlier)) || gave_up());
}

}  // namespace tilewright
