// A register instruction that loads or stores. Offsets are in bytes from its pointer.
#pragma once

#include "registers/register_step.h"

namespace tilewright::reg {

bool is_any_on(const Register& mask, int block, int width);
// One bit for each lane, as UB holds a mask.
Zeros bits_of_mask(const Register& mask, int width);

class MemoryStep : public RegisterStep {
public:
    // `through` is the register that is loaded or stored: accesses through the same one keep their order.
    MemoryStep(const Call& call, Effect effect, Pointer pointer, int alignment, const Register& through);

    // Reports bytes outside the pointer's tensor, and stops the core if they are outside UB.
    void require_inside(int64_t offset, int64_t bytes);

    // Into `to`, from its byte `at`. Bytes outside the tensor are undefined, and count as not read.
    void load(Register& to, int at, int64_t offset, int bytes);
    // The bytes must be inside UB, and `from` must have been read.
    void store(int64_t offset, const Register& from, int at, int bytes);
    // The lanes that `mask` enables, or all with no mask.
    void store_lanes(int64_t offset, const Register& from, int at, int bytes, const Register* mask,
                     int width);

    const uint8_t* address() const { return tensor_.address; }

private:
    void find_tensor();
    bool is_held(const Ref& tensor) const;
    void publish_address(int64_t offset, int64_t bytes, int alignment);
    void publish_access(const uint8_t* address, int bytes);
    void follow_stores(Register& to, int at, int64_t begin, int bytes);
    void check_store_order(const uint8_t* values, const uint8_t* address, int bytes);

    const Effect effect_;
    const Type type_;
    const Register& through_;
    uint8_t* const ub_;
    AccessOrder& order_;
    const int64_t number_;
    Ref tensor_;
    const uint8_t *begin_, *end_;  // of what it may reach
};

}  // namespace tilewright::reg
