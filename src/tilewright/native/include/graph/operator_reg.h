// An operator's prototype, as the chain of macros from REG_OP to OP_END_FACTORY_REG declares it.
#pragma once

#include "register/op_def.h"

namespace ge {

using std::string, std::vector;

struct TensorType {
    TensorType(DataType type) : types{type} {}
    TensorType(const std::initializer_list<DataType>& types) : types(types) {}

    static TensorType FLOAT() { return {DT_FLOAT, DT_FLOAT16}; }
    static TensorType FloatingDataType() { return {DT_DOUBLE, DT_FLOAT, DT_FLOAT16}; }
    static TensorType IndexNumberType() { return {DT_INT32, DT_INT64}; }
    static TensorType IntegerDataType() {
        return {DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64};
    }
    static TensorType RealNumberType() {
        return {DT_FLOAT16, DT_FLOAT, DT_BF16,  DT_DOUBLE, DT_INT8,   DT_INT16,
                DT_INT32,   DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64};
    }
    // The rest of these three sets are types that no kernel computes on.
    static TensorType NumberType() { return RealNumberType(); }
    static TensorType BasicType() { return RealNumberType(); }
    static TensorType ALL() {
        TensorType all = RealNumberType();
        all.types.push_back(DT_BOOL);
        return all;
    }

    std::vector<DataType> types;
};

}  // namespace ge

namespace tilewright {

// REG_OP gives each parameter a set of types, or the name of a set. Those with the same set go together.
class GraphPrototype {
public:
    explicit GraphPrototype(const char* op_type) : op_type_(op_type) {}

    template <typename Types>
    GraphPrototype& input(const char* name, ops::Option presence, const Types& types) {
        return with_types(signature_.Input(name).ParamType(presence), types);
    }
    template <typename Types>
    GraphPrototype& output(const char* name, ops::Option presence, const Types& types) {
        return with_types(signature_.Output(name).ParamType(presence), types);
    }
    GraphPrototype& attribute(const char* name, void (*declare)(ops::OpAttrDef&)) {
        declare(signature_.Attr(name));
        return *this;
    }
    GraphPrototype& type_set(const char* name, const ge::TensorType& types) {
        implementation_of(op_type_).notes.add("type_set", name, types.types);
        return *this;
    }
    bool finish() { return register_signature(op_type_, signature_); }

private:
    GraphPrototype& with_types(ops::OpParamDef& parameter, const ge::TensorType& types) {
        parameter.notes.add("tied_dtypes", types.types);
        return *this;
    }
    GraphPrototype& with_types(ops::OpParamDef& parameter, const char* set) {
        parameter.notes.add("type_set", set);
        return *this;
    }

    const char* op_type_;
    Signature signature_;
};

}  // namespace tilewright

// clang-format off
#define REG_OP(op_type)                    \
    namespace tilewright_##op_type {       \
    using namespace ::ge;                  \
    TILEWRIGHT_ON_LOAD = ::tilewright::GraphPrototype(#op_type)
#define OP_END_FACTORY_REG(...) finish(); }
// clang-format on
#define OP_END OP_END_FACTORY_REG

#define INPUT(name, ...) input(#name, ::ops::REQUIRED, __VA_ARGS__)
#define OPTIONAL_INPUT(name, ...) input(#name, ::ops::OPTIONAL, __VA_ARGS__)
#define DYNAMIC_INPUT(name, ...) input(#name, ::ops::DYNAMIC, __VA_ARGS__)
#define OUTPUT(name, ...) output(#name, ::ops::REQUIRED, __VA_ARGS__)
#define DYNAMIC_OUTPUT(name, ...) output(#name, ::ops::DYNAMIC, __VA_ARGS__)
#define DATATYPE(name, ...) type_set(#name, __VA_ARGS__)
#define ATTR(name, Kind, ...) \
    attribute(#name, [](::ops::OpAttrDef& declared) { declared.AttrType(::ops::OPTIONAL).Kind(__VA_ARGS__); })
#define REQUIRED_ATTR(name, Kind) attribute(#name, [](::ops::OpAttrDef& declared) { declared.Kind(); })
