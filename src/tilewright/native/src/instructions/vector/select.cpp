// Select: each lane takes src0 where its bit is set, and else src1.
#include "instructions/vector/compare_register.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/lanewise.h"
#include "link/settings.h"
#include "machine/local_budget.h"

namespace tilewright {
namespace {

constexpr int64_t kSelectWordLanes = 32;

template <typename T>
void blend(T* out, const uint32_t* words, const T* set, const T* clear, int64_t count) {
    for (int64_t first = 0; first < count; first += kSelectWordLanes) {
        const uint32_t word = words[first / kSelectWordLanes];
        const auto lanes = static_cast<uint32_t>(std::min(kSelectWordLanes, count - first));
        TILEWRIGHT_LANEWISE
        for (uint32_t i = 0; i < lanes; ++i) {
            const T a = set[first + i], b = clear[first + i];
            out[first + i] = word >> i & 1 ? a : b;
        }
    }
}

class Selection final : public Lanewise {
public:
    // The bits are in UB, or else in `held`. After `period` lanes they start again.
    Selection(const uint8_t* bits, const LaneBits& held, int64_t period)
        : bits_(bits ? bits : held.values), held_(bits ? nullptr : &held), period_(period) {
        has_undefined_ = held_ && held.origin;
    }

    void set_scalar(uint64_t value, int bits, int64_t count, Origin origin) {
        with_width(bits, [&]<typename T>(T) {
            std::fill_n(reinterpret_cast<T*>(scalars_.values), count, static_cast<T>(value));
        });
        scalar_origin_ = origin;
        has_undefined_ |= origin != 0;
    }

private:
    int64_t byte_of(int64_t lane) const { return (lane & (period_ - 1)) / 8; }

    void compute(const Batch& batch) override {
        uint32_t words[kChunk / kSelectWordLanes] = {};
        for (int64_t lane = 0; lane < batch.count; lane += period_) {
            std::memcpy(reinterpret_cast<uint8_t*>(words) + lane / 8,
                        bits_ + byte_of(batch.first_lane + lane),
                        ceil_div(std::min(period_, batch.count - lane), 8));
        }
        const void* clear =
            sources_.size() == 2 ? static_cast<const void*>(batch.sources[1]) : scalars_.values;
        with_width(dst_->bits, [&]<typename T>(T) {
            blend(reinterpret_cast<T*>(batch.dst), words, reinterpret_cast<const T*>(batch.sources[0]),
                  static_cast<const T*>(clear), batch.count);
        });
    }

    // The lanes of one byte of bits are looked at together, and one by one only if something is undefined.
    void pass_undefined(Shadow& shadow, const Batch& batch) override {
        const int64_t size = dst_->bits / 8;
        const auto origin = [&](size_t source, int64_t first, int64_t count) {
            return source < sources_.size()
                       ? shadow.origin(batch.sources[source] + first * size, count * size)
                       : scalar_origin_;
        };
        for (int64_t first = 0, count; first < batch.count; first += count) {
            const int64_t lane = batch.first_lane + first, byte = byte_of(lane);
            count = std::min(8 - lane % 8, batch.count - first);
            const uint8_t unknown = held_ ? held_->undefined[byte] : shadow.undefined_bits(bits_ + byte);
            if (!unknown && !origin(0, first, count) && !origin(1, first, count)) {
                shadow.set(batch.dst + first * size, count * size, 0);
                continue;
            }
            const Origin of_bits = held_ ? held_->origin : shadow.origin(bits_ + byte, 1);
            for (int64_t i = 0; i < count; ++i) {
                const int bit = 1 << (lane + i) % 8;
                shadow.set(batch.dst + (first + i) * size, size,
                           unknown & bit ? of_bits : origin(bits_[byte] & bit ? 0 : 1, first + i, 1));
            }
        }
    }

    const uint8_t* bits_;
    const LaneBits* held_;
    const int64_t period_;
    Chunk<uint64_t> scalars_;
    Origin scalar_origin_ = 0;
};

// The register holds the low 32 bits of an address in the same UB as `nearby`.
Operand bits_at(const LaneBits& held, const uint8_t* nearby) {
    const auto distance =
        static_cast<int32_t>(read_as<uint32_t>(held.values) - reinterpret_cast<uintptr_t>(nearby));
    return {locate(nearby + distance), Type::u8};
}

}  // namespace

void select(const Call& call, SelectMode mode, const Extent& extent, const Strided& dst, const Operand* bits,
            const Strided& src0, const TensorOrScalar* src1) {
    VectorStep step(call, "sel");
    if (!step.runs_here()) return;
    const Type type = dst.operand.type;
    const Lanes lanes = step.lanes(extent, bits_of(type));
    if (lanes.empty()) return;
    step.require_type(type);
    if (bits) step.recommend_type("selMask", bits->type, "sel.mask");
    const Stream result = step.stream(dst, kBinaryDst, lanes);
    if (type == Type::i4) return step.leave_undefined(result, lanes);

    const Strided* tensor = src1 ? src1->tensor : nullptr;
    if (tensor) {
        step.require(mode != SelectMode::with_scalar, "selMode", static_cast<int64_t>(mode),
                     "VSEL_CMPMASK_SPR or VSEL_TENSOR_TENSOR_MODE where src1 is a tensor");
    } else if (mode != SelectMode::with_scalar) {
        step.fault("select.scalar-mode");
    }
    const bool same_bits = tensor && mode == SelectMode::same_bits;
    // These forms pass the scalar, or the address of the bits, through the top of UB, on chips that keep
    // some. A high-level API is not held to that, since the vendor's need not select where ours does.
    if (!same_bits && bits && src1 && !step.core.library_depth && settings().reserved_ub_bytes)
        step.core.state<LocalBudget>().reserve(settings().reserved_ub_bytes, step.site);

    const LaneBits& held = step.core.state<CompareRegister>();
    const Operand chooser = bits ? *bits : same_bits ? Operand{} : bits_at(held, dst.operand.ref.address);
    const Stream choices = Stream::packed(chooser, "selMask", 1, same_bits ? 0 : lanes.width / 8);
    const bool in_memory = bits || (!same_bits && !settings().timing_only);

    const Stream first = step.stream(src0, kBinarySrc0, lanes);
    const Stream second = tensor ? step.stream(*tensor, kBinarySrc1, lanes) : first;
    const Stream* sources[] = {&first, &second};
    Selection selection(chooser.ref.address, held, same_bits ? lanes.width : Stream::kEndless);
    if (!tensor) {
        selection.set_scalar(src1 ? src1->scalar.bits : read_as<uint64_t>(held.values), result.bits,
                             std::min(lanes.total_reach(), kChunk),
                             !src1 && held.undefined[0] ? held.origin : 0);
    }
    if (in_memory) step.reads(choices, lanes);
    if (selection.run(step, lanes, result, {sources, tensor ? 2u : 1u}) && in_memory) {
        check_overlap(step, result, lanes, choices, lanes, OverlapRule::condenses);
    }
}

}  // namespace tilewright
