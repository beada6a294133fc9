// The kernel side of Ascend C, with what Ascend 950 adds to it.
#pragma once

#include_next <kernel_operator.h>

#include "ascend950/built_in_copies.h"
#include "ascend950/copies.h"
#include "ascend950/cube.h"
#include "ascend950/registers.h"
#include "ascend950/syncs.h"
#include "ascend950/tensors/maths.h"
#include "ascend950/tensors/quantising.h"
#include "ascend950/tensors/random.h"
#include "ascend950/tensors/reductions.h"
#include "simt_api/asc_simt.h"
#include "tilewright/extension.h"
