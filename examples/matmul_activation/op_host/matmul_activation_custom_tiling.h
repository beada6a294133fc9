#ifndef MATMUL_ACTIVATION_CUSTOM_TILING_H
#define MATMUL_ACTIVATION_CUSTOM_TILING_H

#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(MatmulActivationCustomTilingData)
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF(float, slope);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(MatmulActivationCustom, MatmulActivationCustomTilingData)

}  // namespace optiling

#endif  // MATMUL_ACTIVATION_CUSTOM_TILING_H
