// y = softmax(x) along the last axis, for rows that fit in UB.
#include <algorithm>
#include <cstdio>

#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "softmax_custom_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint64_t BLOCK_BYTES = 32;
// Two queues, of two buffers each.
constexpr uint64_t TILES_IN_UB = 4;
// The most rows that one DataCopyPad moves.
constexpr uint64_t MAX_TILE_ROWS = 4095;

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() == 0 || shape.GetShapeSize() == 0) {
        printf("SoftmaxCustom needs at least one row and one column\n");
        return ge::GRAPH_FAILED;
    }
    uint32_t elementBytes = 0;
    ge::TypeUtils::GetDataTypeLength(context->GetInputDesc(0)->GetDataType(), elementBytes);
    const auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const uint64_t columns = shape.GetDim(shape.GetDimNum() - 1);
    const uint64_t rows = shape.GetShapeSize() / columns;
    const uint64_t rowBytes = (columns * elementBytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    const int64_t paddedColumns = rowBytes / elementBytes;
    const auto tileShape = [&](int64_t tileRows) { return ge::Shape({tileRows, paddedColumns}); };
    const uint64_t leastWorkBytes = AscendC::GetSoftMaxMinTmpSize(tileShape(1), elementBytes, false);
    if (TILES_IN_UB * rowBytes + leastWorkBytes > ubBytes) {
        printf("SoftmaxCustom cannot hold rows of %lu elements in UB\n", columns);
        return ge::GRAPH_FAILED;
    }

    // The largest tile that SoftMax can take in one pass, with all that is left of UB to work in.
    const uint64_t cores = std::min<uint64_t>(rows, platform.GetCoreNumAiv());
    uint64_t tileRows =
        std::min({(rows + cores - 1) / cores, ubBytes / (TILES_IN_UB * rowBytes), MAX_TILE_ROWS});
    const auto workBytes = [&] { return ubBytes - TILES_IN_UB * tileRows * rowBytes; };
    while (tileRows > 1 &&
           AscendC::GetSoftMaxMaxTmpSize(tileShape(tileRows), elementBytes, false) > workBytes())
        --tileRows;

    SoftmaxCustomTilingData tiling;
    tiling.set_coreRows(rows / cores);
    tiling.set_longCores(rows % cores);
    tiling.set_tileRows(tileRows);
    tiling.set_columns(columns);
    tiling.set_paddedColumns(paddedColumns);
    tiling.set_workBytes(workBytes());
    AscendC::SoftMaxTilingFunc(tileShape(tileRows), elementBytes, workBytes(), tiling.softmax);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

}  // namespace ge

namespace ops {

class SoftmaxCustom : public OpDef {
public:
    explicit SoftmaxCustom(const char* name) : OpDef(name) {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(SoftmaxCustom);

}  // namespace ops
