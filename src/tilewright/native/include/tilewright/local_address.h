// On the chip an address in a local memory is a small number, and kernels cast numbers to such pointers.
// The build sends those casts through here.
#pragma once

#include "tilewright/operand.h"

namespace tilewright {

// Anything else, such as an address of the host's, stays as it is.
uintptr_t host_address(Space space, uintptr_t address);

template <Space space>
class LocalAddress {
public:
    template <typename From>
    explicit LocalAddress(const From& from) : address_(host_address(space, (uintptr_t)from)) {}
    template <typename T>
    operator T*() const {
        return reinterpret_cast<T*>(address_);
    }
    template <typename Pointer>
    static Pointer cast(const auto& from) {
        return LocalAddress(from);
    }

private:
    uintptr_t address_;
};

}  // namespace tilewright
