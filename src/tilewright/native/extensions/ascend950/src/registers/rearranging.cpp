// Instructions that make masks, or move lanes between registers.
#include "instructions/vector/vector_step.h"
#include "registers/register_step.h"

namespace tilewright::reg {

void make_mask(const Call& call, Register& dst, int width, int64_t count, int stride) {
    RegisterStep step(call);
    Result result;
    with_width(8 * width, [&]<typename U>(U) {
        constexpr int kLanes = kRegisterBytes / sizeof(U);
        const int enabled = std::min<int64_t>(count, kLanes);
        for (int i = 0; i < kLanes; ++i) as<U>(result.bytes)[i] = i < enabled;
        for (int i = 0; stride > 1 && i < kLanes; ++i) as<U>(result.bytes)[i] &= i % stride == 0;
    });
    step.write(dst, result);
}

void spread_bits(const Call& call, Register& dst, int width, const Register* src, int part) {
    RegisterStep step(call);
    const int lanes = kRegisterBytes / width;
    Zeros result;
    if (!src) {
        const Lanes chosen = VectorStep(call, "vf").lanes(Extent::preset(1), 8 * width);
        chosen.for_each_lane(
            [&](int64_t, int64_t lane) { std::memset(result.bytes + lane * width, 1, width); });
    } else if (require(call, part >= 0 && part < 8 * width, "offset", part,
                       "that of a part of the register")) {
        step.read(*src);
        for (int at = 0; at < kRegisterBytes; ++at) {
            const int bit = part * lanes + at / width;
            result.bytes[at] = src->bytes[bit / 8] >> bit % 8 & 1;
            result.flaws[at] = src->flaws[bit / 8];
        }
    }
    step.write(dst, result);
}

void select(const Call& call, int width, Register& dst, const Register& a, const Register& b,
            const Register& mask) {
    RegisterStep step(call);
    Register result = step.read(a);
    blend(result, step.read(b), step.read(mask), width);
    step.write(dst, result);
}

void broadcast(const Call& call, int width, Register& dst, const Register& src, bool highest,
               Masking masking) {
    RegisterStep step(call);
    Register result;
    step.read(src);
    with_width(8 * width, [&]<typename U>(U) {
        constexpr int kLanes = kRegisterBytes / sizeof(U);
        std::fill_n(as<U>(result.bytes), kLanes, as<U>(src.bytes)[highest ? kLanes - 1 : 0]);
        std::fill_n(as<U>(result.flaws), kLanes, as<U>(src.flaws)[highest ? kLanes - 1 : 0]);
    });
    step.write(dst, result, width, masking);
}

void count_from(const Call& call, Register& dst, Scalar first, bool descends) {
    RegisterStep step(call);
    if (!step.require_type("reg.ci", first.type)) step.core.stop();
    const int count = kRegisterBytes / width_of(first.type);
    Result result;
    const auto fill = [&]<typename T>(T start, void (*store)(Type, uint8_t*, const T*, int64_t)) {
        T values[kRegisterBytes];
        for (int i = 0; i < count; ++i) values[i] = start + (descends ? count - 1 - i : i);
        store(first.type, result.bytes, values, count);
    };
    is_real(first.type) ? fill(real_of(first), store_reals) : fill(integer_of(first), store_integers);
    step.write(dst, result);
}

void interleave(const Call& call, bool undoes, int width, Register& dst0, Register& dst1,
                const Register& src0, const Register& src1) {
    RegisterStep step(call);
    require(call, &dst0 != &dst1, "the number of results", 1, "2: they cannot be the same register");
    const Register* in[] = {&step.read(src0), &step.read(src1)};
    Register out[2];
    with_width(8 * width, [&]<typename U>(U) {
        for (int at = 0; at < 2 * kRegisterBytes; at += sizeof(U)) {
            const int lane = at / sizeof(U), apart = lane % 2 * kRegisterBytes + lane / 2 * sizeof(U);
            const int to = undoes ? apart : at, from = undoes ? at : apart;
            copy_lane(out[to / kRegisterBytes], to % kRegisterBytes, *in[from / kRegisterBytes],
                      from % kRegisterBytes, sizeof(U));
        }
    });
    step.write(dst0, out[0]);
    step.write(dst1, out[1]);
}

void pack(const Call& call, int width, Register& dst, const Register& src, bool upper) {
    RegisterStep step(call);
    step.read(src);
    Zeros result;
    for (int at = 0; at < kRegisterBytes / 2; at += width)
        copy_lane(result, upper * kRegisterBytes / 2 + at, src, 2 * at, width);
    step.write(dst, result);
}

void unpack(const Call& call, Type narrow, Register& dst, const Register& src, bool upper) {
    RegisterStep step(call);
    step.read(src);
    const int width = width_of(narrow);
    const bool is_signed = TypeSet{Type::i8, Type::i16, Type::i32}.has(narrow);
    Zeros result;
    for (int at = 0; at < kRegisterBytes; at += 2 * width) {
        copy_lane(result, at, src, (upper * kRegisterBytes + at) / 2, width);
        if (!is_signed) continue;
        std::memset(result.bytes + at + width, static_cast<int8_t>(result.bytes[at + width - 1]) >> 7, width);
        add_flaws(result, at + width, width, result.flaws[at + width - 1]);
    }
    step.write(dst, result);
}

void squeeze(const Call& call, int width, Register& dst, const Register& src, const Register& mask,
             bool counts) {
    RegisterStep step(call);
    step.read(src);
    step.read(mask);
    Zeros result;
    int kept = 0;
    uint8_t mask_flaws = 0;  // a flaw of the mask moves all later lanes
    for (int at = 0; at < kRegisterBytes; at += width) {
        mask_flaws |= mask.flaws[at];
        if (!mask.bytes[at]) continue;
        copy_lane(result, kept, src, at, width);
        add_flaws(result, kept, width, mask_flaws);
        kept += width;
    }
    add_flaws(result, kept, kRegisterBytes - kept, mask_flaws);
    if (counts) {
        step.require_sound(mask_flaws);
        step.function.last_squeezed_bytes = kept;
    }
    step.write(dst, result);
}

void unsqueeze(const Call& call, int width, Register& dst, const Register& mask) {
    RegisterStep step(call);
    step.read(mask);
    Result result;
    uint64_t before = 0;
    uint8_t mask_flaws = 0;
    for (int at = 0; at < kRegisterBytes; at += width) {
        std::memcpy(result.bytes + at, &before, width);
        add_flaws(result, at, width, mask_flaws);
        before += mask.bytes[at];
        mask_flaws |= mask.flaws[at];
    }
    step.write(dst, result);
}

void permute(const Call& call, int width, Register& dst, const Register& src, const Register& indices) {
    RegisterStep step(call);
    step.read(src);
    step.read(indices);
    Register result;
    with_width(8 * width, [&]<typename U>(U) {
        for (int at = 0; at < kRegisterBytes; at += sizeof(U))
            copy_lane(result, at, src, indices.bytes[at] * sizeof(U) % kRegisterBytes, sizeof(U));
    });
    if (indices.is_flawed) spread_flaws(result, indices, width);
    step.write(dst, result);
}

}  // namespace tilewright::reg
