// Putting a core's registers back to their defaults, as a kernel with no TPipe must do itself.
#pragma once

#include "ascendc/copy.h"
#include "ascendc/cube/load_3d.h"
#include "ascendc/system.h"
#include "ascendc/vector/mask.h"

namespace tilewright {

// Forgets what earlier launches left in the registers that InitSocState sets.
void reset_left_modes();

}  // namespace tilewright

namespace AscendC {

inline void InitSocState(TILEWRIGHT_SITE) {
    tilewright::reset_left_modes();
    SetAtomicNone(site);
    if ASCEND_IS_AIV {
        SetMaskNorm(site);
        ResetMask(site);
    } else {
        SetLoadDataPaddingValue<int16_t>(0);
        tilewright::set_window_boundary(0);
    }
}

}  // namespace AscendC
