// On the chip an address in a local memory is a small number, and kernels cast numbers to such pointers.
// The build sends those casts through here, and the arrays that kernels declare in such a memory.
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

// The bytes of an array that a kernel declares in a local memory. They are stacked from its bottom.
class LocalArray {
public:
    LocalArray(Space space, int64_t bytes, TILEWRIGHT_SITE);
    ~LocalArray();
    LocalArray(const LocalArray&) = delete;
    LocalArray& operator=(const LocalArray&) = delete;
    uint8_t* address() const { return address_; }

private:
    Space space_;
    int64_t offset_;
    uint8_t* address_;
};

}  // namespace tilewright

// What the build puts in place of `__ubuf__ Type name[count];`.
#define TILEWRIGHT_LOCAL_ARRAY(space, name, count, ...)                                                   \
    const ::tilewright::LocalArray name##_bytes_(::tilewright::Space::space, sizeof(__VA_ARGS__[count])); \
    auto& name = *reinterpret_cast<__VA_ARGS__(*)[count]>(name##_bytes_.address())
