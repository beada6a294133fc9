// Its output is what its tiling function was given. With a count of 1, it starts with the second element of x.
#include <cstring>

#include "echo_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    float values[32] = {};
    float* next = values;
    *next++ = context->GetOptionalInputShape(1) != nullptr;
    *next++ = context->GetDynamicInputShape(2, 1)->GetStorageShape().GetShapeSize();
    *next++ = *attrs.GetInt(0);
    *next++ = *attrs.GetBool(1);
    *next++ = std::strlen(attrs.GetStr(2));
    *next++ = attrs.GetListInt(3)->GetData()[1];
    *next++ = attrs.GetListFloat(4)->GetData()[1];
    for (int index = 5; index < 15; ++index) *next++ = *attrs.GetFloat(index);
    if (values[2] == 0) return ge::GRAPH_FAILED;
    optiling::EchoTiling tiling;
    tiling.set_values(values);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = (16 << 20) + 1024;
    return ge::GRAPH_SUCCESS;
}

namespace ops {
struct Echo : OpDef {
    explicit Echo(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).AutoContiguous();
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("count").Int();
        Attr("flag").Bool();
        Attr("text").String();
        Attr("sizes").ListInt();
        Attr("scales").ListFloat();
        // More than there are registers to pass them in.
        for (const char* each : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}) Attr(each).Float();
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Echo);
}  // namespace ops
