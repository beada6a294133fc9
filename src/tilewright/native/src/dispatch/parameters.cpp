// The rules that parameters are held to.
#include "dispatch/step.h"
#include "link/settings.h"
#include "machine/core.h"

namespace tilewright {
namespace {

JsonObject* report(Core& core, const char* kind, SiteId site, const char* parameter, int64_t value) {
    JsonObject* facts = core.fault(kind, site);
    return facts ? &facts->with("parameter", parameter).with("value", value) : nullptr;
}

bool require_at(Core& core, SiteId site, bool holds, const char* parameter, int64_t value, const char* rule) {
    if (holds) return true;
    if (JsonObject* facts = report(core, "parameter.rule", site, parameter, value)) facts->with("rule", rule);
    return false;
}

}  // namespace

bool require(const Call& call, bool holds, const char* parameter, int64_t value, const char* rule) {
    return holds || require_at(current_core(), current_core().site_of(call), holds, parameter, value, rule);
}

void unsupported(const Call& call, const char* what) {
    if (!running_core) end_process("unsupported", JsonObject().with("what", what), intern(call));
    if (JsonObject* facts = running_core->fault("unsupported", running_core->site_of(call)))
        facts->with("what", what);
    running_core->stop();
}

bool Step::require(bool holds, const char* parameter, int64_t value, const char* rule) {
    return require_at(core, site, holds, parameter, value, rule);
}

bool Step::require_range(const char* parameter, int64_t value, int64_t low, int64_t high) {
    if (value >= low && value <= high) return true;
    if (JsonObject* facts = report(core, "parameter.range", site, parameter, value))
        facts->with("low", low).with("high", high);
    return false;
}

bool Step::require_multiple(const char* parameter, int64_t value, int64_t multiple) {
    if (value % multiple == 0) return true;
    if (JsonObject* facts = report(core, "parameter.multiple", site, parameter, value))
        facts->with("multiple", multiple);
    return false;
}

JsonObject* Step::fault_of_chip(const char* kind) {
    JsonObject* facts = fault(kind);
    return facts ? &facts->with("architecture", settings().architecture_title) : nullptr;
}

bool Step::require_type(Type type, const char* form) {
    if (!form) form = opcode_;
    const TypeSet allowed = opcode_of(form).types;
    if (allowed.has(type)) return true;
    const auto lacking = architecture().opcodes.find(std::string(form) + ".unsupported");
    if (lacking != architecture().opcodes.end() && lacking->second.types.has(type)) {
        if (JsonObject* facts = fault("unsupported.type")) facts->with("type", name_of(type));
        core.stop();
    }
    return require_type(type, allowed);
}

bool Step::require_type(Type type, TypeSet allowed) {
    if (allowed.has(type)) return true;
    if (JsonObject* facts = fault_of_chip("chip.type"))
        facts->with("type", name_of(type)).with("allowed", names_of(allowed));
    return false;
}

bool Step::require_route(Space from, Space to) {
    if (architecture().route(from, to).exists) return true;
    if (JsonObject* facts = fault_of_chip("chip.route")) {
        std::vector<const char*> targets;
        for (int other = 0; other < kSpaceCount; ++other) {
            if (architecture().route(from, Space(other)).exists) targets.push_back(name_of(Space(other)));
        }
        facts->with("source", name_of(from)).with("target", name_of(to)).with("targets", targets);
    }
    return false;
}

bool Step::require_space(const Operand& operand, const char* role, Space space) {
    if (operand.ref.space == space) return true;
    const char* kind = operand.ref.space == Space::none ? "local.unbound" : "chip.wrong-memory";
    if (JsonObject* facts = fault(kind)) {
        facts->with("role", role).with("space", name_of(operand.ref.space)).with("wanted", name_of(space));
    }
    return false;
}

int64_t Step::narrowed(const char* parameter, int64_t value, int bits) {
    const int64_t held = value & ((int64_t{1} << bits) - 1);
    if (held == value) return value;
    if (JsonObject* facts = report(core, "parameter.wrapped", site, parameter, value))
        facts->with("bits", bits).with("held", held);
    return held;
}

}  // namespace tilewright
