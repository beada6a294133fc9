// y = x, or its last 32 elements.
#include "../habits.h"
#include "reaching_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const int64_t habit = *context->GetAttrs()->GetInt(0);
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    uint64_t length = shape.GetShapeSize();
    const bool readsEnd = habit == READS_THE_END || habit == READS_THE_END_IN_32_BITS;
    if ((habit == TAKES_UP_TO_8 && length > 8) || (readsEnd && length < 32) ||
        (habit == TAKES_HUNDREDS_UP_TO_5000 && (length % 100 || length > 5000)) ||
        (habit == TAKES_POWERS_OF_TWO && (length & (length - 1))) ||
        (habit == TAKES_ROWS_OF_80 && (shape.GetDimNum() != 2 || shape.GetDim(1) != 80))) {
        return ge::GRAPH_FAILED;
    }
    uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    if (habit == USES_8_CORES) cores = 8;
    if (habit == DIVIDES_BY_THE_LENGTH && length < cores) cores = length;
    const uint32_t cut = habit == HOST_COUNTS_IN_32_BITS ? length : 0;  // cuts
    if (habit == HOST_COUNTS_IN_32_BITS) length = cut;
    const uint64_t sharers = habit == ASSUMES_48_CORES ? 48 : cores;
    const bool isNarrow = habit == ALL_COUNTS_IN_32_BITS || habit == ALL_COUNTS_IN_31_BITS;

    ReachingTiling tiling;
    tiling.set_length(isNarrow ? 0 : length);
    tiling.set_share(isNarrow ? 0 : (length + sharers - 1) / sharers);
    tiling.set_narrowLength(length);
    tiling.set_habit(habit);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(readsEnd ? 1 : cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ge {
static graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}
}  // namespace ge

namespace ops {
class Reaching : public OpDef {
public:
    explicit Reaching(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Attr("habit").AttrType(OPTIONAL).Int(RIGHT);
        this->SetInferShape(ge::InferShape);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Reaching);
}  // namespace ops
