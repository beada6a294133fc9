#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

// clang-format off
ASCENDC_TPL_ARGS_DECL(Fill,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT16),
    ASCENDC_TPL_UINT_DECL(VALUE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 0, 2, 50, 40),
    ASCENDC_TPL_BOOL_DECL(NEGATE, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT16),
    ASCENDC_TPL_UINT_SEL(VALUE, ASCENDC_TPL_UI_LIST, 1, 40),
    ASCENDC_TPL_BOOL_SEL(NEGATE, 1),
    ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY)));
// clang-format on

struct FillTiling {
    uint8_t cores = 0;
    int64_t length = 0;
    float unused[2];
};

// What a host that has drifted from its kernel might write.
struct OlderTiling {
    int64_t length;
    uint8_t cores;
};
