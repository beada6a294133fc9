// The basic vector API of Atlas A2.
#pragma once

#include "ascendc/vector/arithmetic.h"
#include "ascendc/vector/cast.h"
#include "ascendc/vector/compare.h"
#include "ascendc/vector/fill.h"
#include "ascendc/vector/gather.h"
#include "ascendc/vector/interpolate.h"
#include "ascendc/vector/intrinsics.h"
#include "ascendc/vector/mask.h"
#include "ascendc/vector/operators.h"
#include "ascendc/vector/raw_memory.h"
#include "ascendc/vector/reduce.h"
#include "ascendc/vector/scalar.h"
#include "ascendc/vector/sort.h"
#include "ascendc/vector/transpose.h"
