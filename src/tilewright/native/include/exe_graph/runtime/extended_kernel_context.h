// What every context tells of the operator that is being called.
//
// A plain index counts tensors: an absent optional input keeps its place, and a list takes one for each
// member. An `ir_index` counts the prototype's parameters. What is absent gives null.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

// The tensors that one parameter of the prototype stands for.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_;
    size_t count_;
};

class ComputeNodeInfo {
public:
    explicit ComputeNodeInfo(tilewright::HostCall& call) : call_(call) {}

    const char* GetNodeType() const;
    const char* GetNodeName() const { return GetNodeType(); }
    const RuntimeAttrs* GetAttrs() const;
    size_t GetInputsNum() const;
    size_t GetOutputsNum() const;
    size_t GetIrInputsNum() const;
    size_t GetIrOutputsNum() const;
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const;
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const;
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return input(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return output(index); }

protected:
    Tensor* input(size_t index) const;
    Tensor* input(size_t ir_index, size_t member) const;
    Tensor* output(size_t index) const;

    tilewright::HostCall& call_;
};

class ExtendedKernelContext : public ComputeNodeInfo {
public:
    using ComputeNodeInfo::ComputeNodeInfo;
    using Desc = const CompileTimeTensorDesc*;

    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
    auto* GetIrInputInstanceInfo(size_t ir_index) const { return GetInputInstanceInfo(ir_index); }
    auto* GetIrOutputInstanceInfo(size_t ir_index) const { return GetOutputInstanceInfo(ir_index); }

    Desc GetInputDesc(size_t index) const { return input(index); }
    Desc GetRequiredInputDesc(size_t ir_index) const { return input(ir_index, 0); }
    Desc GetOptionalInputDesc(size_t ir_index) const { return input(ir_index, 0); }
    Desc GetDynamicInputDesc(size_t ir_index, size_t member) const { return input(ir_index, member); }
    Desc GetOutputDesc(size_t index) const { return output(index); }

    const Tensor* GetInputTensor(size_t index) const { return input(index); }
    const Tensor* GetRequiredInputTensor(size_t ir_index) const { return input(ir_index, 0); }
    const Tensor* GetOptionalInputTensor(size_t ir_index) const { return input(ir_index, 0); }
    const Tensor* GetDynamicInputTensor(size_t ir_index, size_t member) const {
        return input(ir_index, member);
    }
};

}  // namespace gert
