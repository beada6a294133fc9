// Cooperative groups, which come only with this header.
#pragma once

#include "ascend950/simt/groups.h"
#include "simt_api/asc_simt.h"
