// y = LeakyRelu(a @ b + bias), summed in float32 and stored as float16.
#include <algorithm>
#include <cstdio>

#include "matmul_activation_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// A tile takes 64 KiB of UB as float, and 32 KiB as half.
constexpr int64_t TILE = 128;
constexpr int64_t SIDE = 16;
// Longer rows would need intrinsicsCheck in the MatmulConfig.
constexpr int64_t LONGEST_ROW = 65535;

static int32_t TileFor(int64_t length) { return std::min(TILE, (length + SIDE - 1) / SIDE * SIDE); }

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2 || a.GetDim(1) != b.GetDim(0) ||
        context->GetInputShape(2)->GetStorageShape().GetShapeSize() != b.GetDim(1) ||
        std::max(b.GetDim(0), b.GetDim(1)) > LONGEST_ROW) {
        printf("MatmulActivationCustom needs a [m, k], b [k, n] and bias [n], with k and n up to 65535\n");
        return ge::GRAPH_FAILED;
    }
    const int32_t m = a.GetDim(0), k = a.GetDim(1), n = b.GetDim(1);

    // The kernel hands out the tiles itself, so each product is one tile.
    using matmul_tiling::CubeFormat, matmul_tiling::DataType, matmul_tiling::TPosition;
    const auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    matmul_tiling::MatmulApiTiling chooser(platform);
    chooser.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    chooser.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    chooser.SetCType(TPosition::VECIN, CubeFormat::ND_ALIGN, DataType::DT_FLOAT);
    chooser.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    chooser.EnableBias(true);
    chooser.SetOrgShape(m, n, k);
    chooser.SetShape(std::min(m, TileFor(m)), std::min(n, TileFor(n)), k);
    chooser.SetFixSplit(TileFor(m), TileFor(n));

    MatmulActivationCustomTilingData tiling;
    if (chooser.GetTiling(tiling.cube) == -1) return ge::GRAPH_FAILED;
    tiling.set_slope(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());

    // A block is one cube core and its two vector cores.
    const int64_t tiles = ((m + TILE - 1) / TILE) * ((n + TILE - 1) / TILE);
    context->SetBlockDim(std::min<int64_t>((tiles + 1) / 2, platform.GetCoreNumAic()));
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0),
                                   context->GetInputShape(1)->GetDim(1)};
    return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, DT_FLOAT16);
}

}  // namespace ge

namespace ops {

class MatmulActivationCustom : public OpDef {
public:
    explicit MatmulActivationCustom(const char* name) : OpDef(name) {
        this->Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Attr("slope").AttrType(OPTIONAL).Float(0.01);
        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(MatmulActivationCustom);

}  // namespace ops
