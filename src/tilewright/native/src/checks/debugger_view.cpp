// Tells gdb where the running core keeps its memory, so that it can show tensors without calling into a
// stopped program (run/child/gdb_script.py).
#include "link/settings.h"
#include "machine/events.h"

extern "C" {
const char* tilewright_debugger_view = "{}";
}

namespace tilewright {
namespace {

int64_t as_number(const void* address) { return reinterpret_cast<int64_t>(address); }

void show_core_to_debugger(const CoreResumes& resumed) {
    const Core& core = resumed.core;
    std::vector<JsonObject> regions;
    for (int index = static_cast<int>(Space::UB); index < kSpaceCount; ++index) {
        const auto space = static_cast<Space>(index);
        if (!core.memory.has(space)) continue;
        JsonObject& region = regions.emplace_back().with("name", name_of(space)).with("is_local", true);
        region.with("begin", as_number(core.memory.begin(space)));
        region.with("end", as_number(core.memory.end(space)));
    }
    for (const Allocation* allocation : allocations()) {
        if (!allocation) continue;
        JsonObject& region = regions.emplace_back().with("name", allocation->name).with("is_local", false);
        region.with("begin", as_number(allocation->data()));
        region.with("end", as_number(allocation->data() + allocation->bytes));
    }
    JsonObject view;
    view.with("regions", regions).with("memory", as_number(core.memory.data()));
    view.with("tags", as_number(core.shadow.tags())).with("bits", as_number(core.shadow.bits()));
    static std::string text;
    text = view.text();
    tilewright_debugger_view = text.c_str();
}

Subscription debugger_view{show_core_to_debugger, Hint::none};

void show_if_debugging(const LaunchBegins&) {
    debugger_view.listen_for(hint_if(settings().debugging, Hint::always));
}

Subscription debugger_switch{show_if_debugging};

}  // namespace
}  // namespace tilewright
