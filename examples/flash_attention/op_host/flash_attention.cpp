// o = softmax(q @ k.T / sqrt(head size)) @ v, for each head
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "flash_attention_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

// Planned for batch 1, 32 heads of size 128, 4096 queries and 4096 keys on Ascend910B1.
// Every other shape is right with them too.
#ifndef QUERY_BLOCK
#define QUERY_BLOCK 128
#endif
#ifndef KEY_BLOCK
#define KEY_BLOCK 256
#endif

namespace optiling {
namespace {

using platform_ascendc::CoreMemType;
using platform_ascendc::PlatformAscendC;

constexpr uint64_t FRACTAL = 16;
constexpr uint64_t ELEMENT_BYTES = 2;
constexpr uint64_t BUFFER_NUM = 2;
constexpr uint64_t LONGEST_ROW = 1024;  // of scores or of a head: a vector core takes at least 8 at a time
// What a vector core takes in at once: the floats of all shares of one row must fit.
constexpr uint64_t MAX_JOINED = 8 * LONGEST_ROW;
constexpr uint64_t FIXED_UB_BYTES = 120 * 1024;  // a vector core's buffers, apart from its output
static_assert(QUERY_BLOCK > 0 && QUERY_BLOCK <= 128, "the scores must fit L0C");
static_assert(KEY_BLOCK % FRACTAL == 0 && KEY_BLOCK <= LONGEST_ROW, "the scores must fit UB");

uint64_t CeilDiv(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }
uint64_t RoundUp(uint64_t value, uint64_t multiple) { return CeilDiv(value, multiple) * multiple; }

uint64_t MemoryBytes(const PlatformAscendC& platform, CoreMemType memory) {
    uint64_t bytes = 0;
    platform.GetCoreMemSize(memory, bytes);
    return bytes;
}

ge::graphStatus Decline(const char* reason) {
    std::fprintf(stderr, "FlashAttention: %s\n", reason);
    return ge::GRAPH_FAILED;
}

// Few blocks of queries leave cores idle, unless their keys are split. Times are counted in steps: a job
// takes one more to start and end, and joining takes one for the wait and one for every two rows of a vector
// core.
uint64_t ChooseSplits(uint64_t blocks, uint64_t rows, uint64_t steps, uint64_t cores, uint64_t mostSplits) {
    const auto time = [&](uint64_t splits) {
        const uint64_t joining = splits > 1 ? 1 + rows / (4 * cores) : 0;
        return CeilDiv(blocks * splits, cores) * (CeilDiv(steps, splits) + 1) + joining;
    };
    uint64_t best = 1;
    for (uint64_t splits = 2; splits <= mostSplits; ++splits) {
        if (time(splits) < time(best)) best = splits;
    }
    return best;
}

ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const PlatformAscendC platform(context->GetPlatformInfo());
    const gert::Shape& q = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& k = context->GetInputShape(1)->GetStorageShape();
    if (q.GetDimNum() != 4 || k.GetDimNum() != 4 || q.GetShapeSize() == 0 || k.GetShapeSize() == 0) {
        return Decline("q, k and v must be [batch, heads, positions, head size], and not empty");
    }
    if (k != context->GetInputShape(2)->GetStorageShape() || q.GetDim(0) != k.GetDim(0) ||
        q.GetDim(1) % k.GetDim(1) != 0 || q.GetDim(3) != k.GetDim(3)) {
        return Decline("k and v must be alike, and like q in batch and head size; their heads divide q's");
    }
    const uint64_t heads = q.GetDim(0) * q.GetDim(1);
    const uint64_t queries = q.GetDim(2);
    const uint64_t keys = k.GetDim(2);
    const uint64_t headSize = q.GetDim(3);
    const bool causal = *context->GetAttrs()->GetAttrPointer<bool>(0);
    if (causal && keys < queries) {
        return Decline("causal attention needs at least as many keys as queries");
    }

