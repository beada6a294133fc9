#include "checks/undefined.h"

#include <algorithm>
#include <map>

#include "dispatch/stand_ins.h"
#include "link/settings.h"
#include "machine/events.h"

namespace tilewright {
namespace {

constexpr size_t kMaxReportedRuns = 4;

// The first few of many ranges, and their total size.
struct Runs {
    std::vector<std::array<int64_t, 2>> first;
    int64_t count = 0;
    int64_t bytes = 0;

    void add(int64_t begin, int64_t end) {
        if (first.size() < kMaxReportedRuns) first.push_back({begin, end});
        ++count;
        bytes += end - begin;
    }
    JsonObject facts(const Allocation& allocation, int64_t read_bytes) const {
        JsonObject all;
        return all.with("allocation", allocation.describe())
            .with("runs", first)
            .with("run_count", count)
            .with("bytes", bytes)
            .with("read_bytes", read_bytes);
    }
};

void describe(JsonObject& facts, Origin origin) {
    static constexpr const char* kCauses[] = {"never_written",  "stale",      "padding", "scratch",
                                              "gm_unwritten",   "gm_outside", "skipped", "repeated",
                                              "unset_register", "raced"};
    const Provenance provenance = provenance_of(origin);
    facts.with("cause", kCauses[static_cast<int>(provenance.cause)]).with("computed", provenance.computed);
}

// The store that most likely should have gone on into the gap.
const Touch* store_beside(const Allocation& allocation, int64_t begin, int64_t end) {
    for (const int64_t neighbour : {begin - 1, end}) {
        for (const Touch& store : allocation.stores) {
            if (store.rows.first_in(neighbour, neighbour + 1)) return &store;
        }
    }
    return allocation.stores.empty() ? nullptr : &allocation.stores.front();
}

void check_unwritten(const Allocation& allocation, int64_t begin, int64_t end, SiteId read_at) {
    Runs gaps;
    allocation.for_each_unwritten(begin, end, [&](int64_t first, int64_t last) { gaps.add(first, last); });
    if (!gaps.count) return;
    const Touch* store = store_beside(allocation, gaps.first[0][0], gaps.first[0][1]);
    if (!store) {
        const SiteId site = allocation.launched_at() ? allocation.launched_at() : read_at;
        return report_now("output.untouched", site, 0, gaps.facts(allocation, end - begin));
    }
    Faults one;
    *one.add("output.unwritten", site_of(store->stamp), 0, store->core) = gaps.facts(allocation, end - begin);
    one.send_all();
}

void check_tainted(const Allocation& allocation, int64_t begin, int64_t end) {
    struct Group {
        Runs runs;
        Origin origin = 0;
        std::vector<int64_t> cores;
    };
    std::map<std::pair<SiteId, SiteId>, Group> by_sites;
    allocation.for_each_taint(begin, end, [&](const Allocation::Taint& taint) {
        Group& group = by_sites[{taint.site, provenance_of(taint.origin).site}];
        group.runs.add(taint.begin, taint.end);
        if (!provenance_of(group.origin).computed) group.origin = taint.origin;
        if (group.cores.empty() || group.cores.back() != taint.core) group.cores.push_back(taint.core);
    });
    Faults found;
    for (const auto& [sites, group] : by_sites) {
        const char* kind =
            provenance_of(group.origin).computed ? "undefined.computed-output" : "undefined.copied-output";
        for (const int64_t core : group.cores) {
            JsonObject* facts = found.add(kind, sites.first, sites.second, core);
            if (!facts) continue;
            describe(*facts = group.runs.facts(allocation, end - begin), group.origin);
            facts->with("sampled", !allocation.fully_run());
        }
    }
    found.send_all();
}

void report_undefined(Core& core, const char* kind, SiteId site, Origin origin) {
    const Provenance provenance = provenance_of(origin);
    if (provenance.cause == Cause::skipped) kind = "timing.needs-data";
    if (JsonObject* facts = core.fault(kind, site, provenance.site)) describe(*facts, origin);
    if (provenance.cause == Cause::skipped) core.stop();
}

// The last word of a Compare's result holds bits for padding too, which scalar code rightly shifts away.
bool is_part_of_a_mask(const ScalarValue& read) {
    constexpr TypeSet words = {Type::u8, Type::u16, Type::u32, Type::u64};
    return !read.allocation && words.has(read.type) && provenance_of(read.origin).computed &&
           read.core.shadow.undefined_bits(read.address) != 0xFF;
}

void check_scalar_defined(const ScalarValue& read) {
    if (provenance_of(read.origin).cause == Cause::skipped && put_stand_in(read)) return;
    const char* kind = is_part_of_a_mask(read) ? "undefined.scalar-bits" : "undefined.scalar";
    report_undefined(read.core, kind, read.site, read.origin);
}

void check_atomic_defined(const AtomicUpdate& update) {
    const Allocation& allocation = update.allocation;
    // What is added in the slack reaches nobody.
    if (update.origin && update.begin < allocation.bytes)
        report_undefined(update.core, "undefined.atomic-source", update.site, update.origin);
    const int64_t begin = update.changed_begin, end = std::min(update.changed_end, allocation.bytes);
    if (begin >= end || allocation.plainly_defined(begin, end)) return;
    if (!global_origin(allocation, begin, end, update.site)) return;
    if (JsonObject* facts = update.core.fault("undefined.atomic-target", update.site))
        facts->with("allocation", allocation.describe());
}

void check_output(const HostRead& read) {
    const auto& [allocation, begin, end, read_at] = read;
    if (allocation.plainly_defined(begin, end)) return;
    if (allocation.fully_run()) check_unwritten(allocation, begin, end, read_at);
    // A sample of the blocks leaves gaps, but what it does store must be defined.
    if (allocation.fully_run() || (allocation.role == Role::output && !settings().timing_only))
        check_tainted(allocation, begin, end);
}

Subscription undefined_scalar_check{check_scalar_defined, Hint::undefined};
Subscription undefined_atomic_check{check_atomic_defined};
Subscription output_check{check_output};

}  // namespace

void check_possible_output(const Allocation& allocation) {
    if (!allocation.fully_run() || !allocation.launched_at()) return;
    Runs runs;
    global_origin(allocation, 0, allocation.bytes, 0,
                  [&](int64_t first, int64_t last, Origin) { runs.add(first, last); });
    if (runs.count)
        report_now("output.in-place", allocation.launched_at(), 0, runs.facts(allocation, allocation.bytes));
}

}  // namespace tilewright
