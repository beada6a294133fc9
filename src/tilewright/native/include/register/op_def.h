// An operator's prototype, as a class derived from OpDef declares it.
#pragma once

#include "graph/operator.h"
#include "register/op_impl_registry.h"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
}

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : uint32_t { ALL, TILING };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class ScalarType : uint32_t {
    UINT64,
    INT64,
    UINT32,
    INT32,
    UINT16,
    INT16,
    UINT8,
    INT8,
    FLOAT32,
    FLOAT16
};

struct ScalarVar {
    ScalarVar(ScalarType type, double value) : type(type), value(value) {}
    bool operator==(const ScalarVar&) const = default;
    ScalarType type;
    double value;
};

class OpParamDef : public tilewright::Noting<OpParamDef> {
public:
    using Self = OpParamDef&;

    explicit OpParamDef(const char* name) { note("name", name); }

    Self ParamType(Option presence) { return note("presence", presence); }
    Self DataType(const std::vector<ge::DataType>& types) { return note("dtypes", types); }
    Self DataTypeList(const std::vector<ge::DataType>& types) { return note("free_dtypes", types); }
    Self Format(const std::vector<ge::Format>& formats) { return note("formats", formats); }
    Self FormatList(const std::vector<ge::Format>& formats) { return note("free_formats", formats); }
    Self UnknownShapeFormat(const std::vector<ge::Format>& list) { return note("dynamic_formats", list); }
    Self Follow(const char* input, FollowType what = FollowType::ALL) { return note("follow", input, what); }
    Self ValueDepend(Option option, DependScope = DependScope::ALL) { return note("value_depend", option); }
    Self Scalar() { return note("scalar"); }
    Self ScalarList() { return note("scalar_list"); }
    Self To(ge::DataType type) { return note("to_dtype", type); }
    Self To(const char* input) { return note("to_dtype_of", input); }
    Self Version(uint32_t version) { return note("version", version); }
    Self OutputShapeDependOnCompute() { return note("shape_from_kernel"); }

    Self InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
    Self InitValue(const ScalarVar& value) { return note("initial", value.value); }
    Self InitValue(const std::vector<ScalarVar>& values) {
        std::vector<double> numbers;
        for (const ScalarVar& each : values) numbers.push_back(each.value);
        return note("initial", numbers);
    }

    Self AutoContiguous() { return note("contiguity", "auto"); }
    Self IgnoreContiguous() { return note("contiguity", "ignored"); }

    // Every dtype has a build of its own here.
    Self DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    Self FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    Self Comment(const char*) { return *this; }
};

class OpAttrDef : public tilewright::Noting<OpAttrDef> {
public:
    using Self = OpAttrDef&;

    explicit OpAttrDef(const char* name) { note("name", name); }

    Self AttrType(Option presence) { return note("presence", presence); }
    Self Version(uint32_t version) { return note("version", version); }
    Self Comment(const char*) { return *this; }

    Self Bool() { return note("type", "bool"); }
    Self Int() { return note("type", "int"); }
    Self Float() { return note("type", "float"); }
    Self String() { return note("type", "string"); }
    Self ListBool() { return note("type", "list_bool"); }
    Self ListInt() { return note("type", "list_int"); }
    Self ListFloat() { return note("type", "list_float"); }
    Self ListListInt() { return note("type", "list_list_int"); }

    Self Bool(bool value) { return Bool().note("default", value); }
    Self Int(int64_t value) { return Int().note("default", value); }
    Self Float(float value) { return Float().note("default", value); }
    Self String(const char* value) { return String().note("default", value); }
    Self ListBool(const std::vector<bool>& values) { return ListBool().note("default", values); }
    Self ListInt(const std::vector<int64_t>& values) { return ListInt().note("default", values); }
    Self ListFloat(const std::vector<float>& values) { return ListFloat().note("default", values); }
    Self ListListInt(const std::vector<std::vector<int64_t>>& rows);
};

}  // namespace ops

