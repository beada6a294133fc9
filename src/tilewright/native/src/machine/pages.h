// Zeroed arrays that cost no memory until they are touched, and the pattern that unwritten memory holds.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilewright {

// Ends the process with a report if the host has no memory left.
void* map_zeroed(size_t bytes);
void unmap(void* address, size_t bytes);
// Makes the pages ready to be written. One call costs much less than a fault for each.
void populate(void* address, size_t bytes);
int64_t page_bytes();

template <typename T>
class Pages {
public:
    explicit Pages(size_t count)
        : bytes_(count * sizeof(T) + 1), items_(static_cast<T*>(map_zeroed(bytes_))) {}
    ~Pages() { unmap(items_, bytes_); }
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;

    T& operator[](size_t index) const { return items_[index]; }
    T* data() const { return items_; }
    void populate() const { tilewright::populate(items_, bytes_); }

private:
    size_t bytes_;
    T* items_;
};

// The address space keeps only so many regions apart. Those that may be many give way to the others.
enum class Spacing : uint8_t { apart, apart_if_room };

// Accessible memory with inaccessible memory on both sides, so that a stray raw pointer faults.
class GuardedRegion {
public:
    static constexpr int64_t kGuardBytes = 64 << 10;

    // `file` is mapped in it unless it is -1. Where the host allows, it starts at a multiple of 4 GiB, far
    // from all else: kernels cut UB addresses to 32 bits, and a wild GM index is traced to its allocation.
    GuardedRegion(int64_t bytes, int64_t guard_behind_bytes, int file = -1, Spacing spacing = Spacing::apart);
    ~GuardedRegion();
    GuardedRegion(const GuardedRegion&) = delete;
    GuardedRegion& operator=(const GuardedRegion&) = delete;

    // Null if the host refused.
    uint8_t* data() const { return data_; }
    int64_t bytes() const { return bytes_; }

private:
    int64_t bytes_;
    int64_t reserved_bytes_;
    int slot_;  // -1 for none
    uint8_t* data_ = nullptr;
};

// 0x7FA5 repeated is a NaN as half, bfloat16 and float, and a large number as an index.
void poison(uint8_t* address, int64_t bytes);
bool is_poison(const uint8_t* address, int64_t bytes);

}  // namespace tilewright
