// Local operands lie inside their buffer, are aligned, and belong to a tensor that is still held.
#pragma once

#include "machine/core.h"

namespace tilewright {

// Stops the core if the access leaves its memory altogether.
void check_local_access(Core& core, SiteId site, const Access& access);

// The quick test for a scalar: if it passes, check_local_access() would find nothing.
inline bool is_plainly_inside(Core& core, const Ref& ref, const uint8_t* address, int64_t bytes) {
    if (address < ref.begin || address + bytes > ref.end || address + bytes > core.memory.end(ref.space))
        return false;
    const Buffer* buffer = core.buffers.find(ref.owner);
    return !buffer || (buffer->lease == ref.lease && buffer->state != Buffer::State::free);
}

}  // namespace tilewright
