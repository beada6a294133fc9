// The order that cores give each other by polling GM, worked out from the logs of a finished launch.
#pragma once

#include <map>
#include <set>

#include "machine/launch_state.h"

namespace tilewright {

// What a core did before it stored a flag comes before what another does after polling that flag. A store
// counts for the polls of its own round of the scheduler, and of later ones.
class PollOrder {
public:
    explicit PollOrder(const LaunchState& launch);

    // Whether the access is one of a wait, which is meant to meet the stores of other cores.
    bool is_poll(const Touch& touch) const {
        return touch.effect == Effect::read && polls_.contains({site_of(touch.stamp), touch.allocation});
    }
    bool has_polls() const { return !edges_.empty(); }
    bool orders(const Touch& earlier, const Touch& later);
    // If so, it has taken some accesses for ordered without looking.
    bool gave_up() const { return steps_ > kMaxSteps; }

private:
    static constexpr int64_t kMaxSteps = 1 << 26, kMaxEdges = 1 << 20;

    struct Edge {
        const Touch* store;
        const Touch* poll;
    };
    // For each core that has one, the number of its first instruction that comes after some access.
    using Frontier = std::map<uint32_t, int64_t>;

    void link(bool (*is_wanted)(const PollOrder&, const Touch&));
    const Knowledge& knowledge(const Touch& touch) const {
        return launch_.logs[touch.core].epochs[touch.epoch];
    }
    bool follows(const Touch& store, const Touch& earlier) const;
    bool is_beyond(const Touch& touch, const Frontier& frontier);
    const Frontier& frontier_of(const Touch& earlier);

    const LaunchState& launch_;
    std::set<std::pair<SiteId, uint32_t>> polls_;  // each line, with the allocation that it polls
    std::vector<Edge> edges_;
    std::map<const Touch*, Frontier> frontiers_;
    int64_t steps_ = 0;
};

}  // namespace tilewright
