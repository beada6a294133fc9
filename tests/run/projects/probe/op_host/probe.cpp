// y[i] = (x[i] + bias[i] + the sum of more[k][i]) * scale + step, for i below count[0].
// The attribute `mode` makes the host code go wrong in one way or another.
#include "log/log.h"
#include "probe_tiling.h"
#include "register/op_def_registry.h"

static void Misbehave(const std::string& mode, gert::TilingContext* context) {
    volatile int zero = 0;
    if (mode == "crash") zero = context->GetInputShape(99)->GetStorageShape().GetDim(0);  // [crash]
    if (mode == "divide") zero = 8 / zero;                                                // [divide]
    while (mode == "loop") zero = 0;
    if (mode == "throw") std::string().at(1);
    if (mode == "exit") exit(3);
    if (mode == "peek") zero = *context->GetInputTensor(0)->GetData<int>();  // [peek]
}

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    const std::string mode = attrs.GetStr(0);
    OP_CHECK_IF(mode == "decline", OP_LOGE(context, "rank %d will not do", 7), return ge::GRAPH_FAILED);
    Misbehave(mode, context);
    context->SetNeedAtomic(true);
    const auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    OP_CHECK_IF(mode == "registers", OP_LOGE(context, "registers of %u B", platform.GetVecRegLen()),
                return ge::GRAPH_FAILED);
    if (mode == "describe") {
        uint64_t ub = 0;
        platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
        std::cout << context->GetComputeNodeInputNum() << " inputs, the third "
                  << Ops::Base::ToString(context->GetInputShape(2)->GetStorageShape()) << ", bias "
                  << (context->GetOptionalInputDesc(1) || context->GetInputTensor(1) ? "given" : "absent") << ", "
                  << platform.GetCoreNumAiv() << " cores, " << ub << " B" << std::endl;
        const gert::Stride& strides = *context->GetInputStride(3);
        std::cout << "strides " << strides.GetStride(0) << " " << strides.GetStride(1) << std::endl;
    }

    optiling::ProbeTiling tiling;
    if (mode == "in place") tiling.SetDataPtr(context->GetRawTilingData()->GetData());
    tiling.set_length(*context->GetRequiredInputTensor(3)->GetData<int64_t>());  // [first set]
    tiling.set_scale(*attrs.GetFloat(1));
    for (size_t i = 0; i < attrs.GetListInt(2)->GetSize(); ++i) tiling.get_dims()[i] = attrs.GetListInt(2)->GetData()[i];
    tiling.span.set_flag(*attrs.GetBool(3));
    tiling.span.set_step(*attrs.GetInt(4));
    tiling.softmax.set_srcK(64);
    tiling.set_scratchIndex(mode == "overrun" ? 64 : 15);
    gert::TilingData& data = *context->GetRawTilingData();
    if (mode != "unsaved" && mode != "in place") tiling.SaveToBuffer(data.GetData(), data.GetCapacity());
    if (mode != "no size") data.SetDataSize(mode == "short" ? 8 : tiling.GetDataSize());
    if (mode == "late") tiling.span.set_step(-1);  // [late]

    if (mode != "no blocks") context->SetBlockDim(mode == "zero blocks" ? 0 : 1);
    if (mode != "no key") context->SetTilingKey(mode == "odd key" ? 7 : mode == "second key" ? 2 : 1);  // [key]
    context->GetWorkspaceSizes(1)[0] = 64 + (mode == "bare workspace" ? 0 : platform.GetLibApiWorkSpaceSize());
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    if (std::string(context->GetAttrs()->GetStr(0)) == "crash") context->GetOutputShape(5)->SetScalar();
    *context->GetOutputShape(0) = {*context->GetRequiredInputTensor(3)->GetData<int64_t>() + 2};
    return ge::GRAPH_SUCCESS;
}

namespace ops {
class Probe : public OpDef {
public:
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).Follow("x").ScalarList();
        Input("more").ParamType(DYNAMIC).Follow("x", FollowType::DTYPE);
        Input("count").DataTypeList({ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").Follow("x", FollowType::DTYPE).InitValue({ScalarType::INT32, 9});
        Attr("mode").AttrType(OPTIONAL).String("");
        Attr("scale").AttrType(OPTIONAL).Float(0.1);
        Attr("dims").AttrType(OPTIONAL).ListInt({4, 5});
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("step").Int();
        SetInferShape(InferShape);
        Comment(CommentSection::BRIEF, "Reports what its host is told.");
        AICore().SetTiling(TilingFunc).AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
}  // namespace ops
