// What a core knows to be finished on the other cores of its launch.
#pragma once

#include <memory>
#include <vector>

#include "machine/order.h"

namespace tilewright {

inline constexpr int kMaxCoresPerBlock = 3;

// The cores of a block signal each other often, and the whole launch seldom, so the large part is shared.
struct Knowledge {
    // Rises at every signal sent or received. If one access is ordered before another, its time is lower.
    int64_t time = 0;
    int64_t first_core = 0;  // of the block, among the cores of the launch
    std::array<Clock, kMaxCoresPerBlock> in_block = {};
    std::shared_ptr<const std::vector<Clock>> in_launch;

    Clock of(int64_t core) const;
    void learn(const Knowledge& other);
};

}  // namespace tilewright
