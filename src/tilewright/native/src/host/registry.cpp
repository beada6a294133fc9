// The prototypes and functions that a host library registers as it loads.
#include <cstdio>
#include <list>

#include "host/command.h"
#include "host/tiling_store.h"
#include "register/op_def.h"

namespace tilewright {

namespace {

struct Registered {
    std::string op_type;
    Implementation implementation;
    std::vector<JsonObject> signatures;
    std::vector<JsonObject> chips;
};

std::list<Registered> operators;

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
    answer.with("operators", described_operators);
    describe_template_keys(answer);
    describe_tiling_structs(answer);
}

}  // namespace tilewright

ops::OpAttrDef& ops::OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& rows) {
    ListListInt().note("default");
    for (const std::vector<int64_t>& row : rows) note("default_row", row);
    return *this;
}
