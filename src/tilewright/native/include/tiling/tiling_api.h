// The host side of the Matmul and high-level APIs: their tiling classes and size functions.
#pragma once

#include <cstdio>
#include <cstring>

#include "graph/tensor.h"
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/library/elementwise.h"
#include "tiling/library/layouts.h"
#include "tiling/library/norms.h"
#include "tiling/library/reductions.h"
#include "tiling/library/softmax.h"
#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"
