// Calling an operator's tiling and inference functions. run/operator/host_call.py writes the commands' words.
#include <cxxabi.h>
#include <sys/mman.h>

#include <algorithm>
#include <exception>
#include <list>

#include "checks/probed_values.h"
#include "host/command.h"
#include "host/platform.h"
#include "host/tiling_store.h"
#include "machine/stack_paint.h"
#include "register/op_impl_registry.h"

namespace tilewright {
namespace {

constexpr size_t kTilingCapacityBytes = 64 * 1024;
constexpr size_t kMaxWorkspaces = 16;

template <typename T>
T* element_or_null(std::vector<T>& elements, size_t index) {
    return index < elements.size() ? &elements[index] : nullptr;
}

}  // namespace

struct HostCall {
    // The inputs, or the outputs.
    struct Side {
        std::vector<gert::Tensor> tensors;
        std::vector<gert::AnchorInstanceInfo> parameters;
        std::vector<bool> was_inferred;
        std::vector<size_t> gaps;    // the indices of absent inputs
        int64_t read_past_gap = -1;  // the parameter that a plain index has found after one
    };

    struct Mapping {
        Mapping(void* address, size_t bytes) : address(address), bytes(bytes) {}
        Mapping(const Mapping&) = delete;
        ~Mapping() { munmap(address, bytes); }

        void* address;
        size_t bytes;
    };

    explicit HostCall(Command& command)
        : op_type(command.word()), functions(implementation_of(op_type.c_str())) {
        read_side(command, inputs);
        read_side(command, outputs);
        while (!command.at_end()) attribute_values.push_back(read_attribute(command));
        attributes.values_ = attribute_values.data();
        attributes.count_ = attribute_values.size();
        current = this;
    }
    ~HostCall() { current = nullptr; }

    static const void* data_of(const gert::Tensor& tensor, Site site) {
        if (current != nullptr && tensor.placement_ != gert::kOnHost && current->device_reads.empty()) {
            current->device_reads.push_back(describe({"GetData", site}).with("input", tensor.parameter_));
        }
        return tensor.data_;
    }

    void note_read_past_gap(const gert::Tensor& tensor) { inputs.read_past_gap = tensor.parameter_; }

    void read_side(Command& command, Side& side) {
        for (int64_t left = command.integer(); left > 0; --left) {
            const size_t count = command.unsigned_integer();
            side.parameters.emplace_back(side.tensors.size(), count);
            // The reference lets later inputs move up, but public operators count on it that aclnn does not.
            if (count == 0 && &side == &inputs) {
                side.gaps.push_back(side.tensors.size());
                side.tensors.push_back(gert::Tensor());
            }
            for (size_t member = 0; member < count; ++member) {
                side.tensors.push_back(read_tensor(command));
                side.tensors.back().parameter_ = side.parameters.size() - 1;
            }
        }
        side.was_inferred.resize(side.tensors.size());
    }

    gert::Tensor read_tensor(Command& command) {
        gert::Tensor tensor;
        tensor.type_ = static_cast<ge::DataType>(command.integer());
        tensor.format_ = gert::StorageFormat(static_cast<ge::Format>(command.integer()));
        tensor.placement_ = command.integer() ? gert::kOnHost : gert::kOnDeviceHbm;
        for (const int64_t dim : command.integers()) tensor.MutableOriginShape().AppendDim(dim);
        tensor.MutableStorageShape() = tensor.GetOriginShape();
        tensor.data_ = map_data(command.word(), tensor.GetSize());
        return tensor;
    }

    // A private mapping, so that a function which writes to an input cannot change it.
    const void* map_data(const std::string& place, size_t bytes) {
        if (place.starts_with('@')) return address_in(place);
        if (place.empty() || bytes == 0) return nullptr;
        const SharedFile file(place);
        void* address =
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.descriptor, 0);
        if (address == MAP_FAILED) throw CommandFailed{"cannot map the tensor " + place};
        return mappings.emplace_back(address, bytes).address;
    }

    const void* read_attribute(Command& command) {
        const std::string& form = command.word();
        if (form == "value") return stored_bytes.emplace_back(command.bytes()).data();
        if (form == "list") return &stored_lists.emplace_back(1, read_list(command)).front();
        std::vector<gert::ContinuousVector>& rows = stored_lists.emplace_back();
        for (int64_t left = command.integer(); left > 0; --left) rows.push_back(read_list(command));
        return &stored_lists.emplace_back(1, gert::ContinuousVector(rows.data(), rows.size())).front();
    }

