// What the functions of AscendCL share.
#pragma once

#include <mutex>

#include "acl/acl_base.h"

namespace tilewright {

// Hands a result back through the caller's pointer.
template <typename T, typename Value>
aclError give(T* result, Value value) {
    if (!result) return ACL_ERROR_INVALID_PARAM;
    *result = value;
    return ACL_SUCCESS;
}

// A program may call from several threads, and the emulated device does one thing at a time.
inline std::unique_lock<std::mutex> hold_device() {
    static std::mutex device;
    return std::unique_lock(device);
}

}  // namespace tilewright
