// The rounding modes of Cast, on whole arrays.
#pragma once

#include "tilewright/vector.h"

namespace tilewright {

void round_to_whole(Rounding rounding, float* to, const float* from, int64_t count);
// To values that `type`, a real type of 16 bits, holds exactly or overflows on.
void round_to_format(Rounding rounding, Type type, float* to, const float* from, int64_t count);
// The same from integers, for any real type.
void round_integers(Rounding rounding, Type type, float* to, const int64_t* from, int64_t count);

}  // namespace tilewright
