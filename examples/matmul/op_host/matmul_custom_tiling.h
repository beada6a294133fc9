#ifndef MATMUL_CUSTOM_TILING_H
#define MATMUL_CUSTOM_TILING_H

#include "register/tilingdata_base.h"

namespace optiling {

// Lengths count elements.
BEGIN_TILING_DATA_DEF(MatmulCustomTilingData)
TILING_DATA_FIELD_DEF(uint32_t, m);
TILING_DATA_FIELD_DEF(uint32_t, k);
TILING_DATA_FIELD_DEF(uint32_t, n);
TILING_DATA_FIELD_DEF(uint32_t, tileM);  // a tile of c, which stays in L0C until it is complete
TILING_DATA_FIELD_DEF(uint32_t, tileN);
TILING_DATA_FIELD_DEF(uint32_t, panelK);  // what one copy brings into L1
TILING_DATA_FIELD_DEF(uint32_t, stepK);   // what one Mmad takes of that
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(MatmulCustom, MatmulCustomTilingData)

}  // namespace optiling

#endif  // MATMUL_CUSTOM_TILING_H
