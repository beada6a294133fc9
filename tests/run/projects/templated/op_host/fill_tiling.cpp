#include "../op_kernel/fill_key.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "util/math_util.h"
#include "util/platform_util.h"

struct FillCompileInfo {
    uint32_t cores;
};

static ge::graphStatus Prepare(gert::TilingParseContext* context) {
    context->GetCompiledInfo<FillCompileInfo>()->cores = Ops::Base::GetAivCoreNum(context);
    return ge::GRAPH_SUCCESS;
}

template <typename Tiling>
static ge::graphStatus Write(gert::TilingContext* context) {
    Tiling* tiling = context->GetTilingData<Tiling>();
    OP_CHECK_NULL_WITH_CONTEXT(context, tiling);
    tiling->cores = Ops::Base::CeilDiv(context->GetCompileInfo<FillCompileInfo>()->cores, 10u);
    tiling->length = context->GetInputTensor(0)->GetShapeSize();
    return context->SetBlockDim(1);
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), *context->GetAttrs()->GetInt(0), true);
    return *context->GetAttrs()->GetBool(1) ? Write<OlderTiling>(context) : Write<FillTiling>(context);
}

IMPL_OP_OPTILING(Fill).Tiling(Tile).TilingParse<FillCompileInfo>(Prepare);
