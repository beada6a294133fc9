// Addresses in local memory for kernels that use no tensors.
#include "machine/core.h"
#include "tilewright/local_address.h"
#include "tilewright/tensor.h"
#include "tilewright/vector.h"

namespace tilewright {
namespace {

struct UbStack {
    int64_t top = 0;
};

}  // namespace

uintptr_t host_address(Space space, uintptr_t address) {
    constexpr uintptr_t kBeyondLocalAddresses = 1 << 24;
    if (address >= kBeyondLocalAddresses || !running_core || !running_core->memory.has(space)) return address;
    expose_local_memory();
    return reinterpret_cast<uintptr_t>(local_base(space)) + address;
}

UbArray::UbArray(int64_t bytes, Site site) : offset_(current_core().state<UbStack>().top) {
    address_ = local_at({"__ubuf__ array", site}, Space::UB, offset_, bytes).address;
    current_core().state<UbStack>().top = offset_ + round_up(bytes, kBlockBytes);
    expose_local_memory();
}

UbArray::~UbArray() { current_core().state<UbStack>().top = offset_; }

}  // namespace tilewright
