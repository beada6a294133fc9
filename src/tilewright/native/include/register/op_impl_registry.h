// Registering an operator's tiling and inference functions apart from its prototype.
#pragma once

#include <initializer_list>

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "graph/tensor.h"
#include "tilewright/notes.h"

namespace tilewright {

struct Implementation {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
    ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*infer_dtype)(gert::InferDataTypeContext*) = nullptr;
    void* compile_info = nullptr;
    Notes notes;
};

Implementation& implementation_of(const char* op_type);

// The name under which the build registers a tiling function that the source itself does not.
inline constexpr const char* kUnregistered = "";

}  // namespace tilewright

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using Self = OpImplRegisterV2&;
    using TilingKernelFunc = decltype(tilewright::Implementation::tiling);
    using TilingParseFunc = decltype(tilewright::Implementation::parse);
    using InferShapeKernelFunc = decltype(tilewright::Implementation::infer_shape);
    using InferDataTypeKernelFunc = decltype(tilewright::Implementation::infer_dtype);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);

    explicit OpImplRegisterV2(const char* op_type) : functions_(&tilewright::implementation_of(op_type)) {}

    Self Tiling(TilingKernelFunc function, size_t /* most tiling bytes */ = 0) {
        return set(functions_->tiling, function);
    }
    Self InferShape(InferShapeKernelFunc function) { return set(functions_->infer_shape, function); }
    Self InferDataType(InferDataTypeKernelFunc function) { return set(functions_->infer_dtype, function); }
    template <typename CompileInfo>
    Self TilingParse(TilingParseFunc function) {
        return this->CompileInfo<CompileInfo>().set(functions_->parse, function);
    }
    template <typename T>
    Self CompileInfo() {
        return set(functions_->compile_info, static_cast<void*>(new T()));
    }

    Self InputsDataDependency(std::initializer_list<int32_t> inputs) {
        functions_->notes.add("value_dependent", inputs);
        return *this;
    }
    Self TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                    std::initializer_list<TilingPlacement> = {}) {
        return InputsDataDependency(inputs);
    }

    // These concern only the graph compiler.
    Self InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
    Self OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }

private:
    template <typename T>
    Self set(T& slot, T value) {
        slot = value;
        return *this;
    }

    tilewright::Implementation* functions_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define IMPL_OP(op_type) TILEWRIGHT_ON_LOAD = ::gert::OpImplRegisterV2(#op_type)
#define IMPL_OP_OPTILING(op_type) IMPL_OP(op_type)
#define IMPL_OP_INFERSHAPE(op_type) IMPL_OP(op_type)
// Tiling that sinks to the chip's own CPU runs the same function.
#define DEVICE_IMPL_OP_OPTILING(op_type) IMPL_OP(op_type)

// Operator libraries put this before their tiling functions. Only their unit tests make it `extern "C"`.
#define ASCENDC_EXTERN_C
