// y is the first 256 elements of x. Its InferShape fetches the shape of y, and leaves it empty.
#include "register/op_def_registry.h"

static ge::graphStatus Tiling(gert::TilingContext* context) {
    context->SetBlockDim(1);
    return context->GetInputShape(0)->GetStorageShape().GetShapeSize() < 256 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

namespace ops {
class Along : public OpDef {
public:
    explicit Along(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("axis").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("count").AttrType(OPTIONAL).Int(256);
        SetInferShape([](gert::InferShapeContext* context) {
            return context->GetOutputShape(0) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
        });
        AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Along);
}  // namespace ops