    gert::ContinuousVector read_list(Command& command) {
        const size_t count = command.unsigned_integer();
        return {stored_bytes.emplace_back(command.bytes()).data(), count};
    }

    static inline HostCall* current = nullptr;

    std::string op_type;
    Implementation& functions;
    Side inputs;
    Side outputs;
    gert::RuntimeAttrs attributes;
    std::vector<const void*> attribute_values;
    std::list<Bytes> stored_bytes;
    std::list<std::vector<gert::ContinuousVector>> stored_lists;
    std::list<Mapping> mappings;

    Bytes tiling_bytes = Bytes(kTilingCapacityBytes);
    gert::TilingData tiling_data{tiling_bytes.data(), tiling_bytes.size()};
    uint32_t block_dim = 0;
    uint64_t tiling_key = 0;
    size_t workspace_bytes[kMaxWorkspaces] = {};
    size_t workspace_count = 0;
    std::vector<JsonObject> calls;  // of the context's setters, in order
    std::vector<JsonObject> device_reads;
};

namespace {

// What the next call leaves unset then has the same value in every run, and one that kernels are checked for.
[[gnu::noinline]] void paint_stack() { paint_own_frame<kPaintedBytes>(); }

// Adds `failed` unless the function succeeds, and `exception` if it throws one.
template <typename Context>
bool succeeds(ge::graphStatus (*function)(Context*), const char* role, HostCall& call, JsonObject& answer) {
    Context context(call);
    rearm_host_probes();
    paint_stack();
    try {
        const ge::graphStatus status = function == nullptr ? ge::GRAPH_SUCCESS : function(&context);
        if constexpr (std::is_same_v<Context, gert::TilingContext>)
            answer.with("schedule_mode", context.GetScheduleMode()).with("need_atomic", context.NeedAtomic());
        if (status == ge::GRAPH_SUCCESS) return true;
        answer.with("status", status);
    } catch (const std::exception& exception) {
        answer.with("exception", exception.what());
    } catch (...) {
        answer.with("exception", abi::__cxa_current_exception_type()->name());
    }
    answer.with("failed", role);
    return false;
}

}  // namespace

void infer_outputs(Command& command, JsonObject& answer) {
    HostCall call(command);
    if (!succeeds(call.functions.infer_dtype, "InferDataType", call, answer)) return;
    if (!succeeds(call.functions.infer_shape, "InferShape", call, answer)) return;
    std::vector<JsonObject> outputs;
    for (size_t index = 0; index < call.outputs.tensors.size(); ++index) {
        const gert::Tensor& tensor = call.outputs.tensors[index];
        const gert::Shape& shape = tensor.GetOriginShape();
        JsonObject& output = outputs.emplace_back().with("dtype", static_cast<int>(tensor.GetDataType()));
        const size_t rank = std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum);
        if (call.outputs.was_inferred[index])
            output.with("shape", std::vector<int64_t>(&shape[0], &shape[0] + rank));
    }
    answer.with("outputs", outputs);
}

void run_tiling(Command& command, JsonObject& answer) {
    HostCall call(command);
    const auto tiling =
        call.functions.tiling ? call.functions.tiling : implementation_of(kUnregistered).tiling;
    reset_platform();
    begin_tiling(call.tiling_bytes.data(), call.tiling_bytes.size());
    if (succeeds(call.functions.parse, "TilingParse", call, answer)) succeeds(tiling, "tiling", call, answer);
    end_tiling(answer);
    // Bytes past the size that the function set show what it meant to pass.
    size_t used = call.tiling_bytes.size();
    while (used > call.tiling_data.GetDataSize() && call.tiling_bytes[used - 1] == 0) --used;
    answer.with("buffer", hexadecimal(call.tiling_bytes.data(), used))
        .with("data_bytes", call.tiling_data.GetDataSize())
        .with("block_dim", call.block_dim)
        .with("tiling_key", call.tiling_key)
        .with("workspace_bytes", call.workspace_bytes[0])
        .with("asked_system_workspace", was_asked_for_system_workspace())
        .with("calls", call.calls)
        .with("read_past_gap", call.inputs.read_past_gap)
        .with("device_reads", call.device_reads);
}

}  // namespace tilewright

