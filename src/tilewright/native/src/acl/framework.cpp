#include "acl/framework.h"

#include <deque>
#include <set>

#include "acl/status.h"
#include "acl/stream_races.h"
#include "link/faults.h"
#include "link/settings.h"
#include "machine/events.h"
#include "machine/signals.h"

namespace tilewright::framework {
namespace {

constexpr size_t kMaxReleasedKept = 32;
constexpr int64_t kMaxReleasedBytesKept = 256 << 20;

struct Tensors {
    std::map<const void*, int64_t> bytes_at;
    // Those that a kernel was given, and what was computed from their undefined values.
    std::set<const Allocation*> of_kernels;
    // With a lock of their own, since Python may release a tensor while another thread holds the device.
    std::mutex mutex;
    std::deque<const void*> released;
    int64_t live_bytes = 0, peak_bytes = 0, released_bytes = 0;
};

Tensors& tensors() {
    static auto& all = *new Tensors;
    return all;
}

void free_released(size_t max_kept, int64_t max_bytes_kept) {
    Tensors& all = tensors();
    while (all.released.size() > max_kept || all.released_bytes > max_bytes_kept) {
        const void* address = all.released.front();
        all.released.pop_front();
        all.released_bytes -= all.bytes_at.extract(address).mapped();
        all.of_kernels.erase(allocation_at(address));
        forget_uses(static_cast<const uint8_t*>(address));
        release_device_memory(address);
    }
}

void note_kernels_tensor(const AllocationSettled& event) {
    const std::lock_guard lock(tensors().mutex);
    if (tensors().bytes_at.contains(event.allocation.data())) tensors().of_kernels.insert(&event.allocation);
}

Subscription kernels_tensors{note_kernels_tensor};

// Visits the start of each part that the first `inner_axes` axes make up.
template <typename Visit>
void for_each_part(const View& view, size_t inner_axes, size_t axis_count, int64_t offset,
                   const Visit& visit) {
    if (axis_count <= inner_axes) return visit(offset);
    const auto [count, pitch] = view.axes[axis_count - 1];
    for (int64_t index = 0; index < count; ++index)
        for_each_part(view, inner_axes, axis_count - 1, offset + index * pitch, visit);
}

template <typename Visit>
void for_each_run(const Allocation& allocation, const View& view, const Visit& visit) {
    for_each_part(view, 0, view.axes.size(), allocation.offset_of(view.address),
                  [&](int64_t begin) { visit(begin, begin + view.bytes); });
}

bool is_undefined(const Allocation& allocation, int64_t begin, int64_t end) {
    bool found = false;
    if (allocation.plainly_defined(begin, end)) return false;
    allocation.for_each_unwritten(begin, end, [&](int64_t, int64_t) { found = true; });
    allocation.for_each_taint(begin, end, [&](const Allocation::Taint&) { found = true; });
    return found;
}

}  // namespace

View view_of(const void* address, int64_t element_bytes, std::span<const int64_t> shape,
             std::span<const int64_t> strides) {
    View view{static_cast<const uint8_t*>(address), element_bytes, {}};
    std::multimap<int64_t, int64_t> counts_by_pitch;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && strides[axis])
            counts_by_pitch.emplace(strides[axis] * element_bytes, shape[axis]);
    }
    for (const auto& [pitch, count] : counts_by_pitch) {
        if (view.axes.empty() && pitch == view.bytes) {
            view.bytes *= count;
        } else {
            view.axes.push_back({count, pitch});
        }
    }
    return view;
}

void* allocate(uint64_t bytes, Place place) {
    const auto held = hold_device();
    const std::lock_guard lock(tensors().mutex);
    const int64_t room = settings().max_memory_bytes - tensors().live_bytes - static_cast<int64_t>(bytes);
    free_released(kMaxReleasedKept, std::clamp<int64_t>(room, 0, kMaxReleasedBytesKept));
    AllocationRequest request;
    request.site = Site::here(place.file, "", place.line);
    request.bytes = bytes;
    request.slack_bytes = malloc_slack(bytes);
    request.hidden_from_host = !settings().host_shares_memory;
    uint8_t* address = allocate_device_memory(request);
    if (!address) return nullptr;
    tensors().live_bytes += tensors().bytes_at[address] = bytes;
    tensors().peak_bytes = std::max(tensors().peak_bytes, tensors().live_bytes);
    return allocation_at(address)
        ->data();  // Looking it up opens it, for a built-in operator that is running.
}

