// What the functions of AscendCL share.
#pragma once

#include <mutex>

#include "acl/acl_base.h"
#include "machine/device_memory.h"

namespace tilewright {

// Hands a result back through the caller's pointer.
template <typename T, typename Value>
aclError set_result(T* result, Value value) {
    if (!result) return ACL_ERROR_INVALID_PARAM;
    *result = value;
    return ACL_SUCCESS;
}

struct DeviceHold {
    std::unique_lock<std::recursive_mutex> lock;
    DeviceAtWork working;
};

// How many of the program's calls have used the device.
inline uint64_t device_holds = 0;

// A program may call from several threads, and the emulated device does one thing at a time.
// The holder may access device memory.
inline DeviceHold hold_device() {
    static auto& device = *new std::recursive_mutex;
    std::unique_lock lock(device);
    device_holds += !device_is_working();
    return {std::move(lock), {}};
}

}  // namespace tilewright
