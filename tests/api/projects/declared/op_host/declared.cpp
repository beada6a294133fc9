// y = the first 8 columns of x. The attributes make the inference functions say something else.
#include "register/op_def_registry.h"

#ifndef FORMATS
#define FORMATS {ge::FORMAT_ND, ge::FORMAT_ND}
#endif

static ge::graphStatus Tiling(gert::TilingContext* context) {
    context->SetBlockDim(context->GetInputShape(0)->GetStorageShape().GetDim(0));
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {  // shape
    const int64_t rows = *context->GetAttrs()->GetInt(0), columns = *context->GetAttrs()->GetInt(1);
    if (rows == 0) return ge::GRAPH_FAILED;
    *context->GetOutputShape(0) = gert::Shape({rows, columns});
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferDataType(gert::InferDataTypeContext* context) {  // dtype
    return context->SetOutputDataType(0, static_cast<ge::DataType>(*context->GetAttrs()->GetInt(2)));
}

namespace ops {
struct Declared : OpDef {
    explicit Declared(const char* name) : OpDef(name) {
        const std::vector<ge::Format> both{ge::FORMAT_ND, ge::FORMAT_ND};
        Input("x").DataType({ge::DT_UINT32, ge::DT_FLOAT}).Format(both).UnknownShapeFormat(both);
#ifdef FREE_FORMAT
        Output("y").DataType({ge::DT_INT32, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND}).UnknownShapeFormat({ge::FORMAT_ND});
#else
        Output("y").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format(both).UnknownShapeFormat(FORMATS);  // lists
#endif
        Attr("rows").AttrType(OPTIONAL).Int(4);
        Attr("columns").AttrType(OPTIONAL).Int(8);
        Attr("type").AttrType(OPTIONAL).Int(ge::DT_INT32);
        SetInferShape(InferShape).SetInferDataType(InferDataType);
        AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Declared);
}  // namespace ops
