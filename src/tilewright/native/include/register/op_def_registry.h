// All that the host code of an operator needs, apart from the tiling libraries.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "graph/operator_reg.h"
#include "graph/utils/type_utils.h"
#include "register/op_def.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"
