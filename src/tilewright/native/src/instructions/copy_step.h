// Which pipe moves data between two memories, and the moving itself.
#pragma once

#include "dispatch/atomics.h"
#include "dispatch/step.h"
#include "machine/core.h"

namespace tilewright {

class CopyStep : public Step {
public:
    CopyStep(const Call& call, const char* opcode, const Operand& dst, const Operand& src);

    // False if the copy belongs to the other kind of core.
    bool runs_here();
    void declare(const Footprint& written, const Footprint& read, int64_t global_alignment = 0);
    void move(int64_t dst_offset, int64_t src_offset, int64_t bytes);

private:
    const Operand& dst_;
    const Operand& src_;
};

}  // namespace tilewright
