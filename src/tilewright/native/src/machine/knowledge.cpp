#include "machine/knowledge.h"

namespace tilewright {

Clock Knowledge::of(int64_t core) const {
    Clock clock = {};
    if (core >= first_core && core < first_core + kMaxCoresPerBlock) clock = in_block[core - first_core];
    if (in_launch && core < std::ssize(*in_launch)) join(clock, (*in_launch)[core]);
    return clock;
}

void Knowledge::learn(const Knowledge& other) {
    time = std::max(time, other.time) + 1;
    const bool same_block = other.first_core == first_core;
    for (int i = 0; same_block && i < kMaxCoresPerBlock; ++i) join(in_block[i], other.in_block[i]);
    if (same_block && (!other.in_launch || other.in_launch == in_launch)) return;

    auto merged = in_launch ? *in_launch : std::vector<Clock>();
    const size_t others = other.in_launch ? other.in_launch->size() : 0;
    merged.resize(
        std::max({merged.size(), others, static_cast<size_t>(other.first_core + kMaxCoresPerBlock)}));
    for (size_t core = 0; core < merged.size(); ++core) join(merged[core], other.of(core));
    const bool is_others = other.in_launch && merged == *other.in_launch;
    in_launch = is_others ? other.in_launch : std::make_shared<const std::vector<Clock>>(std::move(merged));
}

}  // namespace tilewright
