// The arithmetic of Mmad: factors of every type are unpacked to floats, a slice of k at a time.
#pragma once

#include "instructions/cube/factor.h"
#include "link/settings.h"
#include "machine/launch_state.h"

namespace tilewright {

struct Hf32Register {
    bool enabled = false;
    Ties ties = Ties::to_even;

    void finish(Core& core) const {
        if (enabled) core.left_modes.hf32 = core.launch->site;
    }

    void round(float* values, int64_t count) const {
        const int shift = 23 - settings().hf32_fraction_bits;
        const uint32_t dropped = (1u << shift) - 1;
        for (int64_t i = 0; i < count; ++i) {
            const auto bits = __builtin_bit_cast(uint32_t, values[i]);
            const uint32_t up =
                dropped / 2 + (ties == Ties::to_even ? bits >> shift & 1 : ties == Ties::away_from_zero);
            values[i] =
                values[i] != values[i] ? values[i] : __builtin_bit_cast(float, (bits + up) & ~dropped);
        }
    }
};

void add_factors_product(Core& core, const Factor& a, const Factor& b, bool is_sparse, uint8_t* result,
                         int64_t panel_bytes);

}  // namespace tilewright
