#include "instructions/cube/tile_product.h"

#include <algorithm>
#include <limits>

#if defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace tilewright {
namespace {

// The sums of one tile take half of the host's vector registers.
#if defined(__AVX512F__)
using Vector = __m512;
constexpr int kTileRows = 8, kTilePanels = 2;
Vector multiply_add(float a, Vector b, Vector sum) { return _mm512_fmadd_ps(_mm512_set1_ps(a), b, sum); }
#elif defined(__FMA__)
using Vector = __m256;
constexpr int kTileRows = 4, kTilePanels = 1;
Vector multiply_add(float a, Vector b, Vector sum) { return _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum); }
#elif defined(__aarch64__)
using Vector = float32x4_t;
constexpr int kTileRows = 4, kTilePanels = 1;
Vector multiply_add(float a, Vector b, Vector sum) { return vfmaq_n_f32(sum, b, a); }
#else
using Vector [[gnu::vector_size(16)]] = float;
constexpr int kTileRows = 2, kTilePanels = 1;
Vector multiply_add(float a, Vector b, Vector sum) { return sum + a * b; }
#endif

constexpr int kLanes = sizeof(Vector) / sizeof(float);
constexpr int kVectorsPerLine = kFractalLines / kLanes;

void add_reals(uint8_t* to, Vector sums) {
    Vector earlier;
    std::memcpy(&earlier, to, sizeof earlier);
    earlier += sums;
    std::memcpy(to, &earlier, sizeof earlier);
}

[[gnu::noinline]] void add_integers(uint8_t* to, Vector sums) {
    using Limits = std::numeric_limits<int32_t>;
    int32_t values[kLanes];
    std::memcpy(values, to, sizeof values);
    for (int lane = 0; lane < kLanes; ++lane) {
        const int64_t exact = int64_t{values[lane]} + static_cast<int32_t>(sums[lane]);
        values[lane] = std::clamp<int64_t>(exact, Limits::min(), Limits::max());
    }
    std::memcpy(to, values, sizeof values);
}

template <int kRows, int kPanels>
void add_tile(const SliceProduct& product, int64_t first_row, int64_t first_panel) {
    constexpr int kVectors = kPanels * kVectorsPerLine;
    const float* left = product.left + first_row * kLeftPitch;
    const float* right = product.right + first_panel * kSliceDepth * kFractalLines;
    Vector sums[kRows][kVectors] = {};
    for (int64_t k = 0; k < product.depth; ++k) {
#pragma GCC unroll 16
        for (int v = 0; v < kVectors; ++v) {
            Vector line;
            const float* panel = right + v / kVectorsPerLine * kSliceDepth * kFractalLines;
            std::memcpy(&line, panel + k * kFractalLines + v % kVectorsPerLine * kLanes, sizeof line);
#pragma GCC unroll 16
            for (int row = 0; row < kRows; ++row)
                sums[row][v] = multiply_add(left[row * kLeftPitch + k], line, sums[row][v]);
        }
    }
    const int64_t panel_bytes = product.result_panel_bytes;
    uint8_t* const corner = product.result + first_panel * panel_bytes + first_row * kResultLineBytes;
    const auto add_all = [&](auto add) {
#pragma GCC unroll 16
        for (int i = 0; i < kRows * kVectors; ++i) {
            const int row = i / kVectors, v = i % kVectors;
            add(corner + v / kVectorsPerLine * panel_bytes + row * kResultLineBytes +
                    v % kVectorsPerLine * sizeof(Vector),
                sums[row][v]);
        }
    };
    product.is_integer ? add_all(add_integers) : add_all(add_reals);
}

template <int kPanels>
void add_panels(const SliceProduct& product, int64_t first_panel) {
    if (product.rows == 1) return add_tile<1, kPanels>(product, 0, first_panel);
    for (int64_t row = 0; row < product.rows; row += kTileRows)
        add_tile<kTileRows, kPanels>(product, row, first_panel);
}

}  // namespace

void add_product(const SliceProduct& product) {
    int64_t panel = 0;
    for (; panel + kTilePanels <= product.panels; panel += kTilePanels)
        add_panels<kTilePanels>(product, panel);
    for (; panel < product.panels; ++panel) add_panels<1>(product, panel);
}

}  // namespace tilewright
