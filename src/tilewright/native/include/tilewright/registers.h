// Registers that no instruction reads: the calls that need them pass their values on.
#pragma once

#include <cstdint>

namespace tilewright {

struct Registers {
    static constexpr int kAddressLists = 8, kListLength = 8;

    uint64_t control = 0;  // but for the bits of the mask and saturation modes
    uint64_t store_atomics = 0;
    uint64_t sync_base = 0;
    uint64_t kept_count = 0;
    uint64_t relu_table = 0, scale_table = 0;  // in the Fixpipe buffer
    bool clears_unit_flags = false;
    bool has_prepared_order = false;  // by InitDetermineComputeWorkspace
    uint8_t* addresses[kAddressLists][kListLength] = {};
};

Registers& core_registers();

}  // namespace tilewright
