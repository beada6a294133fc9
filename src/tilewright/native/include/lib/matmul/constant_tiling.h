#pragma once

#include "ascendc/matmul/types.h"
