// Instructions that combine the lanes of a register.
#include <limits>

#include "instructions/vector/functions.h"
#include "registers/register_step.h"

namespace tilewright::reg {
namespace {

template <typename T>
T combined(Reduction reduction, T a, T b) {
    if (reduction == Reduction::sum) return a + b;
    if constexpr (std::is_same_v<T, float>)
        return reduction == Reduction::max ? lane::maximum(a, b) : lane::minimum(a, b);
    return reduction == Reduction::max ? std::max(a, b) : std::min(a, b);
}

// Leaves each group's result at the front of `values`, and returns the first lane that holds the first one.
template <typename T>
int reduce_by_pairs(Reduction reduction, Type type, T* values, int group, T absent, const Register& mask) {
    const int width = width_of(type), count = kRegisterBytes / width;
    for (int i = 0; i < count; ++i) values[i] = mask.bytes[i * width] ? values[i] : absent;
    T before[kRegisterBytes / 2];
    std::copy_n(values, count, before);
    for (int left = count / 2; left >= count / group; left /= 2) {
        for (int i = 0; i < left; ++i) values[i] = combined(reduction, values[2 * i], values[2 * i + 1]);
        if constexpr (std::is_same_v<T, float>) round_to_type(type, values, left);
    }
    for (int i = 0; reduction != Reduction::sum && i < count; ++i) {
        if (mask.bytes[i * width] && (before[i] == values[0] || before[i] != before[i])) return i;
    }
    return 0;
}

template <typename T>
T identity_of(Reduction reduction, T lowest, T highest) {
    return reduction == Reduction::sum ? 0 : reduction == Reduction::max ? lowest : highest;
}

}  // namespace

void reduce(const Call& call, Reduction reduction, Span span, Type to, Register& dst, Type from,
            const Register& src, const Register& mask) {
    RegisterStep step(call);
    const char* opcode = span == Span::pair ? "reg.cpadd" : span == Span::block ? "reg.cgadd" : "reg.cadd";
    if (!step.require_type(opcode, from) || !step.require_type(opcode, to)) step.core.stop();
    if (!require(call, is_real(to) ? to == from : is_integer(from), "the result's bits", bits_of(to),
                 "those of the source"))
        step.core.stop();
    step.computes = true;
    step.read(src);
    step.read(mask);
    const int width = width_of(from), count = kRegisterBytes / width, out_width = width_of(to);
    const int group = span == Span::pair ? 2 : span == Span::block ? kBlockBytes / width : count;
    const int results = count / group;
    Zeros result;
    int index;
    if (is_real(from)) {
        float values[kRegisterBytes / 2];
        std::memmove(values, load_reals(from, src.bytes, values, count), count * sizeof(float));
        index = reduce_by_pairs(reduction, from, values, group, identity_of(reduction, -INFINITY, INFINITY),
                                mask);
        store_reals(to, result.bytes, values, results);
    } else {
        int64_t values[kRegisterBytes / 2], limits[] = {INT64_MIN, INT64_MAX};
        load_integers(from, src.bytes, values, count);
        clamp_integers(from, limits, 2);
        index = from == Type::u64
                    ? reduce_by_pairs(reduction, from, reinterpret_cast<uint64_t*>(values), group,
                                      identity_of<uint64_t>(reduction, 0, UINT64_MAX), mask)
                    : reduce_by_pairs(reduction, from, values, group,
                                      identity_of(reduction, limits[0], limits[1]), mask);
        store_integers(to, result.bytes, values, results);
    }
    const bool has_index = span == Span::whole && reduction != Reduction::sum;
    if (has_index) result.bytes[out_width] = index;
    for (int i = 0; (src.is_flawed || mask.is_flawed) && i < count; ++i) {
        const int at = i * width;
        const uint8_t flaws = mask.flaws[at] | (mask.bytes[at] ? flaws_in(src, at, width) : 0);
        add_flaws(result, i / group * out_width, out_width * (1 + has_index), flaws);
    }
    step.write(dst, result);
}

void count_bins(const Call& call, bool upper_bins, bool cumulative, Register& dst, const Register& src,
                const Register& mask) {
    constexpr int kBins = kRegisterBytes / 2;
    RegisterStep step(call);
    step.computes = true;
    step.read(src);
    step.read(mask);
    Register result = step.read(dst);
    uint16_t counts[2 * kBins] = {};
    uint8_t flaws = 0;
    for (int i = 0; i < kRegisterBytes; ++i) {
        counts[src.bytes[i]] += mask.bytes[i];
        flaws |= mask.flaws[i] | (mask.bytes[i] ? src.flaws[i] : 0);
    }
    for (int bin = 1; cumulative && bin < 2 * kBins; ++bin) counts[bin] += counts[bin - 1];
    for (int bin = 0; bin < kBins; ++bin) as<uint16_t>(result.bytes)[bin] += counts[upper_bins * kBins + bin];
    add_flaws(result, 0, kRegisterBytes, flaws);
    step.write(dst, result);
}

}  // namespace tilewright::reg
