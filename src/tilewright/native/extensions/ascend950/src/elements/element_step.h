// A vector instruction that reads and writes single elements, and passes undefined ones on.
#pragma once

#include "instructions/vector/formats.h"
#include "instructions/vector/vector_step.h"
#include "tilewright/elements.h"

namespace tilewright {

class ElementStep : public VectorStep {
public:
    explicit ElementStep(const Call& call) : VectorStep(call, "elements") {}

    // For `count` adjacent elements.
    void reads_elements(const Operand& tensor, const char* role, int64_t count) {
        reads(tensor, role, {count * tensor.element_bytes});
    }
    void writes_elements(const Operand& tensor, const char* role, int64_t count) {
        writes(tensor, role, {count * tensor.element_bytes});
    }
    bool admit_elements(const Operand& tensor, int64_t count) {
        return admit(ceil_div(count * tensor.element_bytes, kRepeatBytes));
    }

    // What put() stores is undefined if anything was that get() has read since `origin` was last cleared.
    uint64_t get(const uint8_t* address, int64_t bytes) {
        uint64_t bits = 0;
        std::memcpy(&bits, address, bytes);
        if (!inputs_defined()) origin = worse(origin, core.shadow.origin(address, bytes));
        return bits;
    }
    void put(uint8_t* address, int64_t bytes, uint64_t bits) {
        std::memcpy(address, &bits, bytes);
        if (!inputs_defined()) core.shadow.set(address, bytes, origin);
    }
    Scalar get(const Operand& tensor, int64_t index) {
        return {get(tensor.ref.address + index * tensor.element_bytes, tensor.element_bytes), tensor.type};
    }
    void put(const Operand& tensor, int64_t index, uint64_t bits) {
        put(tensor.ref.address + index * tensor.element_bytes, tensor.element_bytes, bits);
    }

    Origin origin = 0;
};

}  // namespace tilewright
