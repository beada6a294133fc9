// Cores that wait for each other by polling GM: telling a poll from a read, and letting it see each store.
#pragma once

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

// For a read that keeps repeating, which may let other cores run; or for one in a loop that can only wait.
void note_possible_poll(Core& core, const Allocation& allocation, const Rows& rows, SiteId site,
                        int64_t repeats);

// Lets other cores run before a small store, if it may be to a flag.
void hold_back_flag(Core& core, const Allocation& allocation, int64_t offset, bool is_first_few, SiteId site);

}  // namespace tilewright
