// Registers of a core that outlive a kernel, and that a later one meets unless it sets them.
#pragma once

#include "common/sites.h"
#include "link/settings.h"

namespace tilewright {

// Each is the call that left the register in other than its default state, or 0.
struct LeftModes {
    SiteId atomic = 0;
    SiteId counter = 0;
    SiteId mask = 0;
    // For these it is the launch.
    SiteId window_padding = 0;
    SiteId hf32 = 0;
    SiteId float_saturation = 0;
    SiteId cast_saturation = 0;

    void add(const LeftModes& other) {
        using L = LeftModes;
        for (const auto mode : {&L::atomic, &L::counter, &L::mask, &L::window_padding, &L::hf32,
                                &L::float_saturation, &L::cast_saturation})
            this->*mode = this->*mode ? this->*mode : other.*mode;
    }
    // As InitSocState does, which a TPipe calls.
    void reset() {
        atomic = counter = mask = window_padding = 0;
        if (settings().init_resets_ctrl) hf32 = cast_saturation = 0;
    }
};

}  // namespace tilewright
