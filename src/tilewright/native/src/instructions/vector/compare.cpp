// Compare and Compares, into a tensor or into the compare register.
#include "instructions/vector/compare_register.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/overlap.h"
#include "instructions/vector/vector_step.h"
#include "link/settings.h"

namespace tilewright {
namespace {

constexpr int64_t kRegisterAlignment = 16;

template <typename T>
void relate(Relation relation, uint8_t* flags, const T* a, const T* b, int64_t count) {
    if (relation == Relation::greater || relation == Relation::greater_equal) std::swap(a, b);
    const auto each = [&](auto holds) {
        TILEWRIGHT_LANEWISE
        for (int64_t i = 0; i < count; ++i) flags[i] = holds(a[i], b[i]);
    };
    switch (relation) {
        case Relation::less:
        case Relation::greater: return each([](T x, T y) { return x < y; });
        case Relation::equal: return each([](T x, T y) { return x == y; });
        // On the chip, NaN is not even unequal to anything.
        case Relation::not_equal: return each([](T x, T y) { return (x < y) | (x > y); });
        default: return each([](T x, T y) { return x <= y; });
    }
}

class Comparison {
public:
    // `second` is null where the scalar stands for it.
    Comparison(VectorStep& step, Relation relation, const Lanes& lanes, const Stream& first,
               const Stream* second, const Scalar& scalar)
        : step_(step),
          relation_(relation),
          lanes_(lanes),
          first_(first),
          second_(second),
          type_(first.operand.type) {
        step.reads(first, lanes);
        if (second) {
            step.reads(*second, lanes);
        } else if (is_real(type_)) {
            std::fill_n(reals_, lanes.width, real_of(scalar));
        } else {
            std::fill_n(integers_, lanes.width, integer_of(scalar));
        }
    }

    // Lanes that are not active are undefined.
    LaneBits of_repeat(int64_t repeat) {
        const int64_t count = lanes_.reach(repeat);
        alignas(64) uint8_t staged[2][kRepeatBytes];
        alignas(64) uint8_t flags[kMaskLanes] = {};
        const uint8_t* a = first_.collect(lanes_, repeat, staged[0]);
        const uint8_t* b = second_ ? second_->collect(lanes_, repeat, staged[1]) : nullptr;
        if (is_real(type_)) {
            alignas(64) float values[kMaskLanes];
            relate(relation_, flags, load_reals(type_, a, values, count),
                   b ? load_reals(type_, b, reals_, count) : reals_, count);
        } else {
            int64_t values[kMaskLanes];
            load_integers(type_, a, values, count);
            if (b) load_integers(type_, b, integers_, count);
            relate<int64_t>(relation_, flags, values, integers_, count);
        }
        LaneBits bits;
        for (int64_t byte = 0; byte < lanes_.width / 8; ++byte) {
            // The product moves the low bit of each of the eight bytes into the top byte.
            bits.values[byte] = read_as<uint64_t>(flags + 8 * byte) * 0x0102040810204080 >> 56;
        }
        if (!step_.inputs_defined() || !lanes_.is_prefix() || count < lanes_.width)
            mark_undefined(bits, repeat);
        return bits;
    }

private:
    Origin origin(int64_t repeat, int64_t lane, int64_t count) const {
        const auto of = [&](const Stream& source) {
            return step_.core.shadow.origin(source.at(repeat, lane), source.bytes(lane, count));
        };
        return second_ ? worse(of(first_), of(*second_)) : of(first_);
    }

    void mark_undefined(LaneBits& bits, int64_t repeat) const {
        std::memset(bits.undefined, 0xFF, LaneBits::kBytes);
        lanes_.for_each_piece(repeat, kBlockBits / first_.bits, [&](int64_t first, int64_t count) {
            const Origin found = origin(repeat, first, count);
            bits.origin = worse(bits.origin, found);
            for (int64_t lane = first; lane < first + count; ++lane) {
                if (!found || !origin(repeat, lane, 1)) bits.undefined[lane / 8] &= ~(1 << lane % 8);
            }
        });
        // Garbage compares either way on the chip. NaN never holds, which would hide a use of these bits.
        constexpr uint8_t kEveryOtherLane = 0xAA;
        for (int i = 0; bits.origin && i < LaneBits::kBytes; ++i)
            bits.values[i] = (bits.values[i] & ~bits.undefined[i]) | (kEveryOtherLane & bits.undefined[i]);
        if (!bits.origin) bits.origin = origin_of(Cause::scratch, step_.site);
    }

