#include "machine/allocation.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "link/settings.h"

namespace tilewright {
namespace {

// Later taints are still tracked, but are reported with the origin of the nearest one kept.
constexpr size_t kMaxTaintsKept = 1024;
constexpr int64_t kHugePageBytes = 2 << 20;

struct {
    int64_t count = 0;
    int64_t latest_in_part = 0;  // counting from 1
    SiteId latest_site = 0;
} launches;

// So that a launch pays no page faults.
void touch_pages(const volatile uint8_t* data, int64_t bytes) {
    const int64_t step = page_bytes();
    for (int64_t offset = 0; offset < bytes; offset += step) static_cast<void>(+data[offset]);
}

}  // namespace

Allocation::Allocation(uint32_t id, const AllocationRequest& request)
    : id(id),
      name(request.name),
      site(intern({"", request.site})),
      bytes(request.bytes),
      usable_bytes(request.bytes + request.slack_bytes),
      role(request.role),
      type(request.type),
      hidden_from_host(request.hidden_from_host),
      launches_before_(launches.count),
      region_(usable_bytes, 0, request.shared_file, Spacing::apart_if_room),
      all_written_(request.initialised),
      written_(usable_bytes),
      stored_(usable_bytes),
      contested_(usable_bytes),
      tainted_(usable_bytes) {
    if (!data()) return;
    // Advice keeps a mapping from merging with its guards, and a process may have only 65,530 mappings.
    if (mapped_bytes() >= kHugePageBytes)
        madvise(data(), mapped_bytes(), settings().no_data ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    const int64_t kept = request.initialised || settings().timing_only ? bytes : 0;
    if (!kept && !settings().timing_only) populate(data(), mapped_bytes());
    if (!read_only() && !settings().timing_only) stored_.populate();
    poison(data() + kept, mapped_bytes() - kept);
    if (!settings().timing_only) touch_pages(data(), kept);
}

JsonObject Allocation::describe() const {
    JsonObject facts;
    facts.with("name", name).with("allocated_at", describe_site(site)).with("bytes", bytes);
    return facts.with("type", name_of(type)).with("element_bytes", std::max(bits_of(type) / 8, 1));
}

void Allocation::for_each_unwritten(int64_t begin, int64_t end, const RunVisitor& visit) const {
    // Judged by words of 4 B, since data may well hold a byte or two of the poison pattern.
    const auto visit_poison = [&](int64_t first, int64_t last) {
        if (settings().no_data || is_poison(data() + first, last - first)) return visit(first, last);
        int64_t run = first;
        for (int64_t at = first, next; at < last; at = next) {
            next = std::min((at | 3) + 1, last);
            if (is_poison(data() + at, next - at)) continue;
            if (run < at) visit(run, at);
            run = next;
        }
        if (run < last) visit(run, last);
    };
    written_.for_each_run(
        all_written_ ? std::max(begin, bytes) : begin, end, false,
        [&](int64_t first, int64_t last) { stored_.for_each_run(first, last, false, visit_poison); });
}

void Allocation::for_each_taint(int64_t begin, int64_t end,
                                const std::function<void(const Taint&)>& visit) const {
    if (tainted_.find(begin, end, true) >= end) return;
    const std::lock_guard lock(taint_mutex_);
    tainted_.for_each_run(begin, end, true, [&](int64_t first, int64_t last) {
        const auto holds_first = [&](const Taint& taint) {
            return taint.begin <= first && first < taint.end;
        };
        const auto latest = std::find_if(taints_.rbegin(), taints_.rend(), holds_first);
        const Taint& taint = latest == taints_.rend() ? taints_.back() : *latest;
        visit({first, last, taint.origin, taint.site, taint.core});
    });
}

bool Allocation::note_any_store(int64_t begin, int64_t end, const uint8_t* values) {
    bool changes = false;
    stored_.for_each_run(begin, end, true, [&](int64_t first, int64_t last) {
        if (!rewritten()) rewritten_ = true;
        if (std::memcmp(data() + first, values + (first - begin), last - first) == 0) return;
        contested_.add(first, last);
        changes = true;
    });
    stored_.add(begin, end);
    if (tainted_.find(begin, end, true) < end) {
        const std::lock_guard lock(taint_mutex_);
        tainted_.remove(begin, end);
    }
    return changes;
}

void Allocation::note_taint(const Taint& taint) {
    const std::lock_guard lock(taint_mutex_);
    if (taints_.size() == kMaxTaintsKept) taints_.pop_back();
    taints_.push_back(taint);
    tainted_.add(taint.begin, taint.end);
}

void Allocation::note_written(int64_t begin, int64_t end) {
    if (begin == 0 && end >= bytes) all_written_ = true;
    written_.add(all_written_ ? std::max(begin, bytes) : begin, end);
}

void Allocation::note_host_write(int64_t begin, int64_t end) {
    note_written(begin, end);
    if (!tainted_.empty()) tainted_.remove(begin, end);
}

void Allocation::note_host_copy(int64_t begin, const Allocation& source, int64_t source_begin,
                                int64_t count) {
    // Unwritten bytes arrive as poison, and so stay unwritten if they are left out here.
    const int64_t shift = begin - source_begin;
    std::vector<Taint> taints;
    source.for_each_taint(source_begin, source_begin + count,
                          [&](const Taint& taint) { taints.push_back(taint); });
    int64_t next = begin;
    source.for_each_unwritten(source_begin, source_begin + count, [&](int64_t first, int64_t last) {
        note_host_write(next, first + shift);
        next = last + shift;
    });
    note_host_write(next, begin + count);
    for (Taint taint : taints)
        note_taint({taint.begin + shift, taint.end + shift, taint.origin, taint.site, taint.core});
}

void count_launch(SiteId site, bool fully_run) {
    ++launches.count;
    launches.latest_site = site;
    if (!fully_run) launches.latest_in_part = launches.count;
}

SiteId Allocation::launched_at() const {
    return launches.count > launches_before_ ? launches.latest_site : 0;
}
bool Allocation::fully_run() const { return launches.latest_in_part <= launches_before_; }

void Allocation::begin_launch() {
    if (!settings().timing_only) skipped_at = 0;
    if (role != Role::host_visible || all_written_) return;
    int64_t next = 0;
    for_each_unwritten(0, bytes, [&](int64_t first, int64_t last) {
        note_written(next, first);
        next = last;
    });
    note_written(next, bytes);
}

void Allocation::end_launch() {
    stored_.for_each_run(all_written_ ? bytes : 0, usable_bytes, true,
                         [&](int64_t first, int64_t last) { note_written(first, last); });
    stored_.clear();
    contested_.clear();
    rewritten_ = false;
    is_launch_input = false;
}

Origin global_origin(const Allocation& allocation, int64_t begin, int64_t end, SiteId reader,
                     const std::function<void(int64_t, int64_t, Origin)>& visit) {
    Origin found = 0;
    const auto note = [&](int64_t first, int64_t last, Origin origin) {
        if (first >= last) return;
        found = worse(found, origin);
        if (visit) visit(first, last, origin);
    };
    const int64_t low = std::clamp<int64_t>(begin, 0, allocation.usable_bytes);
    const int64_t high = std::clamp<int64_t>(end, 0, allocation.usable_bytes);
    const auto outside = [&] { return origin_of(Cause::gm_outside, reader); };
    if (begin < 0) note(begin, std::min<int64_t>(end, 0), outside());
    allocation.for_each_unwritten(low, high, [&](int64_t first, int64_t last) {
        if (first < allocation.bytes)
            note(first, std::min(last, allocation.bytes), origin_of(Cause::gm_unwritten, reader));
        if (last > allocation.bytes) note(std::max(first, allocation.bytes), last, outside());
    });
    allocation.for_each_taint(
        low, high, [&](const Allocation::Taint& taint) { note(taint.begin, taint.end, taint.origin); });
    if (end > allocation.usable_bytes) note(std::max(begin, allocation.usable_bytes), end, outside());
    return found;
}

}  // namespace tilewright
