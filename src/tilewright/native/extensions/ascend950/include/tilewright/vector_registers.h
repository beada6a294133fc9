// The register instructions of the runtime. A `width` is that of a lane, in bytes.
#pragma once

#include "tilewright/vector.h"

namespace tilewright::reg {

inline constexpr int kRegisterBytes = 256;

// What a load took from UB while an earlier store may still have been writing it.
struct Race {
    uint32_t load_site, store_site;
    int64_t offset;
};

// A mask is a register too, with a byte of 0 or 1 for each of its bits, so that both move by the same code.
struct Register {
    uint8_t bytes[kRegisterBytes];
    uint8_t flaws[kRegisterBytes];  // of each byte: see Flaw in registers/register_step.h
    int64_t latest_load;            // that its value depends on
    Race race;
    uint16_t origin;  // of its undefined bytes
    bool is_flawed;
    bool is_set = false;
};

// Lanes that the mask leaves out become 0, or with `merges` keep their value. No mask leaves none out.
struct Masking {
    const Register* mask = nullptr;
    bool merges = false;
};

// A register, or else a scalar for every lane.
struct Source {
    const Register* lanes = nullptr;
    Scalar scalar = {};
};

// Arithmetic.

// In the order of the rows in registers/arithmetic.cpp.
// clang-format off
enum class Op : uint8_t {
    copy, abs, neg, relu, exp, ln, log2, log10, sqrt, bit_not, mask_not,
    add, sub, mul, muls, div, max, min, bit_and, bit_or, bit_xor, shift_left, shift_right,
    prelu, abs_sub, exp_sub, mul_add_dst, axpy, mul_dst_add,
};
// clang-format on

void compute(const Call& call, Op op, Type type, Register& dst, const Source& a, const Source& b,
             Masking masking, bool keeps_subnormals = false);
void compare(const Call& call, Relation relation, Type type, Register& dst, const Register& a,
             const Source& b, const Register& mask);
// A subtraction adds the complement, so its carry is 1 where nothing is borrowed.
void add_with_carry(const Call& call, bool subtracts, Type type, Register& carry, Register& dst,
                    const Register& a, const Register& b, const Register* carry_in, const Register& mask);
void multiply_wide(const Call& call, Type type, Register& low, Register& high, const Register& a,
                   const Register& b, const Register& mask);
// Reports a call that is asked to merge and cannot.
void refuse_merging(const Call& call);

enum class Saturating : int8_t { by_default = -1, no, yes };  // as SatMode
struct Conversion {
    int slot = 0;  // of the narrower value, in a lane of the wider
    Saturating saturating = Saturating::by_default;
    Rounding rounding = Rounding::none;
};
// Between equal types it rounds to whole numbers.
void convert(const Call& call, Type to, Register& dst, Type from, const Register& src, Conversion how,
             Masking masking);

enum class Span : uint8_t { pair, block, whole };
void reduce(const Call& call, Reduction reduction, Span span, Type to, Register& dst, Type from,
            const Register& src, const Register& mask);
void count_bins(const Call& call, bool upper_bins, bool cumulative, Register& dst, const Register& src,
                const Register& mask);

// Within registers.

// Enables every `step`th of the first `count` lanes.
void make_mask(const Call& call, Register& dst, int width, int64_t count, int step = 1);
// One bit for each lane, from that part of `src`, or with no `src` from the mask of tensor calls.
void spread_bits(const Call& call, Register& dst, int width, const Register* src, int part);
void select(const Call& call, int width, Register& dst, const Register& a, const Register& b,
            const Register& mask);
void broadcast(const Call& call, int width, Register& dst, const Register& src, bool highest,
               Masking masking);
void count_from(const Call& call, Register& dst, Scalar first, bool descends);
void interleave(const Call& call, bool undoes, int width, Register& dst0, Register& dst1,
                const Register& src0, const Register& src1);
// `width` is the narrower one, and `upper` chooses the half that holds the narrow lanes.
void pack(const Call& call, int width, Register& dst, const Register& src, bool upper);
void unpack(const Call& call, Type narrow, Register& dst, const Register& src, bool upper);
void squeeze(const Call& call, int width, Register& dst, const Register& src, const Register& mask,
             bool counts);
void unsqueeze(const Call& call, int width, Register& dst, const Register& mask);
void permute(const Call& call, int width, Register& dst, const Register& src, const Register& indices);

// To and from UB.

struct Pointer {
    const volatile void* address;
    Type type;
};

enum class LoadMode : uint8_t { plain, element, up, down, unpack, unpack4, block, to_blocks, deinterleave };
enum class StoreMode : uint8_t { plain, first, pack, pack4, interleave };

void load(const Call& call, LoadMode mode, int width, Register& dst, Register* second, Pointer from);
void store(const Call& call, StoreMode mode, int width, Pointer to, const Register& src,
           const Register* second, const Register* mask);
void load_mask(const Call& call, LoadMode mode, Register& dst, Pointer from);
void store_mask(const Call& call, StoreMode mode, Pointer to, const Register& src);
void load_blocks(const Call& call, Register& dst, Pointer from, int64_t stride, const Register& mask);
void store_blocks(const Call& call, Pointer to, const Register& src, int64_t stride, const Register& mask);

struct Indices {
    const Register& lanes;
    int width;
};
void gather(const Call& call, int width, Register& dst, Pointer from, Indices indices, const Register& mask);
void gather_blocks(const Call& call, Register& dst, Pointer from, const Register& offsets,
                   const Register* mask);
void scatter(const Call& call, Pointer to, const Register& src, Indices indices, const Register& mask);

// The part of a block that unaligned accesses carry from one to the next.
struct Carry {
    Register held;
    const uint8_t* address = nullptr;
    int bytes = 0;  // that a store holds back
};
void prepare_load(const Call& call, Carry& carry, Pointer from);
// `advance` is how far the next load will start from this one.
void load_unaligned(const Call& call, Register& dst, Carry& carry, Pointer from, int64_t advance);
void store_unaligned(const Call& call, Pointer to, const Register& src, Carry& carry, int64_t bytes);
void store_mask_unaligned(const Call& call, Pointer to, const Register& src, Carry& carry);
// Stores what squeeze() last kept, after all that it has kept before.
void store_squeezed(const Call& call, Pointer to, const Register& src, Carry& carry);
void finish_store(const Call& call, Carry& carry);
// The register AR, which counts those bytes.
int64_t& squeezed_bytes();
// A vector function has only copies of its caller's scalars, so what it counts down is not seen outside.
void restore_after_function(uint32_t& count);

// Which earlier accesses the later ones wait for.
struct Barrier {
    bool store_load = false, load_store = false, store_store = false, store_scalar_load = false;
};
void order_accesses(const Call& call, Barrier barrier);

}  // namespace tilewright::reg