    VectorStep& step_;
    const Relation relation_;
    const Lanes& lanes_;
    const Stream& first_;
    const Stream* second_;
    const Type type_;
    alignas(64) float reals_[kMaskLanes];
    int64_t integers_[kMaskLanes];
};

void store(Shadow& shadow, uint8_t* to, const LaneBits& bits, int64_t bytes) {
    std::memcpy(to, bits.values, bytes);
    if (!bits.origin) return;
    for (int64_t i = 0; i < bytes; ++i) shadow.set_bits(to + i, bits.undefined[i], bits.origin);
}

bool fits_its_buffer(const Strided& source, int64_t repeats) {
    const Ref& ref = source.operand.ref;
    const int64_t blocks =
        (repeats - 1) * source.repeat_stride + (kRepeatBlocks - 1) * source.block_stride + 1;
    return !ref.end || blocks * kBlockBytes <= ref.end - ref.address;
}

// Most chips compare whole repeats, whatever the mask. Where that reads past a buffer, only the masked lanes
// count.
Lanes compared_lanes(VectorStep& step, const Extent& extent, const Strided& src0, const Strided* src1) {
    const int bits = bits_of(src0.operand.type);
    if (settings().compare_obeys_mask && !step.core.library_depth) return step.lanes(extent, bits);
    const int64_t width = lanes_per_repeat(bits);
    if (extent.form == Extent::Form::count) {
        const int64_t count = extent.mask.leading, compared = count < 0 ? count : count / width * width;
        if (auto* facts = compared == count ? nullptr : step.fault("compare.granule")) {
            facts->with("count", count).with("compared", compared).with("width", width);
        }
        return step.lanes(Extent::counted(compared), bits);
    }
    const int64_t repeats = step.narrowed("repeatTime", extent.repeats, 8);
    const bool whole = extent.mask.leading <= 0 ||
                       (fits_its_buffer(src0, repeats) && (!src1 || fits_its_buffer(*src1, repeats)));
    return Lanes::leading(whole ? width : extent.mask.leading, width, repeats);
}

}  // namespace

void compare(const Call& call, Relation relation, const Extent& extent, const Operand& dst,
             const Strided& src0, const TensorOrScalar& src1) {
    VectorStep step(call, src1.tensor ? "cmpv" : "cmpvs");
    if (!step.runs_here()) return;
    const Type type = src0.operand.type;
    const Lanes lanes = compared_lanes(step, extent, src0, src1.tensor);
    if (lanes.empty()) return;
    const char* equality = src1.tensor ? "cmpv.equal" : "cmpvs.equal";
    if (relation == Relation::equal) {
        step.require_type(type, equality);
    } else if (type == Type::i32 && opcode_of(equality).types.has(type) && !step.opcode().types.has(type)) {
        step.fault_of_chip("compare.integer-order");
    } else {
        step.require_type(type);
    }
    step.recommend_type("dst", dst.type, src1.tensor ? "cmpv.result" : "cmpvs.result");
    const Lanes all = Lanes::leading(lanes.width, lanes.width, lanes.repeats);
    const Stream result = Stream::packed(dst, "dst", 1, lanes.width / 8);
    if (!is_real(type) && (!is_integer(type) || type == Type::u64)) return step.leave_undefined(result, all);

    const Stream first = step.stream(src0, src1.tensor ? kBinarySrc0 : kUnarySrc, lanes);
    const Stream second = src1.tensor ? step.stream(*src1.tensor, kBinarySrc1, lanes) : first;
    step.writes(result, all);
    Comparison comparison(step, relation, lanes, first, src1.tensor ? &second : nullptr, src1.scalar);
    if (!step.admit(lanes.repeats)) return;
    check_overlap(step, result, all, first, lanes, OverlapRule::condenses);
    if (src1.tensor) check_overlap(step, result, all, second, lanes, OverlapRule::condenses);
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        store(step.core.shadow, result.at(repeat, 0), comparison.of_repeat(repeat), lanes.width / 8);
    }
}

void compare_to_register(const Call& call, Relation relation, const Extent& extent, const Strided& src0,
                         const Strided& src1) {
    VectorStep step(call, "cmp");
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, bits_of(src0.operand.type));
    if (lanes.empty()) return;
    step.require_type(src0.operand.type);
    const Stream first = step.stream(src0, kBinarySrc0, lanes),
                 second = step.stream(src1, kBinarySrc1, lanes);
    Comparison comparison(step, relation, lanes, first, &second, {});
    if (!step.admit(lanes.repeats)) return;
    static_cast<LaneBits&>(step.core.state<CompareRegister>()) = comparison.of_repeat(lanes.repeats - 1);
}

void load_compare_register(const Call& call, const Operand& src) {
    VectorStep step(call, "cmpmask");
    if (!step.runs_here()) return;
    step.reads(src, "src", {LaneBits::kBytes}, kRegisterAlignment);
    if (!step.admit(1)) return;
    LaneBits& bits = step.core.state<CompareRegister>();
    std::memcpy(bits.values, src.ref.address, LaneBits::kBytes);
    bits.origin = step.core.shadow.origin(src.ref.address, LaneBits::kBytes);
    for (int i = 0; i < LaneBits::kBytes; ++i)
        bits.undefined[i] = step.core.shadow.undefined_bits(src.ref.address + i);
}

void store_compare_register(const Call& call, const Operand& dst) {
    VectorStep step(call, "cmpmask");
    if (!step.runs_here()) return;
    step.writes(dst, "dst", {LaneBits::kBytes}, kRegisterAlignment);
    if (step.admit(1))
        store(step.core.shadow, dst.ref.address, step.core.state<CompareRegister>(), LaneBits::kBytes);
}

}  // namespace tilewright
