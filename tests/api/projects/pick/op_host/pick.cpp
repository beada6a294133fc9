// total += the elements at `index` of the last table, times `scale` if there is one. picked holds them too.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(PickTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF(uint32_t, scaled);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Pick, PickTiling)

static ge::graphStatus Tiling(gert::TilingContext* context) {
    PickTiling tiling;
    tiling.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    tiling.set_scaled(context->GetOptionalInputShape(3) != nullptr);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class Pick : public OpDef {
public:
    explicit Pick(const char* name) : OpDef(name) {
        Input("index").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Input("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("tables").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("scale").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("picked").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling(optiling::Tiling).AddConfig("ascend310b");
    }
};
OP_ADD(Pick);
}  // namespace ops
