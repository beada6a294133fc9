#include "machine/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>

#include "common/types.h"
#include "link/faults.h"

namespace tilewright {
namespace {

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
// Smaller arrays come from the heap, where they share pages.
constexpr size_t kMinMappedBytes = 4096;
constexpr uintptr_t kFirstSlot = 0x2000'0000'0000;
constexpr uintptr_t kSlotBytes = 64ull << 30;
// The addresses freed last are not used again, so that a pointer which was kept leads nowhere.
constexpr size_t kRestingSlots = 32;
// Past so many slots, regions lie side by side, and still far from the host's own memory.
constexpr int kMaxSlots = 256;
constexpr uintptr_t kCrowdedArea = 0x4800'0000'0000, kCrowdedBytes = 8ull << 40;
constexpr uint8_t kPoison[] = {0xA5, 0x7F};

struct Slots {
    std::mutex mutex;
    int count = 0;
    std::deque<int> freed;
    uintptr_t crowded_bytes = 0;
};

Slots& slots() {
    static auto& the_slots = *new Slots;
    return the_slots;
}

int take_slot(Spacing spacing) {
    const std::lock_guard lock(slots().mutex);
    auto& freed = slots().freed;
    if (freed.size() <= kRestingSlots)
        return spacing == Spacing::apart || slots().count < kMaxSlots ? slots().count++ : -1;
    const int slot = freed.front();
    freed.pop_front();
    return slot;
}

uintptr_t take_crowded_place(int64_t bytes) {
    const std::lock_guard lock(slots().mutex);
    const uintptr_t offset = slots().crowded_bytes % kCrowdedBytes;
    slots().crowded_bytes = offset + bytes;
    return kCrowdedArea + offset;
}

}  // namespace

void* map_zeroed(size_t bytes) {
    void* address = bytes < kMinMappedBytes ? std::calloc(bytes, 1)
                                            : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kPrivate, -1, 0);
    if (!address || address == MAP_FAILED)
        end_process("limit.host-memory", JsonObject().with("bytes", bytes));
    return address;
}

void unmap(void* address, size_t bytes) {
    if (bytes < kMinMappedBytes) return std::free(address);
    munmap(address, bytes);
}

// Linux before 5.14 refuses it, and takes the faults.
void populate(void* address, size_t bytes) {
    constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack
    if (bytes >= kMinMappedBytes) madvise(address, bytes, kPopulateWrite);
}

int64_t page_bytes() { return sysconf(_SC_PAGESIZE); }

GuardedRegion::GuardedRegion(int64_t bytes, int64_t guard_behind_bytes, int file, Spacing spacing)
    : bytes_(round_up(bytes, page_bytes())),
      reserved_bytes_(kGuardBytes + bytes_ + kGuardBytes + guard_behind_bytes),
      slot_(take_slot(spacing)) {
    void* hint = reinterpret_cast<void*>(slot_ < 0 ? take_crowded_place(reserved_bytes_)
                                                   : kFirstSlot + slot_ * kSlotBytes - kGuardBytes);
    void* reserved = mmap(hint, reserved_bytes_, PROT_NONE, kPrivate, -1, 0);
    if (reserved == MAP_FAILED) return;
    uint8_t* inside = static_cast<uint8_t*>(reserved) + kGuardBytes;
    const int sharing = file < 0 ? kPrivate : MAP_SHARED;
    if (bytes_ && mmap(inside, bytes_, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, file, 0) == MAP_FAILED) {
        munmap(reserved, reserved_bytes_);
        return;
    }
    data_ = inside;
}

GuardedRegion::~GuardedRegion() {
    if (data_) munmap(data_ - kGuardBytes, reserved_bytes_);
    const std::lock_guard lock(slots().mutex);
    if (slot_ >= 0) slots().freed.push_back(slot_);
}

void poison(uint8_t* address, int64_t bytes) {
    const uintptr_t phase = reinterpret_cast<uintptr_t>(address);
    const uint8_t pair[] = {kPoison[phase & 1], kPoison[~phase & 1]};
    for (int64_t i = 0; i < bytes / 2; ++i) std::memcpy(address + 2 * i, pair, 2);
    if (bytes > 0 && bytes % 2) address[bytes - 1] = pair[0];
}

bool is_poison(const uint8_t* address, int64_t bytes) {
    const uintptr_t phase = reinterpret_cast<uintptr_t>(address);
    for (int64_t i = 0; i < std::min<int64_t>(bytes, 2); ++i) {
        if (address[i] != kPoison[(phase + i) & 1]) return false;
    }
    return bytes <= 2 || std::memcmp(address, address + 2, bytes - 2) == 0;
}

}  // namespace tilewright
