// The counter-based generator Philox4x32.
#include <array>

#include "elements/element_step.h"

namespace tilewright {
namespace {

using Words = std::array<uint32_t, 4>;

Words philox(unsigned __int128 counter, uint32_t key0, uint32_t key1, int rounds) {
    auto words = __builtin_bit_cast(Words, counter);
    for (; rounds--; key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
        const uint64_t first = uint64_t{0xD2511F53} * words[0], second = uint64_t{0xCD9E8D57} * words[2];
        words = {uint32_t(second >> 32) ^ words[1] ^ key0, uint32_t(second),
                 uint32_t(first >> 32) ^ words[3] ^ key1, uint32_t(first)};
    }
    return words;
}

}  // namespace

void fill_at_random(const Call& call, const Operand& dst, int rounds, const uint32_t* key,
                    const uint32_t* counter, int64_t rows, int64_t columns, int64_t stride) {
    ElementStep step(call);
    if (!step.runs_here() || !rows || !columns || !step.Step::require_type(dst.type, "philox")) return;
    step.require(rounds == 7 || rounds == 10, "Rounds", rounds, "7 or 10");
    const int64_t count = std::min<uint64_t>(uint64_t(rows) * columns, INT32_MAX);
    step.writes_elements(dst, "dstLocal", count);
    if (!step.admit_elements(dst, count)) return;
    const auto start = read_as<unsigned __int128>(reinterpret_cast<const uint8_t*>(counter));
    Words words = {};
    for (int64_t i = 0; i < count; ++i) {
        if (i % 4 == 0)
            words = philox(start + (i / columns * stride + i % columns) / 4, key[0], key[1], rounds);
        // A float takes the low 23 bits, as the reference's example shows.
        const float fraction = (words[i % 4] & 0x7FFFFF) * 0x1p-23f;
        step.put(dst, i, dst.type == Type::f32 ? __builtin_bit_cast(uint32_t, fraction) : words[i % 4]);
    }
}

}  // namespace tilewright
