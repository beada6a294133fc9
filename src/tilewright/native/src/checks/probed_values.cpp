// What the probes in users' code call, on a core or in host code.
#include "checks/probed_values.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "link/faults.h"
#include "machine/launch_state.h"
#include "tilewright/probes.h"

namespace tilewright {
namespace {

// As harmful as the stack's paint, but not the same, or unset_variables.cpp would report the load again.
constexpr uint8_t kUnsetByte = 0xFD;
// A larger block may be fresh from the system, and so be zeros on any machine.
constexpr size_t kMaxPaintedBlockBytes = 64 << 10;

std::mutex host_probes_mutex;
std::set<std::pair<const char*, SiteId>> reported_on_host;

void report_probed(const char* kind, Site where, const JsonObject& facts) {
    const SiteId site = intern({"", where});
    if (Core* core = core_on_this_thread()) {
        if (JsonObject* wanted = core->fault(kind, site)) *wanted = facts;
        return;
    }
    const std::lock_guard lock(host_probes_mutex);
    if (reported_on_host.emplace(kind, site).second) report_now(kind, site, 0, facts);
}

}  // namespace

void rearm_host_probes() {
    const std::lock_guard lock(host_probes_mutex);
    reported_on_host.clear();
}

void paint_variable(volatile void* address, size_t bytes) {
    std::fill_n(static_cast<volatile uint8_t*>(address), bytes, kUnsetByte);
}

void* paint_block(void* block, size_t bytes) noexcept {
    if (block && bytes <= kMaxPaintedBlockBytes) std::memset(block, static_cast<uint8_t>(kUnsetWord), bytes);
    return block;
}

bool is_variable_set(const volatile void* address, size_t bytes, const char* name, Site site) {
    const auto* first = static_cast<const volatile uint8_t*>(address);
    if (std::any_of(first, first + bytes, [](uint8_t byte) { return byte != kUnsetByte; })) return true;
    report_probed("undefined.local", site, JsonObject().with("name", name));
    return false;
}

bool report_if_paint(uint64_t bits, Site site) noexcept {
    if (bits == kUnsetWord) report_probed("undefined.variable", site, {});
    return bits == kUnsetWord;
}

void report_narrowing(int64_t value, int64_t result, int bits, Site site) {
    report_probed("size.narrowed", site,
                  JsonObject().with("value", value).with("result", result).with("bits", bits));
}

}  // namespace tilewright
