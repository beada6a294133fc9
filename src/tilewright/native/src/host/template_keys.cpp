// Template tiling keys: what a host library declares, and how values are packed into a key.
#include "tilewright/template_keys.h"

#include <algorithm>
#include <list>

#include "host/command.h"

namespace tilewright {

struct TemplateKeys {
    struct Parameter {
        const char* kind;
        const char* name;
        int bits;
        std::vector<int64_t> values;
    };
    const char* op_type;
    std::vector<Parameter> parameters;
    std::vector<std::vector<JsonObject>> selections;
};

namespace {

std::list<TemplateKeys> template_keys;

bool holds_position(const char* kind) { return std::string_view(kind) == "uint"; }

// A `uint` is a mode; then, unless that is a list, a count of ranges and their bounds; then single values.
TemplateKeys::Parameter expanded(const KeyParameter& parameter) {
    constexpr int64_t kListMode = 1;
    std::vector<int64_t> values;
    const AnyInteger* next = parameter.values.begin();
    const AnyInteger* end = parameter.values.end();
    if (holds_position(parameter.kind) && end - next > 1 && next++->value != kListMode) {
        for (int64_t ranges = next++->value; ranges > 0 && end - next > 1; --ranges, next += 2) {
            for (int64_t value = next[0].value; value <= next[1].value; ++value) values.push_back(value);
        }
    }
    for (; next != end; ++next) values.push_back(next->value);
    return {parameter.kind, parameter.name, parameter.bits, values};
}

JsonObject describe(const TemplateKeys::Parameter& parameter) {
    return JsonObject()
        .with("kind", parameter.kind)
        .with("name", parameter.name)
        .with("bits", parameter.bits)
        .with("values", parameter.values);
}

JsonObject describe(const TemplateKeys& keys) {
    std::vector<JsonObject> parameters;
    for (const auto& parameter : keys.parameters) parameters.push_back(describe(parameter));
    return JsonObject()
        .with("op", keys.op_type)
        .with("parameters", parameters)
        .with("selections", keys.selections);
}

}  // namespace

TemplateKeys* declare_template_keys(const char* op_type, KeyParameters parameters) {
    TemplateKeys& keys = template_keys.emplace_back();
    keys.op_type = op_type;
    for (const KeyParameter& parameter : parameters) keys.parameters.push_back(expanded(parameter));
    return &keys;
}

bool select_template_keys(TemplateKeys* keys, std::initializer_list<KeyParameters> selections) {
    for (const KeyParameters& selection : selections) {
        std::vector<JsonObject>& described = keys->selections.emplace_back();
        for (const KeyParameter& parameter : selection) described.push_back(describe(expanded(parameter)));
    }
    return true;
}

uint64_t encode_template_key(const TemplateKeys* keys, KeyValues values) {
    if (values.size() != keys->parameters.size()) return UINT64_MAX;
    uint64_t key = 0;
    int shift = 0;
    const AnyInteger* next = values.begin();
    for (const auto& [kind, name, bits, declared] : keys->parameters) {
        const int64_t value = next++->value;
        const auto found = std::find(declared.begin(), declared.end(), value);
        const bool follows_prototype = !declared.empty() && declared.front() < 0;
        if ((found == declared.end() && !follows_prototype) || shift + bits > 64) return UINT64_MAX;
        key |= static_cast<uint64_t>(holds_position(kind) ? found - declared.begin() : value) << shift;
        shift += bits;
    }
    return key;
}

void describe_template_keys(JsonObject& answer) {
    std::vector<JsonObject> described;
    for (const TemplateKeys& keys : template_keys) described.push_back(describe(keys));
    answer.with("template_keys", described);
}

}  // namespace tilewright