namespace gert {

using tilewright::describe;
using tilewright::element_or_null;
using tilewright::Site;

const void* Tensor::GetAddr(Site site) const { return tilewright::HostCall::data_of(*this, site); }

const char* ComputeNodeInfo::GetNodeType() const { return call_.op_type.c_str(); }
const RuntimeAttrs* ComputeNodeInfo::GetAttrs() const { return &call_.attributes; }
size_t ComputeNodeInfo::GetInputsNum() const { return call_.inputs.tensors.size(); }
size_t ComputeNodeInfo::GetOutputsNum() const { return call_.outputs.tensors.size(); }
size_t ComputeNodeInfo::GetIrInputsNum() const { return call_.inputs.parameters.size(); }
size_t ComputeNodeInfo::GetIrOutputsNum() const { return call_.outputs.parameters.size(); }

const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t ir_index) const {
    return element_or_null(call_.inputs.parameters, ir_index);
}

const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t ir_index) const {
    return element_or_null(call_.outputs.parameters, ir_index);
}

Tensor* ComputeNodeInfo::input(size_t index) const {
    const bool is_absent = std::ranges::count(call_.inputs.gaps, index) > 0;
    Tensor* tensor = is_absent ? nullptr : element_or_null(call_.inputs.tensors, index);
    if (tensor && !call_.inputs.gaps.empty() && index > call_.inputs.gaps[0])
        call_.note_read_past_gap(*tensor);
    return tensor;
}

Tensor* ComputeNodeInfo::output(size_t index) const { return element_or_null(call_.outputs.tensors, index); }

Tensor* ComputeNodeInfo::input(size_t ir_index, size_t member) const {
    const AnchorInstanceInfo* parameter = GetInputInstanceInfo(ir_index);
    if (parameter == nullptr || member >= parameter->GetInstanceNum()) return nullptr;
    return &call_.inputs.tensors[parameter->GetInstanceStart() + member];
}

Shape* InferShapeContext::GetOutputShape(size_t index) {
    if (output(index) == nullptr) return nullptr;
    call_.outputs.was_inferred[index] = true;
    return &output(index)->MutableOriginShape();
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType type) {
    if (output(index) == nullptr) return ge::GRAPH_FAILED;
    output(index)->SetDataType(type);
    return ge::GRAPH_SUCCESS;
}

const Range<Shape>* InferShapeRangeContext::GetInputShapeRange(size_t) const { return nullptr; }
Range<Shape>* InferShapeRangeContext::GetOutputShapeRange(size_t) { return nullptr; }

fe::PlatFormInfos* TilingContext::GetPlatformInfo() const { return &tilewright::platform_info(); }
const void* TilingContext::GetCompileInfo() const { return call_.functions.compile_info; }
uint32_t TilingContext::GetBlockDim() const { return call_.block_dim; }
uint64_t TilingContext::GetTilingKey() const { return call_.tiling_key; }
size_t TilingContext::GetWorkspaceNum() const { return call_.workspace_count; }
TilingData* TilingContext::GetRawTilingData() { return &call_.tiling_data; }

ge::graphStatus TilingContext::SetBlockDim(uint32_t block_dim, Site site) {
    call_.calls.push_back(describe({"SetBlockDim", site}));
    call_.block_dim = block_dim;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus TilingContext::SetTilingKey(uint64_t key, Site site) {
    call_.calls.push_back(describe({"SetTilingKey", site}));
    call_.tiling_key = key;
    return ge::GRAPH_SUCCESS;
}

size_t* TilingContext::GetWorkspaceSizes(size_t count, Site site) {
    if (count > tilewright::kMaxWorkspaces) return nullptr;
    call_.calls.push_back(describe({"GetWorkspaceSizes", site}));
    call_.workspace_count = count;
    return call_.workspace_bytes;
}

void* TilingContext::tiling_data_as(const char* signature, size_t bytes, Site site) {
    if (bytes > call_.tiling_data.GetCapacity()) return nullptr;
    call_.calls.push_back(
        describe({"GetTilingData", site}).with("signature", signature).with("bytes", bytes));
    call_.tiling_data.SetDataSize(bytes);
    return call_.tiling_data.GetData();
}

fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const { return &tilewright::platform_info(); }
void* TilingParseContext::compile_info() const { return call_.functions.compile_info; }

}  // namespace gert
