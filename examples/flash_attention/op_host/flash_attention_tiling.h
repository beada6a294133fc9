#ifndef FLASH_ATTENTION_TILING_H
#define FLASH_ATTENTION_TILING_H

#include "register/tilingdata_base.h"

namespace optiling {

// Sizes count elements.
BEGIN_TILING_DATA_DEF(FlashAttentionTilingData)
TILING_DATA_FIELD_DEF(uint64_t, heads);  // of q, over the whole batch
TILING_DATA_FIELD_DEF(uint64_t, queries);
TILING_DATA_FIELD_DEF(uint64_t, keys);
TILING_DATA_FIELD_DEF(uint64_t, splitKeys);     // the keys of one job
TILING_DATA_FIELD_DEF(uint64_t, sharesOffset);  // in bytes of the workspace
TILING_DATA_FIELD_DEF(uint32_t, splits);        // the jobs that share the keys of one block of queries
TILING_DATA_FIELD_DEF(uint32_t, group);         // the heads of q that share one of k and v
TILING_DATA_FIELD_DEF(uint32_t, stack);         // how many of those are in one block
TILING_DATA_FIELD_DEF(uint32_t, headSize);
TILING_DATA_FIELD_DEF(uint32_t, jobRows);
TILING_DATA_FIELD_DEF(uint32_t, queryBlock);  // the same in whole fractals
TILING_DATA_FIELD_DEF(uint32_t, keyBlock);
TILING_DATA_FIELD_DEF(uint32_t, baseK);       // of one Mmad
TILING_DATA_FIELD_DEF(uint32_t, sumBuffers);  // in L0C
TILING_DATA_FIELD_DEF(uint32_t, causal);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(FlashAttention, FlashAttentionTilingData)

}  // namespace optiling

#endif  // FLASH_ATTENTION_TILING_H
