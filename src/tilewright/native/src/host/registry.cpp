// What a host library registers as it loads: prototypes, functions and template keys.
#include <algorithm>
#include <cstdio>
#include <list>

#include "host/command.h"
#include "host/tiling_store.h"
#include "register/op_def.h"
#include "tilewright/template_keys.h"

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

struct Registered {
    std::string op_type;
    Implementation implementation;
    std::vector<JsonObject> signatures;
    std::vector<JsonObject> chips;
};

std::list<Registered> operators;
std::list<TemplateKeys> template_keys;

Registered& registered(const char* op_type) {
    for (Registered& each : operators) {
        if (each.op_type == op_type) return each;
    }
    Registered& added = operators.emplace_back();
    added.op_type = op_type;
    return added;
}

template <typename Definition>
Definition& named(std::vector<Definition*>& definitions, const char* name) {
    for (Definition* each : definitions) {
        if (each->notes.all().front().back() == name) return *each;
    }
    return *definitions.emplace_back(new Definition(name));
}

template <typename Definition>
std::vector<JsonObject> describe(const std::vector<Definition*>& definitions) {
    std::vector<JsonObject> described;
    for (const Definition* each : definitions)
        described.push_back(JsonObject().with("notes", each->notes.all()));
    return described;
}

JsonObject describe(const Signature& signature) {
    return JsonObject()
        .with("inputs", describe(signature.inputs))
        .with("outputs", describe(signature.outputs))
        .with("attributes", describe(signature.attributes));
}

bool holds_position(const char* kind) { return std::string_view(kind) == "uint"; }

// A `uint` is a mode; then, unless that is a list, a count of ranges and their bounds; then single values.
TemplateKeys::Parameter expanded(const KeyParameter& parameter) {
    constexpr int64_t kListMode = 1;
    std::vector<int64_t> values;
    const KeyValue* next = parameter.values.begin();
    const KeyValue* end = parameter.values.end();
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

Notes::Notes() = default;
Notes::Notes(const Notes&) = default;
Notes& Notes::operator=(const Notes&) = default;
Notes::~Notes() = default;

void Notes::begin(const char* key) { notes_.push_back({key}); }
void Notes::append_text(const char* text) { notes_.back().push_back(text == nullptr ? "" : text); }
void Notes::append_integer(int64_t value) { append_text(std::to_string(value).c_str()); }

void Notes::append_real(double value) {
    char text[32];
    std::snprintf(text, sizeof(text), "%.17g", value);
    append_text(text);
}

Signature::Signature() = default;
Signature::Signature(const Signature&) = default;
Signature::~Signature() = default;

ops::OpParamDef& Signature::Input(const char* name) { return named(inputs, name); }
ops::OpParamDef& Signature::Output(const char* name) { return named(outputs, name); }
ops::OpAttrDef& Signature::Attr(const char* name) { return named(attributes, name); }

Implementation& implementation_of(const char* op_type) { return registered(op_type).implementation; }

bool register_signature(const char* op_type, const Signature& signature) {
    registered(op_type).signatures.push_back(describe(signature));
    return true;
}

bool register_chip(const char* op_type, const char* chip, const Signature& changes) {
    registered(op_type).chips.push_back(describe(changes).with("chip", chip));
    return true;
}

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
    const KeyValue* next = values.begin();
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

void describe_operators(Command& command, JsonObject& answer) {
    open_library(command.word());
    std::vector<JsonObject> described_operators;
    for (const auto& [op_type, implementation, signatures, chips] : operators) {
        described_operators.push_back(JsonObject()
                                          .with("op", op_type)
                                          .with("signatures", signatures)
                                          .with("chips", chips)
                                          .with("notes", implementation.notes.all())
                                          .with("has_tiling", implementation.tiling != nullptr));
    }
    std::vector<JsonObject> described_keys;
    for (const TemplateKeys& keys : template_keys) described_keys.push_back(describe(keys));
    answer.with("operators", described_operators).with("template_keys", described_keys);
    describe_tiling_structs(answer);
}

}  // namespace tilewright

ops::OpAttrDef& ops::OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& rows) {
    ListListInt().note("default");
    for (const std::vector<int64_t>& row : rows) note("default_row", row);
    return *this;
}