namespace tilewright {

// Parameters and attributes by name. They live as long as the process, so references to them stay good.
struct Signature {
    Signature();
    Signature(const Signature& other);
    ~Signature();

    ops::OpParamDef& Input(const char* name);
    ops::OpParamDef& Output(const char* name);
    ops::OpAttrDef& Attr(const char* name);

    std::vector<ops::OpParamDef*> inputs;
    std::vector<ops::OpParamDef*> outputs;
    std::vector<ops::OpAttrDef*> attributes;
};

// `changes` are the parameters that differ on that chip.
bool register_chip(const char* op_type, const char* chip, const Signature& changes);
bool register_signature(const char* op_type, const Signature& signature);

}  // namespace tilewright

namespace ops {

// Apart from its parameters, a configuration only steers the graph compiler.
class OpAICoreConfig : public tilewright::Signature {
public:
    using Self = OpAICoreConfig&;

    OpAICoreConfig() = default;
    explicit OpAICoreConfig(const char*) {}

    Self AsyncFlag(bool) { return *this; }
    Self RangeLimitValue(const char*) { return *this; }
    Self DynamicCompileStaticFlag(bool) { return *this; }
    Self DynamicFormatFlag(bool) { return *this; }
    Self DynamicRankSupportFlag(bool) { return *this; }
    Self DynamicShapeSupportFlag(bool) { return *this; }
    Self NeedCheckSupportFlag(bool) { return *this; }
    Self PrecisionReduceFlag(bool) { return *this; }
    Self ExtendCfgInfo(const char*, const char*) { return *this; }
};

class OpAICoreDef {
public:
    using Self = OpAICoreDef&;

    explicit OpAICoreDef(const char* op_type) : op_type_(op_type) {}

    Self SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
        tilewright::implementation_of(op_type_).tiling = function;
        return *this;
    }
    Self SetTilingParse(gert::OpImplRegisterV2::TilingParseFunc function) {
        tilewright::implementation_of(op_type_).parse = function;
        return *this;
    }
    Self AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
        tilewright::register_chip(op_type_, chip, config);
        return *this;
    }
    Self LaunchWithZeroEleOutputTensors(bool launch) {
        tilewright::implementation_of(op_type_).notes.add("launch_when_empty", launch);
        return *this;
    }

    // Only the graph compiler calls these functions. Older ones return int32_t.
    Self SetCheckSupport(auto) { return *this; }
    Self SetOpSelectFormat(auto) { return *this; }
    Self SetOpSupportInfo(auto) { return *this; }
    Self SetOpSpecInfo(auto) { return *this; }

private:
    const char* op_type_;
};

class OpDef : public tilewright::Signature {
public:
    using Self = OpDef&;

    explicit OpDef(const char* op_type) : functions_(op_type), ai_core_(op_type) {}

    OpAICoreDef& AICore() { return ai_core_; }
    Self SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
        functions_.InferShape(function);
        return *this;
    }
    Self SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
        functions_.InferDataType(function);
        return *this;
    }

    // These concern only the graph compiler.
    Self SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc) { return *this; }
    Self FormatMatchMode(FormatCheckOption) { return *this; }
    Self EnableFallBack() { return *this; }
    Self Comment(CommentSection, const char*) { return *this; }

private:
    gert::OpImplRegisterV2 functions_;
    OpAICoreDef ai_core_;
};

}  // namespace ops

// A second argument names the type of the compile info.
#define OP_ADD(op_type, ...)                                 \
    __VA_OPT__(IMPL_OP(op_type).CompileInfo<__VA_ARGS__>();) \
    TILEWRIGHT_ON_LOAD = ::tilewright::register_signature(#op_type, op_type(#op_type));

#define REGISTER_OP_AICORE_CONFIG(op_type, chip, ...) \
    TILEWRIGHT_ON_LOAD = ::tilewright::register_chip(#op_type, #chip, (__VA_ARGS__)());
