// The vector instructions of the runtime. Numbers arrive wide, so that it sees what the chip would cut off.
#pragma once

#include <cstdint>

#include "tilewright/operand.h"

namespace tilewright {

// The `mask` argument of a call: a number of leading lanes, or the address of one bit for each lane.
struct LaneMask {
    template <typename T>
        requires requires(T value) { static_cast<int64_t>(value); }
    constexpr LaneMask(T leading) : leading(static_cast<int64_t>(leading)) {}
    constexpr LaneMask(const uint64_t* bits) : bits(bits) {}

    int64_t leading = 0;
    const uint64_t* bits = nullptr;
};

// Which elements a call works on.
struct Extent {
    enum class Form : uint8_t { count, mask, mask_register };

    static constexpr Extent counted(int64_t count, bool sets_mask = true) {
        return {sets_mask ? Form::count : Form::mask_register, sets_mask ? count : 0, 1};
    }
    static constexpr Extent repeated(LaneMask mask, int64_t repeats, bool sets_mask = true) {
        return {sets_mask ? Form::mask : Form::mask_register, mask, repeats};
    }
    static constexpr Extent preset(int64_t repeats) { return {Form::mask_register, 0, repeats}; }

    Form form;
    LaneMask mask;  // in the count form, the count
    int64_t repeats;
};

// Strides are in blocks of 32 B. The count form has none: its elements are adjacent.
struct Strided {
    Operand operand;
    int64_t block_stride = 1;
    int64_t repeat_stride = 8;
    bool is_raw = false;  // from an intrinsic, whose repeat stride is wider than that of UnaryRepeatParams
};

// The next three are in the order of the vendor's RoundMode, CMPMODE and ReduceOrder.
enum class Rounding : uint8_t { none, even, floor, ceil, away, trunc, odd, hybrid };
enum class Relation : uint8_t { less, greater, equal, less_equal, greater_equal, not_equal };
enum class ResultOrder : uint8_t { value_index, index_value, value, index };

// Registers.

void set_counter_mode(const Call& call, bool counts);
bool is_in_counter_mode();
void set_mask_bits(const Call& call, uint64_t high, uint64_t low);
void set_mask_lanes(const Call& call, int64_t lanes, Type type);
void set_mask_count(const Call& call, int64_t count);

enum class Saturation : uint8_t { floats, casts };
void set_saturation(Saturation which, bool saturates);
bool saturation(Saturation which);

struct Quantisation {
    float scale;
    int16_t offset;
    bool is_signed;
};
inline constexpr int kQuantisationTableSize = 16;
void set_half_scale(float scale);
void set_quantisation(const Quantisation& quantisation);
void set_quantisation_table(const Call& call, const Operand& table, const Quantisation* entries);

// Lane by lane.

enum class Operation : uint8_t {
    // One source.
    abs,
    exp,
    ln,
    reciprocal,
    sqrt,
    rsqrt,
    relu,
    bit_not,
    // A source and a scalar.
    adds,
    muls,
    maxs,
    mins,
    leaky_relu,
    shift_left,
    shift_right,
    shift_right_rounding,
    axpy,
    // Two sources.
    add,
    sub,
    mul,
    div,
    max,
    min,
    bit_and,
    bit_or,
    add_relu,
    sub_relu,
    add_relu_cast,
    sub_relu_cast,
    mul_cast,
    mul_add_dst,
    fused_mul_add,
    mul_add_relu,
};

void unary(const Call& call, Operation operation, const Extent& extent, const Strided& dst,
           const Strided& src, Scalar scalar = {});
void binary(const Call& call, Operation operation, const Extent& extent, const Strided& dst,
            const Strided& src0, const Strided& src1);

void cast(const Call& call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src);
Scalar cast_scalar(const Call& call, Rounding rounding, float value, Type to);
void cast_dequant(const Call& call, const Extent& extent, const Strided& dst, const Strided& src,
                  bool by_table, bool second_half);
void add_deq_relu(const Call& call, const Extent& extent, const Strided& dst, const Strided& src0,
                  const Strided& src1);

// Filling and moving.

void duplicate(const Call& call, const Extent& extent, const Strided& dst, Scalar value);
void create_index(const Call& call, const Extent& extent, const Strided& dst, Scalar first);
void broadcast_blocks(const Call& call, int64_t repeats, const Strided& dst, const Operand& src);
void masked_copy(const Call& call, const Extent& extent, const Strided& dst, const Strided& src);

void gather(const Call& call, const Extent& extent, const Strided& dst, const Operand& src,
            const Operand& offsets, int64_t base);
void scatter(const Call& call, const Extent& extent, const Operand& dst, const Strided& src,
             const Operand& offsets, int64_t base);
void gather_blocks(const Call& call, int64_t repeats, const Strided& dst, const Operand& src,
                   const Operand& offsets);

struct Compaction {
    const Strided* pattern_tensor;  // null for a built-in pattern
    int64_t pattern;
    bool counts;  // whether a repeat has `count` elements rather than 256 B
    int64_t count;
    int64_t repeats;
};
// Returns how many elements it kept.
uint64_t gather_mask(const Call& call, const Compaction& compaction, const Operand& dst, const Strided& src);

// Comparing and selecting.

// The second source: `tensor` if there is one.
struct TensorOrScalar {
    const Strided* tensor = nullptr;
    Scalar scalar = {};
};

void compare(const Call& call, Relation relation, const Extent& extent, const Operand& dst,
             const Strided& src0, const TensorOrScalar& src1);
void compare_to_register(const Call& call, Relation relation, const Extent& extent, const Strided& src0,
                         const Strided& src1);
void load_compare_register(const Call& call, const Operand& src);
void store_compare_register(const Call& call, const Operand& dst);

enum class SelectMode : uint8_t { same_bits, with_scalar, with_tensor };  // as SELMODE
// What is missing of `bits` and `src1` comes from the compare register.
void select(const Call& call, SelectMode mode, const Extent& extent, const Strided& dst, const Operand* bits,
            const Strided& src0, const TensorOrScalar* src1);

// Reducing.

enum class Reduction : uint8_t { sum, max, min };  // as ReduceType
enum class Group : uint8_t { pair, block, repeat };

// One result for each group of lanes. `dst_stride` counts the results of a whole repeat.
void reduce_groups(const Call& call, Reduction reduction, Group group, const Extent& extent,
                   const Operand& dst, int64_t dst_stride, const Strided& src,
                   ResultOrder order = ResultOrder::value);
void reduce_all(const Call& call, Reduction reduction, const Extent& extent, const Operand& dst,
                const Strided& src, const Operand& scratch, bool with_index);

struct Accumulator {
    uint32_t value;  // as the bits of an element
    uint32_t index;
};
enum class Accumulated : uint8_t { sum, extreme, extreme_and_index };
Accumulator read_accumulator(const Call& call, Accumulated wanted, Type type);

// Rearranging.

inline constexpr int kTransposeRows = 16;
struct BlockLists {
    Operand dst[kTransposeRows];
    Operand src[kTransposeRows];
};
struct BlockTransposition {
    bool dst_high_half;
    bool src_high_half;
    int64_t repeats;
    int64_t dst_repeat_stride;
    int64_t src_repeat_stride;
};
void transpose_square(const Call& call, const Operand& dst, const Operand& src);
void transpose_blocks(const Call& call, const BlockLists& lists, const BlockTransposition& how);

struct Images {
    int64_t count;
    int64_t channels;
    int64_t pixels;
};
void transpose_images(const Call& call, const Operand& dst, const Operand& src, const Operand& scratch,
                      const Images& images, bool to_channels_last);

inline constexpr int kMergeQueues = 4;
struct Merge {
    Operand queues[kMergeQueues];
    int64_t lengths[kMergeQueues];
    bool stops_when_one_ends;
    int64_t valid_bits;
    int64_t repeats;
};
void sort32(const Call& call, int64_t repeats, const Operand& dst, const Operand& scores,
            const Operand& indices);
void merge_sorted(const Call& call, const Operand& dst, const Merge& merge);
uint16_t merged_from(int queue);

}  // namespace tilewright
