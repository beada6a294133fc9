#include "instructions/cube/multiplier.h"

#include "instructions/cube/tile_product.h"
#include "instructions/vector/formats.h"

namespace tilewright {
namespace {

// The lines from `first_line` of one fractal, whose elements have 4 or 8 bits.
void unpack_small_floats(float* to, const Factor& factor, int64_t first_line, int64_t step, int64_t lines) {
    const float* values = small_float_values(factor.type);
    const uint8_t* from = factor.line(first_line, step);
    const int64_t length = line_length(factor.type);
    for (int64_t i = 0; i < lines * length; ++i)
        to[i] = values[length == kBlockBytes ? from[i] : from[i / 2] >> i % 2 * 4 & 15];
    constexpr int64_t kDepth = BlockScales::kDepth;
    for (int64_t i = 0; factor.scales && i < lines * length; i += kDepth) {
        const int64_t group = (step * length + i % length) / kDepth;
        const int64_t block = first_line / kFractalLines * (factor.depth / kDepth / 2) + group / 2;
        const float scale =
            small_float_values(Type::e8m0)[factor.scales[block * kBlockBytes + i / length * 2 + group % 2]];
        for (int64_t j = i; j < i + kDepth; ++j) to[j] *= scale;
    }
}

// Memory for unpacked operands, kept by each thread: nothing yields while it is in use.
float* scratch(int64_t count) {
    constexpr int64_t kCacheLine = 64;
    thread_local std::vector<float> floats;
    if (std::ssize(floats) < count + kCacheLine) floats.resize(count + kCacheLine);
    return reinterpret_cast<float*>(round_up(reinterpret_cast<intptr_t>(floats.data()), kCacheLine));
}

class Multiplier {
public:
    Multiplier(Core& core, const Factor& a, const Factor& b, bool is_sparse)
        : core_(core),
          a_(a),
          b_(b),
          line_(line_length(a.type)),
          is_sparse_(is_sparse),
          hf32_(core.state<Hf32Register>()) {}

    void add_to(uint8_t* result, int64_t panel_bytes) {
        const int64_t panels = b_.lines / kFractalLines;
        float* left = scratch(a_.lines * kLeftPitch + b_.lines * kSliceDepth);
        float* right = left + a_.lines * kLeftPitch;
        for (int64_t first = 0; first < a_.depth; first += kSliceDepth) {
            const int64_t depth = std::min(kSliceDepth, a_.depth - first);
            unpack_left(left, first, depth);
            for (int64_t panel = 0; panel < panels; ++panel) {
                float* to = right + panel * kSliceDepth * kFractalLines;
                is_sparse_ ? spread_panel(to, panel, first, depth) : unpack_panel(to, panel, first, depth);
            }
            add_product({left, right, a_.lines, depth, panels, result, panel_bytes, is_integer(a_.type)});
        }
    }

private:
    const float* unpack(const Factor& factor, int64_t first_line, int64_t k, int64_t lines) {
        if (!is_real(factor.type) && !is_integer(factor.type)) {
            unpack_small_floats(buffer_, factor, first_line, k / line_, lines);
            return buffer_;
        }
        const int64_t count = lines * line_;
        const float* values = load_reals(factor.type, factor.line(first_line, k / line_), buffer_, count);
        if (a_.type != Type::f32 || !hf32_.enabled) return values;
        std::memcpy(buffer_, values, count * sizeof(float));
        hf32_.round(buffer_, count);
        return buffer_;
    }

    void unpack_left(float* to, int64_t first, int64_t depth) {
        constexpr int64_t kPiece = line_length(Type::f32);
        const int64_t lines = std::min(a_.lines, kFractalLines);
        for (int64_t row = 0; row < a_.lines; row += lines) {
            for (int64_t k = 0; k < depth; k += line_) {
                const float* values = unpack(a_, row, first + k, lines);
                for (int64_t piece = 0; piece < line_; piece += kPiece) {
                    for (int64_t i = 0; i < lines; ++i)
                        std::memcpy(to + (row + i) * kLeftPitch + k + piece, values + i * line_ + piece,
                                    kBlockBytes);
                }
            }
        }
    }

    void unpack_panel(float* to, int64_t panel, int64_t first, int64_t depth) {
        for (int64_t k = 0; k < depth; k += line_, to += line_ * kFractalLines) {
            const float* values = unpack(b_, panel * kFractalLines, first + k, kFractalLines);
            switch (line_) {
                case 8: transpose<float, kFractalLines, 8>(to, values); break;
                case 16: transpose<float, kFractalLines, 16>(to, values); break;
                case 32: transpose<float, kFractalLines, 32>(to, values); break;
                default: transpose<float, kFractalLines, 64>(to, values);
            }
        }
    }

    // A pair fills two of four places: its first one of the first three, its second one of the last three.
    void spread_panel(float* to, int64_t panel, int64_t first, int64_t depth) {
        constexpr int64_t kPacked = SparseIndex::kElementsPerByte;
        const std::vector<uint8_t>& index = core_.state<SparseIndex>().bytes;
        std::fill_n(to, kSliceDepth * kFractalLines, 0.0f);
        for (int64_t column = 0; column < kFractalLines; ++column) {
            for (int64_t k = 0; k < round_up(depth, 4) / 2; ++k) {
                const uint8_t* element =
                    b_.line(panel * kFractalLines + column, (first / 2 + k) / line_) + k % line_;
                const int64_t place = element - core_.memory.begin(Space::L0B);
                const int64_t shift = std::min(index[place / kPacked] >> place % kPacked * 2 & 3, 2) + k % 2;
                to[(k / 2 * 4 + shift) * kFractalLines + column] += static_cast<int8_t>(*element);
            }
        }
    }

    Core& core_;
    const Factor &a_, &b_;
    const int64_t line_;
    const bool is_sparse_;
    const Hf32Register& hf32_;
    alignas(64) float buffer_[kFractalLines * line_length(Type::i4)];
};

}  // namespace

void add_factors_product(Core& core, const Factor& a, const Factor& b, bool is_sparse, uint8_t* result,
                         int64_t panel_bytes) {
    Multiplier(core, a, b, is_sparse).add_to(result, panel_bytes);
}

}  // namespace tilewright
