#ifndef SOFTMAX_CUSTOM_TILING_H
#define SOFTMAX_CUSTOM_TILING_H

#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(SoftmaxCustomTilingData)
TILING_DATA_FIELD_DEF(uint64_t, coreRows);   // what every core gets
TILING_DATA_FIELD_DEF(uint32_t, longCores);  // the first cores, which get one row more
TILING_DATA_FIELD_DEF(uint32_t, tileRows);
TILING_DATA_FIELD_DEF(uint32_t, columns);
TILING_DATA_FIELD_DEF(uint32_t, paddedColumns);  // in UB, where each row is whole 32 B blocks
TILING_DATA_FIELD_DEF(uint32_t, workBytes);      // the temporary buffer of SoftMax
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(SoftmaxCustom, SoftmaxCustomTilingData)

}  // namespace optiling

#endif  // SOFTMAX_CUSTOM_TILING_H
