// SSBuffer: 1 KiB for each core, which the cores of a mixed kernel share. Accesses to it are not checked.
#include "tilewright/ssbuffer.h"

#include "machine/core.h"
#include "machine/pages.h"

namespace tilewright {
namespace {

struct SsBuffer {
    SsBuffer() { poison(region.data(), region.bytes()); }

    GuardedRegion region{page_bytes(), GuardedRegion::kGuardBytes, -1, Spacing::apart_if_room};
};

}  // namespace

void* ssbuffer() {
    const Block& block = *current_core().block;
    const GuardedRegion& region = block.cores[0]->state<SsBuffer>().region;
    // It ends where the guard begins, so that an overrun faults.
    return region.data() + region.bytes() - (block.core_count > 1 ? 3072 : 1024);
}

}  // namespace tilewright
