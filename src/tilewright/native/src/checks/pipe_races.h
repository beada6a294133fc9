// Accesses by the pipes of one core are ordered, by the user's syncs or by the compiler's.
#pragma once

#include "machine/core.h"

namespace tilewright {

// Where auto-sync or a library would order a hazard, these add the event; any other is reported.
void check_local_order(Core& core, SiteId site, Pipe pipe, int64_t begin, int64_t end, bool writes);
// Returns the site of an unordered store that this one overwrites, for the caller to judge by the values.
SiteId check_global_order(Core& core, SiteId site, Pipe pipe, uint32_t allocation, const Rows& rows,
                          Effect effect);

// For the second of those to look back at.
void remember_copy(Core& core, Pipe pipe, uint32_t allocation, const Rows& rows, Effect effect, Stamp stamp);
void report_overwrite(Core& core, SiteId site, Pipe pipe, SiteId earlier, bool changed_bytes);

}  // namespace tilewright
