// The basic API of the cube core.
#pragma once

#include "ascendc/cube/fixpipe.h"
#include "ascendc/cube/load.h"
#include "ascendc/cube/load_3d.h"
#include "ascendc/cube/mmad.h"
