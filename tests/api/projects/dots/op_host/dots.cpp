#include "../sizes.h"
#include "register/op_def_registry.h"

ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    if (a.GetDimNum() != 2) return ge::GRAPH_FAILED;
    *context->GetTilingData<Sizes>() = {a[0], b[0], a[1]};
    return context->SetBlockDim(1);
}

struct Dots : ops::OpDef {
    explicit Dots(const char* name) : OpDef(name) {
        Input("a").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("b").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("c").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Dots);
