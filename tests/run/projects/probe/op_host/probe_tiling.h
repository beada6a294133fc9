#pragma once
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Span)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF(int64_t, step);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SpanOp, Span)

constexpr int kDims = 3;
BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(uint16_t, length);
TILING_DATA_FIELD_DEF(float, scale);
TILING_DATA_FIELD_DEF_ARR(int16_t, kDims, dims);
TILING_DATA_FIELD_DEF_STRUCT(Span, span);
TILING_DATA_FIELD_DEF(uint32_t, scratchIndex);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
TILING_DATA_FIELD_DEF(uint32_t, spare);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)
}  // namespace optiling
