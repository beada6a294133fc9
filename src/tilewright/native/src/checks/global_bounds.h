// GM operands lie inside their allocation, and kernels leave their inputs alone.
#pragma once

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

inline Allocation* allocation_of(const Ref& ref) { return allocations()[ref.owner]; }

// Whether a pointer into no allocation may be read: a constant table in the kernel's own image.
bool is_constant_table(const uint8_t* address);

// Stops the core if the operand belongs to no allocation.
void check_global_access(Core& core, SiteId site, const Access& access);

void report_raw_overrun(LaunchState& launch, const Allocation& allocation, int64_t offset);

}  // namespace tilewright
