// The tiling structs of the Matmul and high-level APIs, which users nest in their own tiling data.
//
// To add one, list its fields in a header of its own and include that header below:
//
//     #include "tilewright/library_tiling.h"
//     #define TILEWRIGHT_SOFTMAX_FIELDS(FIELD) FIELD(uint32_t, srcM) FIELD(uint32_t, srcK)
//     TILEWRIGHT_LIBRARY_TILING(SoftMaxTiling, TILEWRIGHT_SOFTMAX_FIELDS)
//
// That makes one type, named SoftMaxTiling, optiling::SoftMaxTiling and AscendC::tiling::SoftMaxTiling, for
// kernels, host code and the runtime alike. It has plain fields that start at zero, set_srcM and get_srcM,
// SaveToBuffer and GetDataSize. It nests in TILING_DATA_FIELD_DEF_STRUCT and in plain structs, and a launch
// reports its fields by name. The host functions that fill it belong in a header of tiling/tiling_api.h.
#pragma once

#include "ascendc/library/tilings.h"
#include "kernel_tiling/cube_tiling.h"
#include "tilewright/library_tiling.h"
