#include "link/faults.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "link/channel.h"
#include "link/settings.h"

// gdb's `next-finding` stops in the function, and reads the variable (run/child/gdb_script.py).
extern "C" {
const char* tilewright_debugger_fault = "{}";
[[gnu::noinline]] void tilewright_on_fault() { asm volatile("" ::: "memory"); }
}

namespace tilewright {
namespace {

constexpr int kExitAfterFault = 70;

void tell_debugger(const char* kind, SiteId site) {
    if (!settings().debugging) return;
    const std::string text = JsonObject().with("kind", kind).with("site", describe_site(site)).text();
    tilewright_debugger_fault = text.c_str();
    tilewright_on_fault();
}

void send_fault(const char* kind, SiteId site, SiteId other, const std::vector<int64_t>& cores, int64_t count,
                const JsonObject& facts) {
    JsonObject fault = event("fault");
    fault.with("kind", kind).with("site", describe_site(site)).with("other", describe_site(other));
    send(fault.with("cores", cores).with("count", count).with("facts", facts));
}

}  // namespace

Faults::Entry* Faults::find(const char* kind, SiteId site, SiteId other) {
    for (Entry& entry : entries_) {
        if (entry.site == site && entry.other == other && std::strcmp(entry.kind, kind) == 0) return &entry;
    }
    return nullptr;
}

JsonObject* Faults::add(const char* kind, SiteId site, SiteId other, int64_t core) {
    site %= kMaxSites;
    other %= kMaxSites;
    if (Entry* earlier = find(kind, site, other)) {
        ++earlier->count;
        if (earlier->cores.back() != core) earlier->cores.push_back(core);
        return nullptr;
    }
    tell_debugger(kind, site);
    return &entries_.emplace_back(Entry{kind, site, other, core, entries_.size(), 1, {core}, {}}).facts;
}

void Faults::take_from(Faults& other) {
    for (Entry& entry : other.entries_) {
        Entry* earlier = find(entry.kind, entry.site, entry.other);
        if (!earlier) {
            entries_.push_back(std::move(entry));
            continue;
        }
        earlier->count += entry.count;
        earlier->cores.insert(earlier->cores.end(), entry.cores.begin(), entry.cores.end());
        if (entry.first_core >= earlier->first_core) continue;
        earlier->first_core = entry.first_core;
        earlier->position = entry.position;
        earlier->facts = entry.facts;
    }
    other.entries_.clear();
}

void Faults::send_all() {
    std::vector<Entry*> ordered;
    for (Entry& entry : entries_) ordered.push_back(&entry);
    std::stable_sort(ordered.begin(), ordered.end(), [](const Entry* a, const Entry* b) {
        return std::tie(a->first_core, a->position) < std::tie(b->first_core, b->position);
    });
    for (Entry* entry : ordered) {
        std::vector<int64_t>& cores = entry->cores;
        std::sort(cores.begin(), cores.end());
        cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
        send_fault(entry->kind, entry->site, entry->other, cores, entry->count, entry->facts);
    }
    entries_.clear();
}

void report_now(const char* kind, const Call& call, const JsonObject& facts) {
    report_now(kind, intern(call), 0, facts);
}

void report_now(const char* kind, SiteId site, SiteId other, const JsonObject& facts) {
    tell_debugger(kind, site);
    send_fault(kind, site, other, {}, 1, facts);
}

void end_process(const char* kind, const JsonObject& facts, SiteId site) {
    report_now(kind, site, 0, facts);
    exit_after_fault();
}

void exit_after_fault() {
    std::fflush(stdout);
    _exit(kExitAfterFault);
}

}  // namespace tilewright
