// Addresses in UB for kernels that use no tensors.
#include "machine/core.h"
#include "tilewright/tensor.h"
#include "tilewright/vector.h"

namespace tilewright {
namespace {

struct UbStack {
    int64_t top = 0;
};

}  // namespace

uint64_t ub_address(const Call& call, uint64_t offset) {
    // A cube core has several memories, and a bare number does not say which is meant.
    if (!current_core().has(Pipe::V)) unsupported(call, "local addresses as numbers on a cube core");
    expose_local_memory();
    return reinterpret_cast<uint64_t>(local_base(Space::UB)) + offset;
}

UbArray::UbArray(int64_t bytes, Site site) : offset_(current_core().state<UbStack>().top) {
    address_ = local_at({"__ubuf__ array", site}, Space::UB, offset_, bytes).address;
    current_core().state<UbStack>().top = offset_ + round_up(bytes, kBlockBytes);
    expose_local_memory();
}

UbArray::~UbArray() { current_core().state<UbStack>().top = offset_; }

}  // namespace tilewright
