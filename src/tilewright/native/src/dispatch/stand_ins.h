// Values for scalar code to read, where a timing-only run has not computed the real ones.
#pragma once

#include "machine/events.h"

namespace tilewright {

// Before the value is loaded. False if the kernel cannot go on without the real one.
bool put_stand_in(const ScalarValue& read);

}  // namespace tilewright
