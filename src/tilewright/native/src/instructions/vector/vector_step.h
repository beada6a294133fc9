// A Step on the vector pipe, which speaks of lanes rather than bytes.
#pragma once

#include "dispatch/step.h"
#include "instructions/rules.h"
#include "instructions/vector/lanes.h"
#include "machine/core.h"
#include "tilewright/vector.h"

namespace tilewright {

// An operand's name in the API, with the names and widths of the fields that hold its strides.
struct Port {
    const char* role;
    const char* block_name;
    int block_bits;
    const char* repeat_name;
    int repeat_bits;
};

inline constexpr Port kUnaryDst = {"dst", "dstBlkStride", 16, "dstRepStride", 8};
inline constexpr Port kUnarySrc = {"src", "srcBlkStride", 16, "srcRepStride", 8};
inline constexpr Port kBinaryDst = {"dst", "dstBlkStride", 8, "dstRepStride", 8};
inline constexpr Port kBinarySrc0 = {"src0", "src0BlkStride", 8, "src0RepStride", 8};
inline constexpr Port kBinarySrc1 = {"src1", "src1BlkStride", 8, "src1RepStride", 8};

// How an instruction departs from the usual reading of its mask and repeats.
struct LaneRules {
    int repeat_bits = 8;
    bool counts_each_repeat = false;  // in counter mode the repeats still apply
};

// Opcodes are the hardware's mnemonics without their V, such as "add" and "cgmax", but for "dup",
// "gathermask" (VREDUCEV2) and "trans5hd" (VNCHWCONV).
class VectorStep : public Step {
public:
    VectorStep(const Call& call, const char* opcode) : Step(call, Pipe::V, opcode) {}

    // Applies `extent` to the mask register and reads the result. `bits` is the widest element's.
    Lanes lanes(const Extent& extent, int bits, LaneRules rules = {});

    Stream stream(const Strided& strided, const Port& port, const Lanes& lanes);

    using Step::reads;
    using Step::writes;
    void reads(const Stream& stream, const Lanes& lanes, int64_t alignment = 0);
    void writes(const Stream& stream, const Lanes& lanes, int64_t alignment = 0);

    // False, with a report, unless every operand is in UB; else as Step::admit().
    bool admit(int64_t repeats);

    // A high-level API answers for its own types, and may be made of instructions that the chip lacks.
    bool checks_types() const { return core.library_depth == 0; }
    void require_type(Type type, const char* form = nullptr) {
        if (checks_types()) Step::require_type(type, form);
    }
    template <typename Documented>
    void recommend_type(const char* role, Type type, Documented documented) {
        if (checks_types()) tilewright::recommend_type(*this, role, type, documented);
    }
    // Ends an instruction that has no meaning for its types: the result is undefined.
    void leave_undefined(const Stream& dst, const Lanes& lanes);
    // Overwrites bytes that the chip would use as its work area.
    void leave_scratch(uint8_t* address, int64_t bytes);
    // Whether the arithmetic may look at these bytes before admit() has vouched for them.
    bool can_peek(const uint8_t* address, int64_t bytes) const;

private:
    bool strides_apply_ = true;
};

// Leaves the mask as a call in the count form does: full, and in normal mode.
void reset_mask_after(Step& step);

}  // namespace tilewright
