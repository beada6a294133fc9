#include "instructions/cube/factor.h"

#include "link/settings.h"

namespace tilewright {
namespace {

// The origin of each line, as far as `bytes` along k.
std::vector<Origin> line_origins(const Shadow& shadow, const Factor& factor, int64_t bytes) {
    std::vector<Origin> origins(factor.lines);
    const int64_t together = std::min(factor.lines, kFractalLines);
    for (int64_t first = 0; first < factor.lines; first += together) {
        for (int64_t at = 0; at < bytes; at += kBlockBytes) {
            if (!shadow.origin(factor.line(first, at / kBlockBytes), together * kBlockBytes)) continue;
            for (int64_t i = first; i < first + together; ++i) {
                const uint8_t* line = factor.line(i, at / kBlockBytes);
                origins[i] = worse(origins[i], shadow.origin(line, std::min(kBlockBytes, bytes - at)));
            }
        }
    }
    return origins;
}

// How far along k the first `lines` hold anything but zeros.
int64_t nonzero_bytes(const Factor& factor, int64_t lines) {
    for (int64_t at = bytes_of(factor.type, factor.depth) - 1; at >= 0; --at) {
        for (int64_t i = 0; i < lines; ++i) {
            if (factor.line(i, at / kBlockBytes)[at % kBlockBytes]) return at + 1;
        }
    }
    return 0;
}

}  // namespace

// In Zz or Nz, except that a single row is simply contiguous.
Factor left_factor(const Operand& a, const Product& product) {
    const bool in_nz = settings().left_factor_in_nz;
    if (product.m == 1 && !product.is_sparse && !(in_nz && product.pads_single_row))
        return {a.ref.address, a.type, 1, product.k, kBlockBytes, 0};
    const int64_t lines = round_up(product.m, kFractalLines);
    if (in_nz) return {a.ref.address, a.type, lines, product.k, lines * kBlockBytes, kFractalBytes};
    const int64_t line = line_length(a.type);
    const int64_t granule = product.is_sparse ? 2 * line : product.aligns_k ? square_side(a.type) : line;
    return {a.ref.address, a.type,        lines,
            product.k,     kFractalBytes, round_up(product.k, granule) / line * kFractalBytes};
}

// In Zn.
Factor right_factor(const Operand& b, const Product& product) {
    const int64_t lines = round_up(product.n, kFractalLines);
    const int64_t depth = product.is_sparse ? 2 * ceil_div(product.k, 4) : product.k;
    return {b.ref.address, b.type, lines, depth, lines * kBlockBytes, kFractalBytes};
}

void follow_undefined(Shadow& shadow, const Factor& a, const Factor& b, const Product& product,
                      uint8_t* result, const Footprint& written) {
    int64_t a_bytes = bytes_of(a.type, a.depth), b_bytes = bytes_of(b.type, b.depth);
    // Unlike a NaN, any integer is harmless where the other factor pads k with zeros.
    if (is_integer(a.type) && !product.is_sparse) {
        b_bytes = nonzero_bytes(a, product.m);
        if (b_bytes == a_bytes) a_bytes = nonzero_bytes(b, product.n);
    }
    const std::vector<Origin> rows = line_origins(shadow, a, a_bytes),
                              columns = line_origins(shadow, b, b_bytes);
    for (int64_t panel = 0; panel < written.inner.count; ++panel) {
        uint8_t* lines = result + panel * written.inner.bytes;
        // What was undefined before has now been computed on.
        const Origin earlier = shadow.origin(lines, written.bytes);
        if (earlier && !(earlier & kComputed))
            shadow.flow(lines, sizeof(float), {{lines, sizeof(float)}}, written.bytes / sizeof(float));
        for (int64_t first = 0, end; first < kFractalLines; first = end) {
            const Origin* origins = &columns[panel * kFractalLines];
            for (end = first + 1; end < kFractalLines && origins[end] == origins[first];) ++end;
            for (int64_t row = 0; row < a.lines; ++row) {
                if (!rows[row] && !origins[first]) continue;
                shadow.set(lines + row * kResultLineBytes + first * sizeof(float),
                           (end - first) * sizeof(float), worse(rows[row], origins[first]));
            }
        }
    }
}

}  // namespace tilewright