void release(void* address) {
    Tensors& all = tensors();
    const std::lock_guard lock(all.mutex);
    all.released.push_back(address);
    all.released_bytes += all.bytes_at.at(address);
    all.live_bytes -= all.bytes_at.at(address);
}

struct BuiltIn::State {
    DeviceHold held = hold_device();
    Task task;
    bool read_undefined = false, read_kernels_undefined = false;

    // Null for an empty tensor, and for one in host memory.
    Allocation* use(const View& view, Effect effect) const {
        Allocation* allocation = view.bytes ? allocation_at(view.address) : nullptr;
        if (!allocation) return nullptr;
        const bool has_rows = !view.axes.empty() && view.axes[0].pitch >= view.bytes;
        const View::Axis first = has_rows ? view.axes[0] : View::Axis{1, 0};
        for_each_part(
            view, has_rows, view.axes.size(), allocation->offset_of(view.address), [&](int64_t offset) {
                const Rows rows{offset, view.bytes, first.pitch, first.count};
                note_task_use({allocation->data(), allocation->bytes, allocation, rows, effect}, task);
            });
        return allocation;
    }
};

BuiltIn::BuiltIn(const char* name, Place place, void* stream) : state_(new State) {
    take_over_signals();
    state_->task = enqueue(stream, intern({name, Site::here(place.file, "", place.line)}));
}

BuiltIn::~BuiltIn() = default;

void BuiltIn::reads(const View& view) {
    const Allocation* allocation = state_->use(view, Effect::read);
    if (!allocation || allocation->plainly_defined(0, allocation->bytes)) return;
    bool found = false;
    for_each_run(*allocation, view,
                 [&](int64_t begin, int64_t end) { found = found || is_undefined(*allocation, begin, end); });
    state_->read_undefined |= found;
    state_->read_kernels_undefined |= found && tensors().of_kernels.contains(allocation);
}

void BuiltIn::writes(const View& view) { state_->use(view, Effect::write); }

void BuiltIn::takes_as_result(const View& view) {
    const Allocation* allocation = view.bytes ? allocation_at(view.address) : nullptr;
    if (!state_->read_kernels_undefined || !tensors().of_kernels.contains(allocation)) return;
    bool is_reported = false;  // The first run with such values stands for all.
    for_each_run(*allocation, view, [&](int64_t begin, int64_t end) {
        if (is_reported || !(is_reported = is_undefined(*allocation, begin, end))) return;
        publish(HostRead{*allocation, begin, end, state_->task.site});
    });
}

void BuiltIn::has_written(const View& view) {
    Allocation* allocation = view.bytes ? allocation_at(view.address) : nullptr;
    if (!allocation) return;
    if (state_->read_kernels_undefined) tensors().of_kernels.insert(allocation);
    if (state_->read_undefined) return;
    for_each_run(*allocation, view,
                 [&](int64_t begin, int64_t end) { allocation->note_host_write(begin, end); });
}

}  // namespace tilewright::framework

void tilewright_report_unsupported(const char* what, const char* file, int line) {
    using namespace tilewright;
    const auto held = hold_device();
    report_now("unsupported", {"", Site::here(file, "", line)}, JsonObject().with("what", what));
}

using tilewright::framework::tensors;

int64_t tilewright_tensor_bytes(int at_peak) {
    const std::lock_guard lock(tensors().mutex);
    return at_peak ? tensors().peak_bytes : tensors().live_bytes;
}

void tilewright_reset_peak_bytes() {
    const std::lock_guard lock(tensors().mutex);
    tensors().peak_bytes = tensors().live_bytes;
}