    // Each of the two vector cores keeps half of a block's output in UB.
    const uint64_t headPitch = RoundUp(headSize, FRACTAL);
    const uint64_t ubBytes = MemoryBytes(platform, CoreMemType::UB);
    const uint64_t roomBytes = ubBytes - std::min(ubBytes, FIXED_UB_BYTES);
    const uint64_t sums = MemoryBytes(platform, CoreMemType::L0_C) / sizeof(float);
    const uint64_t fittingRows = std::min(2 * (roomBytes / (headPitch * sizeof(float))), sums / headPitch);
    if (headSize > LONGEST_ROW || fittingRows < FRACTAL) {
        return Decline("the head size is too large for UB");
    }
    const uint64_t mostRows = std::min<uint64_t>(QUERY_BLOCK, fittingRows / FRACTAL * FRACTAL);
    const uint64_t group = q.GetDim(1) / k.GetDim(1);
    uint64_t stack = std::clamp<uint64_t>(mostRows / queries, 1, group);
    while (group % stack != 0) --stack;
    const uint64_t jobRows = std::min(mostRows, stack * queries), queryBlock = RoundUp(jobRows, FRACTAL);

    // Two blocks of k or v may take half of L1, and three of the queries or their weights the rest.
    const uint64_t l1Half = MemoryBytes(platform, CoreMemType::L1) / 2 / ELEMENT_BYTES;
    const uint64_t fittingKeys =
        std::min(std::min(sums, l1Half / 3) / queryBlock, l1Half / BUFFER_NUM / headPitch);
    const uint64_t keyBlock =
        std::min<uint64_t>({KEY_BLOCK, keys + FRACTAL - 1, fittingKeys}) / FRACTAL * FRACTAL;
    const uint64_t widest = std::max(keyBlock, headPitch);
    const uint64_t l0Half = MemoryBytes(platform, CoreMemType::L0_B) / BUFFER_NUM / ELEMENT_BYTES;
    const uint64_t baseK = l0Half / std::max(queryBlock, widest) / FRACTAL * FRACTAL;
    if (keyBlock == 0 || baseK == 0 || queryBlock * widest > l1Half / 3) {
        return Decline("the blocks do not fit this chip's L0 and L1");
    }

    const uint64_t allCores = platform.GetCoreNumAic();
    const uint64_t blocks = heads / stack * CeilDiv(stack * queries, jobRows);
    const uint64_t mostSplits = stack * queries > jobRows ? 1 : std::min(allCores, MAX_JOINED / headPitch);
    const uint64_t wanted =
        ChooseSplits(blocks, heads * queries, CeilDiv(keys, keyBlock), allCores, mostSplits);
    const uint64_t splitKeys = RoundUp(CeilDiv(keys, wanted), FRACTAL), splits = CeilDiv(keys, splitKeys);
    const uint64_t cores = std::min(blocks * splits, allCores);
    // For each query: its scores, their weights, and those times v.
    const uint64_t rowBytes = keyBlock * (sizeof(float) + ELEMENT_BYTES) + headPitch * sizeof(float);
    const uint64_t handoverBytes = cores * BUFFER_NUM * queryBlock * rowBytes;
    // For each row and split: the top, the total and the output.
    const uint64_t sharesBytes = splits > 1 ? heads * queries * splits * (2 + headSize) * sizeof(float) : 0;

    FlashAttentionTilingData tiling;
    tiling.set_heads(heads);
    tiling.set_queries(queries);
    tiling.set_keys(keys);
    tiling.set_splitKeys(splitKeys);
    tiling.set_sharesOffset(handoverBytes);
    tiling.set_splits(splits);
    tiling.set_group(group);
    tiling.set_stack(stack);
    tiling.set_headSize(headSize);
    tiling.set_jobRows(jobRows);
    tiling.set_queryBlock(queryBlock);
    tiling.set_keyBlock(keyBlock);
    tiling.set_baseK(baseK);
    tiling.set_sumBuffers(std::min(sums / (queryBlock * widest), BUFFER_NUM));
    tiling.set_causal(causal);
    tiling.set_scale(1.0 / std::sqrt(headSize));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(cores);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + handoverBytes + sharesBytes;
    return ge::GRAPH_SUCCESS;
}

}  // namespace
}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return GRAPH_SUCCESS;
}

}  // namespace ge

namespace ops {

class FlashAttention : public OpDef {
public:
    explicit FlashAttention(const char* name) : OpDef(name) {
        this->Input("q")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("k")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("v")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("o")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Attr("causal").AttrType(OPTIONAL).Bool(false);
        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(FlashAttention);

}  // namespace ops
