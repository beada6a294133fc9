// The kernel side of the Matmul API.
#pragma once

#include "kernel_operator.h"

#include "ascendc/matmul/cube_group.h"
#include "ascendc/matmul/object.h"
