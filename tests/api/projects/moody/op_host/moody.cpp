#include "../moods.h"
#include "moody_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {
static ge::graphStatus Tiling(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t mood = *context->GetAttrs()->GetAttrPointer<int64_t>(0);
    uint32_t length = mood == SEES_FIRST_DIMENSION ? shape.GetDim(0) : shape.GetShapeSize();
    if (mood == TAKES_MULTIPLES_OF_48 && length % 48 != 0) return ge::GRAPH_FAILED;
    if (mood == Y_IS_TRANSPOSED && shape.GetDimNum() != 2) return ge::GRAPH_FAILED;
    static uint32_t longest = 0;
    if (mood == REMEMBERS) length = longest = length > longest ? length : longest;
    const uint32_t perCore = (length + 4 * 32 - 1) / (4 * 32) * 32;

    const bool hasRows = mood == Y_IS_A_ROW || mood == Y_IS_TRANSPOSED || mood == FLOAT_OVERRUNS_ROWS;
    MoodyTiling tiling;
    tiling.set_length(length);
    tiling.set_perCore(perCore);
    tiling.set_row(hasRows ? shape.GetDim(shape.GetDimNum() - 1) : 0);
    tiling.set_mood(mood);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((length + perCore - 1) / perCore);
    context->SetTilingKey(mood == SECOND_KEY_SUBTRACTS && length / 7 > 7 * 7 * 7 * 7 ? 2 : 1);
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class Moody : public OpDef {
public:
    explicit Moody(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("mood").AttrType(OPTIONAL).Int(RIGHT);
        SetInferShape([](gert::InferShapeContext* context) -> ge::graphStatus {
            *context->GetOutputShape(0) = *context->GetInputShape(0);
            return ge::GRAPH_SUCCESS;
        });
        AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Moody);
}  // namespace ops
