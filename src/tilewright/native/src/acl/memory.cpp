// A program's allocations and copies.
#include <cstdlib>
#include <cstring>

#include "acl/acl_rt.h"
#include "acl/graphs.h"
#include "acl/pinned_memory.h"
#include "acl/status.h"
#include "ascendc/cpu_debug.h"
#include "checks/padding.h"
#include "checks/undefined.h"
#include "link/faults.h"
#include "link/settings.h"
#include "machine/device_memory.h"

using namespace tilewright;

namespace {

uint8_t* allocate(size_t bytes, Role role, Site site) {
    const auto held = hold_device();
    AllocationRequest request;
    request.site = site;
    request.bytes = bytes;
    request.slack_bytes = malloc_slack(bytes);
    request.role = role;
    request.hidden_from_host = role == Role::unknown && !settings().host_shares_memory;
    uint8_t* address = allocate_device_memory(request);
    if (!address) exit_after_fault();
    return address;
}

bool fits(const Call& call, const void* address, size_t bytes) {
    const auto room = device_bytes_from(address);
    if (!room || bytes <= *room) return true;
    report_now("acl.past-allocation", call, JsonObject().with("bytes", bytes).with("room", *room));
    return false;
}

// Programs seldom look at the status, so a transfer that the runtime would refuse is a finding too.
bool can_write(const Call& call, const void* address, size_t max_bytes, size_t bytes) {
    if (bytes <= max_bytes) return address && fits(call, address, bytes);
    report_now("acl.over-maximum", call, JsonObject().with("bytes", bytes).with("most", max_bytes));
    return false;
}

// The host reads and writes memory from GmAlloc in place, and waits for no stream.
std::optional<MemoryUse> device_use(const void* address, size_t bytes, Effect effect) {
    const Allocation* allocation = allocation_at(address);
    if (!allocation || allocation->role != Role::unknown) return std::nullopt;
    const Rows rows{allocation->offset_of(static_cast<const uint8_t*>(address)), static_cast<int64_t>(bytes)};
    return MemoryUse{allocation->data(), allocation->bytes, allocation, rows, effect};
}

// One side of a copy or a fill, whose bytes the runtime may access while this lives.
class Side {
public:
    Side(const void* address, size_t bytes, Effect effect) : use_(pinned_use(address, bytes, effect)) {
        if (use_) open_pinned(*use_);
        if (!use_) use_ = device_use(address, bytes, effect);
    }
    ~Side() {
        if (use_ && !use_->allocation) close_pinned(*use_, by_task_);
    }

    void check_order(SiteId site, const std::optional<Task>& task) {
        by_task_ = task.has_value();
        if (use_ && task) note_task_use(*use_, *task);
        if (use_ && !task) check_host_call(*use_, site);
    }

private:
    std::optional<MemoryUse> use_;
    bool by_task_ = false;
};

// With no stream, a call acts at once.
using OptionalStream = std::optional<aclrtStream>;

std::optional<Task> task_for(const Call& call, OptionalStream stream) {
    return stream ? std::optional(enqueue(*stream, intern(call))) : std::nullopt;
}

// An asynchronous call on such memory returns only when it is done, and so when its stream is.
bool is_pageable(const void* address) {
    return !device_bytes_from(address) && !pinned_use(address, 1, Effect::read);
}

aclError copy(const Call& call, void* to, size_t max_bytes, const void* from, size_t bytes,
              OptionalStream stream) {
    if (bytes == 0) return ACL_SUCCESS;
    const auto held = hold_device();
    if (!from || !can_write(call, to, max_bytes, bytes) || !fits(call, from, bytes)) {
        return ACL_ERROR_INVALID_PARAM;
    }
    if (stream && tilewright_is_capturing()) {
        add_to_graph([=](void* on) { copy(call, to, max_bytes, from, bytes, on); });
        return ACL_SUCCESS;
    }
    {
        Side source(from, bytes, Effect::read), target(to, bytes, Effect::write);
        const std::optional<Task> task = task_for(call, stream);
        for (Side* side : {&source, &target}) side->check_order(intern(call), task);
        std::memmove(to, from, bytes);
        if (device_bytes_from(to)) {
            host_copied(to, from, bytes);
        } else {
            host_reads(from, bytes, call);
            mark_copy(static_cast<uint8_t*>(to), from, bytes);
        }
    }
    if (stream && (is_pageable(to) || is_pageable(from))) wait_for_stream(*stream);
    return ACL_SUCCESS;
}

aclError fill(const Call& call, void* address, size_t max_bytes, int32_t value, size_t bytes,
              OptionalStream stream) {
    const auto held = hold_device();
    if (!can_write(call, address, max_bytes, bytes)) return ACL_ERROR_INVALID_PARAM;
    if (bytes == 0) return ACL_SUCCESS;
    if (stream && tilewright_is_capturing()) {
        add_to_graph([=](void* on) { fill(call, address, max_bytes, value, bytes, on); });
        return ACL_SUCCESS;
    }
    Side target(address, bytes, Effect::write);
    target.check_order(intern(call), task_for(call, stream));
    std::memset(address, value, bytes);
    host_wrote(address, bytes);
    return ACL_SUCCESS;
}

void check_never_freed() {
    for (const Allocation* allocation : allocations()) {
        if (allocation && allocation->role == Role::host_visible) check_possible_output(*allocation);
    }
}

}  // namespace

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy, Site site) {
    return address && size ? set_result(address, allocate(size, Role::unknown, site))
                           : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtFree(void* address) {
    const auto held = hold_device();
    const auto use = device_use(address, device_bytes_from(address).value_or(0), Effect::write);
    if (use && use->base == address) check_free("aclrtFree", *use);
    return release_device_memory(address) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtFreeWithDevSync(void* address) {
    aclrtSynchronizeDevice();
    return aclrtFree(address);
}

aclError aclrtMallocHost(void** address, size_t size) {
    if (!address || size == 0) return ACL_ERROR_INVALID_PARAM;
    const auto held = hold_device();
    *address = allocate_pinned(size);
    return *address ? ACL_SUCCESS : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtFreeHost(void* address) {
    const auto held = hold_device();
    return release_pinned(address) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtFreeHostWithDevSync(void* address) {
    aclrtSynchronizeDevice();
    return aclrtFreeHost(address);
}

// The direction of a copy follows from its addresses, as in the vendor's runtime.
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind, Site site) {
    return copy({"aclrtMemcpy", site}, dst, destMax, src, count, std::nullopt);
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind,
                          aclrtStream stream, Site site) {
    return copy({"aclrtMemcpyAsync", site}, dst, destMax, src, count, stream);
}

aclError aclrtMemset(void* address, size_t maxCount, int32_t value, size_t count, Site site) {
    return fill({"aclrtMemset", site}, address, maxCount, value, count, std::nullopt);
}

aclError aclrtMemsetAsync(void* address, size_t maxCount, int32_t value, size_t count, aclrtStream stream,
                          Site site) {
    return fill({"aclrtMemsetAsync", site}, address, maxCount, value, count, stream);
}

void* AscendC::GmAlloc(size_t size, Site site) {
    [[maybe_unused]] static const int registered = std::atexit(check_never_freed);
    return allocate(size, Role::host_visible, site);
}

void AscendC::GmFree(void* address) {
    if (const auto held = hold_device(); const Allocation* allocation = allocation_at(address)) {
        // Releasing it checks one that kernels only wrote.
        if (allocation->stores.empty() || allocation->read_by_kernel) check_possible_output(*allocation);
    }
    aclrtFree(address);
}
