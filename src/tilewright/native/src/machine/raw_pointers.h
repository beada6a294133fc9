// What a core needs to know to check a plain load or store, which comes with no tensor and no line.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "common/sites.h"

namespace tilewright {

class Allocation;

struct AddressRange {
    uintptr_t begin = 0;
    uintptr_t bytes = 0;

    bool has(const void* address) const { return reinterpret_cast<uintptr_t>(address) - begin < bytes; }
};

// Plain accesses in this range are not looked at: on a core its stack, and in host code all memory.
inline constexpr AddressRange kAllMemory{0, UINTPTR_MAX};
[[gnu::tls_model("initial-exec"),
  gnu::visibility("hidden")]] inline constinit thread_local AddressRange unwatched = kAllMemory;

// The tensors whose addresses the kernel has taken. A pointer into local memory must stay inside one.
class ExposedTensors {
public:
    void add(const Ref& tensor) {
        for (Ref& known : tensors_) {
            if (known.begin != tensor.begin || known.end != tensor.end) continue;
            known = tensor;
            return;
        }
        overflowed_ |= tensors_.size() == kMaxTensors;
        if (!tensor.end || overflowed_) return add_all();
        if (!all_) tensors_.push_back(tensor);
    }
    // The kernel works out addresses by itself, so only the memory bounds them.
    void add_all() {
        all_ = true;
        tensors_.clear();
    }
    void clear() {
        all_ = overflowed_ = false;
        tensors_.clear();
    }
    const std::vector<Ref>& tensors() const { return tensors_; }
    bool overflowed() const { return overflowed_; }

private:
    static constexpr size_t kMaxTensors = 128;

    std::vector<Ref> tensors_;
    bool all_ = false;
    bool overflowed_ = false;
};

struct RawPointers {
    // One load or store in the compiled kernel, and the memory that it reached last.
    struct Place {
        const void* code = nullptr;
        AddressRange range;
        Allocation* allocation = nullptr;
        SiteId site = 0;             // 0 until it has reached device memory
        Space space = Space::none;   // none for the host's memory, such as a constant table
        uint8_t tensor = 0;          // among the exposed ones
        uintptr_t last_reached = 0;  // by a thread
        // Local memory where it has passed the checks of address and order. That holds until the next call.
        AddressRange passed = {};
        int64_t passed_at = 0;
    };
    // An element that operator() has handed out. An access to it gets the tensor and the line of that call.
    struct Reference {
        AddressRange element;
        Operand tensor;
        SiteId site = 0;
    };
    // A store is seen before it is made. Where its value matters, that is looked at afterwards.
    struct Store {
        Allocation* allocation = nullptr;  // null if there is no such store
        uint8_t* address = nullptr;
        Type type = Type::opaque;
        SiteId site = 0;
        bool overwrites = false;  // bytes that this launch had stored
        std::vector<uint8_t> before;
    };

    // The answer that a probe got for a pointer. It holds until the next call.
    struct Bounds {
        uintptr_t variable = 0;
        uintptr_t value = 0;
        int64_t given_at = 0;
        AddressRange range;
    };

    Place& place_of(const void* code) {
        return places[reinterpret_cast<uintptr_t>(code) / 4 % places.size()];
    }
    void start() {
        exposed.clear();
        note_call();
        store.allocation = nullptr;
    }
    void expose(const Ref& tensor) { exposed.add(tensor), ++calls; }
    void expose_all() { exposed.add_all(), ++calls; }
    void note_call() {
        reference_count = 0;
        ++calls;
    }

    std::array<Place, 512> places;  // valid for one launch
    ExposedTensors exposed;
    std::array<Bounds, 16> bounds;
    std::array<Reference, 4> references;  // the latest since the last instruction
    size_t reference_count = 0;
    int64_t calls = 0;
    Store store;
};

}  // namespace tilewright
