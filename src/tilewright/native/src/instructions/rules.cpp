#include "instructions/rules.h"

#include <algorithm>

#include "machine/core.h"

namespace tilewright {

bool recommend(const Call& call, bool holds, const char* parameter, int64_t value, const char* rule) {
    if (holds || !running_core) return holds;
    if (JsonObject* facts = running_core->fault("reference.rule", running_core->site_of(call)))
        facts->with("parameter", parameter).with("value", value).with("rule", rule);
    return false;
}

void require_on_chip(const Call& call) {
    if (running_core) running_core->site_of(call);
}

void recommend_type(Step& step, const char* role, Type type, const char* form) {
    recommend_type(step, role, type, opcode_of(form).types);
}

void recommend_type(Step& step, const char* role, Type type, TypeSet documented) {
    if (documented.has(type)) return;
    if (JsonObject* facts = step.fault_of_chip("reference.type"))
        facts->with("role", role).with("type", name_of(type)).with("allowed", names_of(documented));
}

void report_missing_pair(Step& step, Type from, Type to) {
    if (JsonObject* facts = step.fault_of_chip("vector.pair"))
        facts->with("source", name_of(from)).with("target", name_of(to));
}

void report_missing_cast(Step& step, Type from, Type to, Rounding rounding) {
    const unsigned allowed = architecture().cast_modes[index_of(from)][index_of(to)];
    if (!allowed) return report_missing_pair(step, from, to);
    JsonObject* facts = step.fault_of_chip("cast.mode");
    if (!facts) return;
    const auto mode_name = [](int mode) {
        return std::string("CAST_") + kRoundingNames[mode % std::size(kRoundingNames)];
    };
    std::string modes;
    for (int mode = 0; allowed >> mode != 0; ++mode) {
        if (allowed >> mode & 1) modes.append(modes.empty() ? "" : ", ").append(mode_name(mode));
    }
    facts->with("source", name_of(from)).with("target", name_of(to));
    facts->with("modes", modes).with("mode", mode_name(static_cast<int>(rounding)));
}

void recommend_before_buffers(Core& core, SiteId site) {
    const auto first = std::ranges::find(core.buffers.all, false, &Buffer::is_retired);
    if (first != core.buffers.all.end()) core.fault("reference.after-buffers", site, first->made_at);
}

}  // namespace tilewright
