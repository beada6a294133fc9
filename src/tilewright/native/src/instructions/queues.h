// What the pools ask of the queues.
#pragma once

#include "machine/core.h"
#include "tilewright/tensor.h"

namespace tilewright {

void note_queue(Core& core, SiteId site, const QueueKind& kind, int64_t buffer_count);
// Ends the life of the buffers that start in the range of `space`; Space::none stands for all spaces.
void retire_buffers(Core& core, Space space, int64_t begin, int64_t end);

}  // namespace tilewright
