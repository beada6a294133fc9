// The forms of Mmad and Fixpipe that take a part of their operands from registers.
#pragma once

#include "tilewright/cube.h"

namespace tilewright {

// The batch and the scales come from the registers.
inline void drain_by_registers(const Call& call, const Operand& dst, const Operand& src, int64_t relu,
                               Drain how) {
    if (relu > 1) unsupported(call, "reluPre above 1");
    const DrainRegisters& set = drain_registers();
    how.batch = set.batch;
    how.scale = set.scale;
    how.relu = relu;
    drain(call, dst, src, &set.scales, how);
}

// On raw pointers, the address of a bias travels in the upper bits of that of the result.
inline Addend raw_addend(const Call& call, bool from_bias_table, bool from_zero) {
    if (from_bias_table && !from_zero) unsupported(call, "a product with a bias on raw pointers");
    return from_zero ? Addend::zero : Addend::result;
}

}  // namespace tilewright
