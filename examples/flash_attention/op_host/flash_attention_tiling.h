#ifndef FLASH_ATTENTION_TILING_H
#define FLASH_ATTENTION_TILING_H

#include "register/tilingdata_base.h"

namespace optiling {

// Sizes count elements.
BEGIN_TILING_DATA_DEF(FlashAttentionTilingData)
TILING_DATA_FIELD_DEF(uint64_t, heads);  // of q, over the whole batch
TILING_DATA_FIELD_DEF(uint64_t, queries);
TILING_DATA_FIELD_DEF(uint64_t, keys);
TILING_DATA_FIELD_DEF(uint32_t, group);  // the heads of q that share one of k and v
TILING_DATA_FIELD_DEF(uint32_t, headSize);
TILING_DATA_FIELD_DEF(uint32_t, queryBlock);
TILING_DATA_FIELD_DEF(uint32_t, keyBlock);
TILING_DATA_FIELD_DEF(uint32_t, causal);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(FlashAttention, FlashAttentionTilingData)

}  // namespace optiling

#endif  // FLASH_ATTENTION_TILING_H
