// A program's aclnn calls. It describes each to the parent, then serves the parent's commands as a worker.
#include "tilewright/aclnn.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>

#include "acl/graphs.h"
#include "acl/status.h"
#include "acl/streams.h"
#include "host/command.h"
#include "host/contiguous.h"
#include "link/channel.h"
#include "link/faults.h"
#include "machine/device_memory.h"

namespace tilewright {

// Every aclTensor, aclScalar and so on is one of these, which holds just what the parent is told.
struct AclValue {
    JsonObject description;
};

namespace {

template <typename AclType>
AclType* created(const JsonObject& description) {
    return reinterpret_cast<AclType*>(new AclValue{description});
}

aclnnStatus destroyed(const void* value) {
    delete static_cast<const AclValue*>(value);
    return ACLNN_SUCCESS;
}

JsonObject describe_numbers(const void* values, uint64_t count, aclDataType type) {
    const size_t bytes = values == nullptr ? 0 : count * aclDataTypeSize(type);
    return JsonObject().with("dtype", static_cast<int>(type)).with("values", hexadecimal(values, bytes));
}

template <typename AclType>
JsonObject describe_members(const AclType* const* members, uint64_t count) {
    std::vector<JsonObject> described;
    for (uint64_t index = 0; members != nullptr && index < count; ++index) {
        if (members[index] != nullptr)
            described.push_back(reinterpret_cast<const AclValue*>(members[index])->description);
    }
    return JsonObject().with("members", described);
}

void add(const OperatorArgument& argument, JsonObject& described) {
    const auto& [name, value, text, number, type] = argument;
    if (value != nullptr) described.with(name, value->description);
    if (text != nullptr) described.with(name, JsonObject().with("text", text));
    if (number != nullptr) described.with(name, describe_numbers(number, 1, type));
}

JsonObject describe(OperatorArguments arguments) {
    JsonObject described;
    for (const OperatorArgument& argument : arguments) add(argument, described);
    return described;
}

// The words of the parent's `return`. It has none where a fault has ended the run.
Command ask_parent(const JsonObject& request) {
    const auto held = hold_device();
    std::fflush(stdout);
    send(request);
    Command reply = serve();
    if (reply.at_end()) exit_after_fault();
    return reply;
}

// A call between its two functions.
struct Prepared {
    JsonObject request;
    bool is_built_in = false;
    bool batch_mode = false;  // the chip starts all its blocks together
    std::vector<ContiguousCopy> copies{};
};

std::map<const aclOpExecutor*, Prepared>& prepared_calls() {
    static auto& calls = *new std::map<const aclOpExecutor*, Prepared>;
    return calls;
}

// CANN's own operators, which a framework in this process runs (toolkit/stand-ins/torch_npu/_built_ins.py).
using RunBuiltIn = aclnnStatus (*)(const char* request, void* stream);
RunBuiltIn run_built_in = nullptr;

std::map<std::string, std::vector<std::string>>& built_in_types() {
    static auto& types = *new std::map<std::string, std::vector<std::string>>;
    return types;
}

JsonObject request_for(const std::string& op_type, const std::array<JsonObject, 3>& groups) {
    JsonObject request = event("prepare");
    return request.with("op", op_type)
        .with("inputs", groups[0])
        .with("attributes", groups[1])
        .with("outputs", groups[2]);
}

// The parent refuses a call with the executor 0.
aclnnStatus prepare(Prepared call, uint64_t* workspace_bytes, aclOpExecutor** executor) {
    if (workspace_bytes == nullptr || executor == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
    const auto held = hold_device();
    if (call.is_built_in) {
        static uint64_t latest = 0;  // It counts down, and the parent's count up.
        *workspace_bytes = 0;
        *executor = reinterpret_cast<aclOpExecutor*>(--latest);
    } else {
        Command reply = ask_parent(call.request);
        call.copies = take_contiguous_copies();
        *workspace_bytes = reply.unsigned_integer();
        *executor = reinterpret_cast<aclOpExecutor*>(reply.unsigned_integer());
        if (!*executor) return ACLNN_ERR_INNER;
        call.batch_mode = reply.integer();
    }
    prepared_calls().emplace(*executor, std::move(call));
    return ACLNN_SUCCESS;
}

// One that was never prepared is left to the parent to refuse.
Prepared take_prepared(const aclOpExecutor* executor) {
    const auto held = hold_device();
    auto found = prepared_calls().extract(executor);
    return found ? std::move(found.mapped()) : Prepared{};
}

// The operator's type, or an empty word if there is none; then each parameter's group, name and C type.
// Only `built-in` if the call is left to that.
Command signature_of(const char* function, bool has_built_in) {
    static auto& known = *new std::map<std::string, Command>;
    const auto held = hold_device();
    if (!known.contains(function))
        known.emplace(
            function,
            ask_parent(event("signature").with("name", function).with("has_built_in", has_built_in)));
    return known.at(function);
}

// `reals` holds the eight registers in which doubles are passed, and `rest` all other arguments.
struct PassedArguments {
    const double (&reals)[8];
    va_list& rest;
    size_t reals_taken = 0;

    void read(const char* name, std::string_view type, JsonObject& group) {
        if (type == "double") {
            const double value = reals_taken < std::size(reals) ? reals[reals_taken++] : va_arg(rest, double);
            add({name, &value, ACL_DOUBLE}, group);
        } else if (type == "const char*") {
            add({name, va_arg(rest, const char*)}, group);
        } else if (type.ends_with('*')) {
            add({name, va_arg(rest, const AclValue*)}, group);
        } else {
            const int64_t value = va_arg(rest, int64_t);  // A narrower one is its first bytes.
            add({name, &value, type == "bool" ? ACL_BOOL : type == "int32_t" ? ACL_INT32 : ACL_INT64}, group);
        }
    }
};

}  // namespace

aclnnStatus prepare_operator(const char* op_type, OperatorArguments inputs, OperatorArguments attributes,
                             OperatorArguments outputs, uint64_t* workspace_bytes, aclOpExecutor** executor) {
    return prepare({request_for(op_type, {describe(inputs), describe(attributes), describe(outputs)})},
                   workspace_bytes, executor);
}

// For the functions of libcust_opapi.so (toolkit/aclnn_library.py), which exist before their prototypes are
// known.
aclnnStatus prepare_by_name(const char* function, const double (&reals)[8], va_list& rest) {
    const auto built_in = built_in_types().find(function);
    Command signature = signature_of(function, built_in != built_in_types().end());
    const std::string op_type = signature.word();
    if (op_type.empty()) return ACLNN_ERR_INNER;
    const bool is_built_in = op_type == "built-in";
    PassedArguments arguments{reals, rest};
    std::array<JsonObject, 3> groups;
    for (size_t index = 0; is_built_in && index < built_in->second.size(); ++index)
        arguments.read(std::to_string(index).c_str(), built_in->second[index], groups[0]);
    while (!signature.at_end()) {
        JsonObject& group = groups.at(signature.integer());
        const char* name = signature.word().c_str();
        arguments.read(name, signature.word(), group);
    }
    uint64_t* workspace_bytes = va_arg(rest, uint64_t*);
    return prepare({request_for(is_built_in ? function : op_type, groups), is_built_in}, workspace_bytes,
                   va_arg(rest, aclOpExecutor**));
}

aclnnStatus execute_operator(const void* workspace, uint64_t workspace_bytes, const aclOpExecutor* executor,
                             void* stream) {
    const Prepared call = take_prepared(executor);
    if (call.is_built_in) return run_built_in(call.request.text().c_str(), stream);
    if (tilewright_is_capturing()) {
        add_to_graph([=, request = call.request](void* on) {
            uint64_t bytes = 0;
            aclOpExecutor* again = nullptr;
            if (prepare({request}, &bytes, &again) == ACLNN_SUCCESS)
                execute_operator(workspace, workspace_bytes, again, on);
        });
        return ACLNN_SUCCESS;
    }
    const auto held = hold_device();
    for (const ContiguousCopy& copy : call.copies) copy.make(stream);
    const LaunchingOn on(stream, call.batch_mode, workspace);
    const uint64_t allocated = device_bytes_from(workspace).value_or(0);
    ask_parent(event("execute")
                   .with("executor", reinterpret_cast<uint64_t>(executor))
                   .with("workspace_bytes", allocated < workspace_bytes ? allocated : workspace_bytes));
    return ACLNN_SUCCESS;
}

// `types` are the C types of its parameters.
extern "C" void tilewright_add_built_in(const char* function, const char* const* types, int count,
                                        RunBuiltIn run) {
    built_in_types()[function].assign(types, types + count);
    run_built_in = run;
}

}  // namespace tilewright

using tilewright::created;
using tilewright::describe_numbers;
using tilewright::destroyed;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* strides, int64_t offset, aclFormat, const int64_t*, uint64_t,
                           void* tensorData) {
    if (viewDims == nullptr && viewDimsNum != 0) return nullptr;
    return created<aclTensor>(
        tilewright::JsonObject()
            .with("dtype", static_cast<int>(dataType))
            .with("shape", std::vector<int64_t>(viewDims, viewDims + viewDimsNum))
            .with("strides",
                  std::vector<int64_t>(strides, strides == nullptr ? strides : strides + viewDimsNum))
            .with("address", reinterpret_cast<uint64_t>(tensorData) + offset * aclDataTypeSize(dataType)));
}

aclScalar* aclCreateScalar(const void* value, aclDataType dataType) {
    return created<aclScalar>(describe_numbers(value, 1, dataType));
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t size) {
    return created<aclIntArray>(describe_numbers(values, size, ACL_INT64));
}

aclFloatArray* aclCreateFloatArray(const float* values, uint64_t size) {
    return created<aclFloatArray>(describe_numbers(values, size, ACL_FLOAT));
}

aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t size) {
    return created<aclBoolArray>(describe_numbers(values, size, ACL_BOOL));
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t size) {
    return created<aclTensorList>(tilewright::describe_members(tensors, size));
}

aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t size) {
    return created<aclScalarList>(tilewright::describe_members(scalars, size));
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroyed(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroyed(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroyed(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return destroyed(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return destroyed(array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* list) { return destroyed(list); }
aclnnStatus aclDestroyScalarList(const aclScalarList* list) { return destroyed(list); }
