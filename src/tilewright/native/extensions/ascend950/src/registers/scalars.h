// The plain loads and stores inside a vector function. Those of UB are made by the vector pipe.
#pragma once

#include "dispatch/raw_access.h"

namespace tilewright::reg {

// A ThreadAccess.
void access_in_function(uint8_t* address, uint32_t bytes, Effect effect, RawForm form, const void* code);

}  // namespace tilewright::reg
