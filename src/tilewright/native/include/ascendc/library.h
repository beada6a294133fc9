// The high-level API of the vector cores.
#pragma once

#include "ascendc/library/activations.h"
#include "ascendc/library/filters.h"
#include "ascendc/library/layouts.h"
#include "ascendc/library/math.h"
#include "ascendc/library/norms.h"
#include "ascendc/library/numeric_limits.h"
#include "ascendc/library/quantising.h"
#include "ascendc/library/reductions.h"
#include "ascendc/library/softmax.h"
#include "ascendc/library/sorting.h"
