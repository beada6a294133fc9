#include "instructions/cube/fractal.h"

#include <algorithm>

namespace tilewright {
namespace {

void transpose_nibbles(uint8_t* to, const uint8_t* from) {
    constexpr int64_t kSide = square_side(Type::i4);
    const auto at = [&](int64_t row, int64_t column) {
        return from[row * kBlockBytes + column / 2] >> column % 2 * 4 & 15;
    };
    for (int64_t row = 0; row < kSide; ++row) {
        for (int64_t pair = 0; pair < kSide / 2; ++pair)
            to[row * kBlockBytes + pair] = at(2 * pair, row) | at(2 * pair + 1, row) << 4;
    }
}

// Each quarter of 8 x 8 is transposed, and the two off the diagonal change places.
void transpose_words(uint8_t* to, const uint8_t* from) {
    constexpr int64_t kQuarterBytes = kFractalBytes / 2;
    constexpr int64_t kPlaces[] = {0, 2, 1, 3};
    for (int quarter = 0; quarter < 4; ++quarter)
        transpose<uint32_t, 8, 8>(to + kPlaces[quarter] * kQuarterBytes, from + quarter * kQuarterBytes);
}

}  // namespace

void transpose_square(Type type, uint8_t* to, const uint8_t* from) {
    switch (bits_of(type)) {
        case 4: return transpose_nibbles(to, from);
        case 8: return transpose<uint8_t, 32, 32>(to, from);
        case 16: return transpose<uint16_t, 16, 16>(to, from);
        default: return transpose_words(to, from);
    }
}

Origin read_state(const Shadow& shadow, const uint8_t* address, int64_t bytes, uint8_t* mask) {
    Origin worst = 0;
    for (int64_t begin = 0; begin < bytes; begin += kBlockBytes) {
        const int64_t end = std::min(begin + kBlockBytes, bytes);
        const Origin origin = shadow.origin(address + begin, end - begin);
        if (origin) worst = worse(worst, origin);
        for (int64_t i = begin; i < end; ++i) mask[i] = origin ? shadow.undefined_bits(address + i) : 0;
    }
    return worst;
}

void write_state(Shadow& shadow, const uint8_t* address, int64_t bytes, const uint8_t* mask, Origin origin) {
    for (int64_t begin = 0, end; begin < bytes; begin = end) {
        const uint8_t bits = mask[begin];
        for (end = begin + 1; end < bytes && mask[end] == bits;) ++end;
        if (bits == 0 || bits == 0xFF) {
            shadow.set(address + begin, end - begin, bits ? origin : 0);
            continue;
        }
        for (int64_t i = begin; i < end; ++i) shadow.set_bits(address + i, bits, origin);
    }
}

}  // namespace tilewright
