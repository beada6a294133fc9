// c = a @ b, from float16 matrices into a float32 one.
#include <algorithm>
#include <cstdio>

#include "matmul_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// A tile fills L0C, two steps of b fill L0B, and two panels of both take three quarters of L1.
constexpr int64_t TILE_M = 128;
constexpr int64_t TILE_N = 256;
constexpr int64_t STEP_K = 64;
constexpr int64_t PANEL_K = 256;
// The row stride of a copy into NZ has 16 bits.
constexpr int64_t LONGEST_ROW = 65535;

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2 || a.GetDim(1) != b.GetDim(0)) {
        printf("MatmulCustom needs a of shape [m, k] and b of shape [k, n]\n");
        return ge::GRAPH_FAILED;
    }
    const int64_t m = a.GetDim(0), k = a.GetDim(1), n = b.GetDim(1);
    if (std::min({m, k, n}) < 1 || std::max(k, n) > LONGEST_ROW) {
        printf("MatmulCustom needs m above 0, and k and n from 1 to 65535\n");
        return ge::GRAPH_FAILED;
    }

    MatmulCustomTilingData tiling;
    tiling.set_m(m);
    tiling.set_k(k);
    tiling.set_n(n);
    tiling.set_tileM(TILE_M);
    tiling.set_tileN(TILE_N);
    tiling.set_panelK(PANEL_K);
    tiling.set_stepK(STEP_K);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());

    const int64_t tiles = ((m + TILE_M - 1) / TILE_M) * ((n + TILE_N - 1) / TILE_N);
    const auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    context->SetBlockDim(std::min<int64_t>(tiles, platform.GetCoreNumAic()));
    context->GetWorkspaceSizes(1)[0] = 0;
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
    return context->SetOutputDataType(0, DT_FLOAT);
}

}  // namespace ge

namespace ops {

class MatmulCustom : public OpDef {
public:
    explicit MatmulCustom(const char* name) : OpDef(name) {
        this->Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Output("c").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(MatmulCustom);

}  // namespace ops
