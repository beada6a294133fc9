// Putting a core's registers back to their defaults, as a kernel with no TPipe must do itself.
#pragma once

#include "ascendc/copy.h"
#include "ascendc/system.h"
#include "ascendc/vector/mask.h"

namespace AscendC {

// Every block starts with the cube's registers at their defaults already.
inline void InitSocState(TILEWRIGHT_SITE) {
    SetAtomicNone(site);
    if ASCEND_IS_AIV {
        SetMaskNorm(site);
        ResetMask(site);
    }
}

}  // namespace AscendC
