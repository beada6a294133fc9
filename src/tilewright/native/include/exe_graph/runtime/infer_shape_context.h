// What the functions that infer output shapes and dtypes are given.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const { return shape_of(input(index)); }
    const Shape* GetRequiredInputShape(size_t ir_index) const { return shape_of(input(ir_index, 0)); }
    const Shape* GetOptionalInputShape(size_t ir_index) const { return shape_of(input(ir_index, 0)); }
    const Shape* GetDynamicInputShape(size_t ir_index, size_t member) const {
        return shape_of(input(ir_index, member));
    }
    Shape* GetOutputShape(size_t index);

private:
    static const Shape* shape_of(const Tensor* tensor) {
        return tensor ? &tensor->GetOriginShape() : nullptr;
    }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return type_of(input(index)); }
    ge::DataType GetRequiredInputDataType(size_t ir_index) const { return type_of(input(ir_index, 0)); }
    ge::DataType GetOptionalInputDataType(size_t ir_index) const { return type_of(input(ir_index, 0)); }
    ge::DataType GetDynamicInputDataType(size_t ir_index, size_t member) const {
        return type_of(input(ir_index, member));
    }
    ge::DataType GetOutputDataType(size_t index) const { return type_of(output(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type);

private:
    static ge::DataType type_of(const Tensor* tensor) {
        return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED;
    }
};

// Only a graph compiler infers ranges. A function that takes this is compiled but never called.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

}  // namespace gert
