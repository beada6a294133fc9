// The whole kernel side of Ascend C.
#pragma once

#include "ascendc/keywords.h"

#include "ascendc/built_ins.h"
#include "ascendc/copy.h"
#include "ascendc/cross_core.h"
#include "ascendc/cube.h"
#include "ascendc/debug.h"
#include "ascendc/events.h"
#include "ascendc/library.h"
#include "ascendc/list_tensor.h"
#include "ascendc/pipe.h"
#include "ascendc/soc_state.h"
#include "ascendc/system.h"
#include "ascendc/tiling_data.h"
#include "ascendc/utilities.h"
#include "ascendc/vector.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tilewright/launch.h"

#ifdef TILEWRIGHT_OPERATOR_KERNEL
#include "ascendc/dtype_macros.h"
#endif
