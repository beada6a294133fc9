// The copy that aclnn makes of an input that is not contiguous, for an operator with AutoContiguous().
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tilewright {

struct ContiguousCopy {
    const uint8_t* from;
    int64_t element_bytes;
    std::vector<int64_t> shape, strides;
    std::shared_ptr<void> to{};

    // As a task of the stream.
    void make(void* stream) const;
};

// Those that the parent has asked for since the last call.
std::vector<ContiguousCopy> take_contiguous_copies();

}  // namespace tilewright
