// One piece of global memory, and what is known of its bytes.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "machine/byte_set.h"
#include "machine/device_memory.h"
#include "machine/shadow.h"
#include "machine/touch.h"

namespace tilewright {

// However wild an offset is, sizes can be added to this without overflow.
inline int64_t capped_offset(int64_t bytes) { return std::clamp<int64_t>(bytes, -(1ll << 60), 1ll << 60); }

class Allocation {
public:
    // Undefined values that a kernel stored.
    struct Taint {
        int64_t begin;
        int64_t end;
        Origin origin;
        SiteId site;
        int64_t core;
    };
    using RunVisitor = std::function<void(int64_t begin, int64_t end)>;

    Allocation(uint32_t id, const AllocationRequest& request);

    uint8_t* data() const { return region_.data(); }
    int64_t offset_of(const uint8_t* address) const { return capped_offset(address - data()); }
    int64_t mapped_bytes() const { return region_.bytes(); }
    bool read_only() const { return role == Role::input || role == Role::tiling || is_launch_input; }
    // Nothing may write an input, so reading one can conflict with nothing.
    bool may_conflict(Effect effect) const { return effect != Effect::read || !read_only(); }
    // {"name", "allocated_at", "bytes", "type", "element_bytes"}
    JsonObject describe() const;

    // Whether the range is plainly defined. If not, only the slower questions below can tell.
    bool plainly_defined(int64_t begin, int64_t end) const {
        return (all_written_ ? end <= bytes : stored_.find(begin, end, false) == end) && tainted_.empty();
    }
    bool stored_in_launch(int64_t begin, int64_t end) const { return stored_.find(begin, end, true) < end; }
    // Runs that nothing wrote. Stores through raw pointers are not seen, so changed bytes count as written.
    void for_each_unwritten(int64_t begin, int64_t end, const RunVisitor& visit) const;
    void for_each_taint(int64_t begin, int64_t end, const std::function<void(const Taint&)>& visit) const;

    // Call before a kernel's store, with the new bytes. True if they change what this launch had stored.
    bool note_store(int64_t begin, int64_t end, const void* values) {
        if (tainted_.empty() && stored_.add_if_new(begin, end - begin)) return false;
        return note_any_store(begin, end, static_cast<const uint8_t*>(values));
    }
    // The quick way for a store through the scalar cache; false if it needs note_store(). It takes no lock,
    // since two cores that store to one line at once are an error anyway.
    bool note_first_cached_store(int64_t begin, int64_t count) {
        return tainted_.empty() && stored_.add_if_new<false>(begin, count);
    }
    void note_atomic(int64_t begin, int64_t end) { stored_.add(begin, end); }
    void note_store_without_data(int64_t begin, int64_t end) { stored_.add(begin, end); }
    void note_taint(const Taint& taint);
    void note_host_write(int64_t begin, int64_t end);
    void note_host_copy(int64_t begin, const Allocation& source, int64_t source_begin, int64_t count);

    // Whether this launch stored to any byte twice; and whether it stored different values in the range.
    bool rewritten() const { return rewritten_.load(std::memory_order_relaxed); }
    bool contested(int64_t begin, int64_t end) const { return contested_.find(begin, end, true) < end; }

    // The latest launch since it was made, or 0.
    SiteId launched_at() const;
    // False once a launch has ended early or run only in part, after which gaps in it say nothing.
    bool fully_run() const;

    void begin_launch();
    void end_launch();

    const uint32_t id;
    const std::string name;
    const SiteId site;
    const int64_t bytes;
    const int64_t usable_bytes;  // with the slack
    const Role role;
    const Type type;
    const bool hidden_from_host;

    // Of the latest launch that stored here: its stores in order, with `core` as the block index.
    std::vector<Touch> stores;
    bool read_by_kernel = false;
    bool is_launch_input = false;  // see Settings::constant_inputs
    // A store that a timing-only run left out.
    std::atomic<SiteId> skipped_at = 0;
    // For allocation_table.cpp.
    std::atomic<bool> is_open = false, is_in_launch = false;

private:
    bool note_any_store(int64_t begin, int64_t end, const uint8_t* values);
    void note_written(int64_t begin, int64_t end);

    const int64_t launches_before_;
    GuardedRegion region_;
    bool all_written_;
    std::atomic<bool> rewritten_ = false;
    ByteSet written_;  // before this launch
    ByteSet stored_;
    ByteSet contested_;
    mutable std::mutex taint_mutex_;
    ByteSet tainted_;
    std::vector<Taint> taints_;
};

// Not a function's static, whose guard each scalar access would test.
[[gnu::visibility("hidden")]] inline auto& allocations_by_id = *new std::vector<Allocation*>(1);

// Null for 0, and for an id that has been released. Nothing is allocated or released during a launch.
inline std::vector<Allocation*>& allocations() { return allocations_by_id; }

inline Allocation* allocation_of(const Ref& ref) { return allocations()[ref.owner]; }

// Null if the host has no room for it.
Allocation* add_allocation(const AllocationRequest& request);
void remove_allocation(Allocation* allocation);
int64_t live_bytes();

// The allocation that the address lies in, or else the one that it most likely ran out of; or null.
// To be found is how an allocation joins a launch, so keep none from one launch to the next.
Allocation* allocation_near(const void* address);
// Only one that it lies in, counting the slack.
Allocation* allocation_at(const void* address);

// Between these two, each allocation that is found begins the launch. The second returns them, by id.
void begin_launch_allocations();
std::vector<Allocation*> end_launch_allocations();
void count_launch(SiteId site, bool fully_run);

// The origin of an undefined byte of the range, which may reach outside the allocation; or 0.
// `visit`, if given, is told of each undefined run.
Origin global_origin(const Allocation& allocation, int64_t begin, int64_t end, SiteId reader,
                     const std::function<void(int64_t begin, int64_t end, Origin)>& visit = nullptr);

// Calls visit(allocation, rows) for the parts of an access to GM that start inside its allocation.
template <typename Visit>
void for_each_rows(const Access& access, Visit&& visit) {
    Allocation* allocation = allocation_of(access.ref);
    if (!allocation) return;
    const Footprint whole = access.footprint.merged();
    const bool has_rows = whole.inner.count > 1 && whole.inner.bytes > whole.bytes;
    Footprint starts = whole;
    if (has_rows) starts.inner = {};
    starts.for_each_span([&](int64_t offset, int64_t bytes) {
        const int64_t begin = allocation->offset_of(access.ref.address) + offset;
        const Rows rows =
            has_rows ? Rows{begin, bytes, whole.inner.bytes, whole.inner.count} : Rows{begin, bytes};
        if (rows.offset >= 0 && rows.offset < allocation->usable_bytes) visit(*allocation, rows);
    });
}

// The same, unless the access only reads an input.
template <typename Visit>
void for_each_conflicting_rows(const Access& access, Visit&& visit) {
    const Allocation* allocation = allocation_of(access.ref);
    if (allocation && allocation->may_conflict(access.effect)) for_each_rows(access, visit);
}

}  // namespace tilewright
