// Mmad: its rules, the layouts of its operands, and the way of undefined values through it.
#include <cfloat>

#include "instructions/cube/cube_step.h"
#include "instructions/cube/tile_product.h"
#include "instructions/vector/formats.h"
#include "link/settings.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxExtent = 4095;

struct Hf32Register {
    bool enabled = false;
    Ties ties = Ties::to_even;

    void finish(Core& core) const {
        if (enabled) core.left_modes.hf32 = core.launch->site;
    }

    // HF32 is taken to keep 11 of a float's 23 bits of fraction: see docs/numerics.md.
    void round(float* values, int64_t count) const {
        constexpr uint32_t kDropped = (1u << 12) - 1;
        for (int64_t i = 0; i < count; ++i) {
            const auto bits = __builtin_bit_cast(uint32_t, values[i]);
            const uint32_t up =
                kDropped / 2 + (ties == Ties::to_even ? bits >> 12 & 1 : ties == Ties::away_from_zero);
            values[i] =
                values[i] != values[i] ? values[i] : __builtin_bit_cast(float, (bits + up) & ~kDropped);
        }
    }
};

// The cube waits by itself for the sum that it adds to only where that has ten fractals or more.
struct LatestSum {
    static constexpr int64_t kMinSelfOrdered = 10;

    void order_addition(Step& step, const Operand& c, const Product& product) const {
        const bool is_small = (product.m / kFractalLines) * (product.n / kFractalLines) < kMinSelfOrdered;
        if (!is_small || address != c.ref.address || number <= number_of(step.core.order.cube_drained()))
            return;
        if (step.site & kInsideLibrary) return step.core.order.barrier(Pipe::M, step.site, Reason::library);
        step.fault("cube.small-sum-unordered", site);
    }

    const uint8_t* address = nullptr;
    int64_t number = 0;
    SiteId site = 0;
};

// A or B. Both hold k along their lines, with a line for each row of A and for each column of B.
struct Factor {
    const uint8_t* address;
    Type type;
    int64_t lines;
    int64_t depth;
    int64_t depth_pitch;              // in bytes, from one fractal to the next along k
    int64_t line_pitch;               // and along m or n
    const uint8_t* scales = nullptr;  // in BlockScales

    int64_t steps() const { return ceil_div(depth, line_length(type)); }
    const uint8_t* line(int64_t index, int64_t step) const {
        return address + index / kFractalLines * line_pitch + index % kFractalLines * kBlockBytes +
               step * depth_pitch;
    }
    Footprint footprint() const {
        if (lines == 1) return {bytes_of(type, depth)};
        const Stride along_k{steps(), depth_pitch}, across{lines / kFractalLines, line_pitch};
        return depth_pitch == kFractalBytes ? Footprint{kFractalBytes, along_k, across}
                                            : Footprint{kFractalBytes, across, along_k};
    }
};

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

// Call it after admit(), which has shown that the factor, and so its scales, lie in their memories.
const uint8_t* scales_of(Core& core, const Operand& factor) {
    const Space space = factor.ref.space;
    return core.state<BlockScales>().beside(space).data() +
           (factor.ref.address - core.memory.begin(space)) / BlockScales::kAddressDivisor;
}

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

// An undefined element spoils its own row or column of the result, and no other.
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

// With zeros if there is no bias.
void start_result(Step& step, uint8_t* result, const Footprint& written, const uint8_t* bias) {
    for (int64_t panel = 0; panel < written.inner.count; ++panel) {
        uint8_t* lines = result + panel * written.inner.bytes;
        if (!step.inputs_defined()) step.core.shadow.set(lines, written.bytes, 0);
        if (!bias) std::memset(lines, 0, written.bytes);
        for (int64_t at = 0; bias && at < written.bytes; at += kResultLineBytes) {
            const uint8_t* line = bias + panel * kResultLineBytes;
            std::memcpy(lines + at, line, kResultLineBytes);
            if (!step.inputs_defined()) step.core.shadow.copy(lines + at, line, kResultLineBytes);
        }
    }
}

void saturate_sums(uint8_t* result, const Footprint& written) {
    written.for_each_span([&](int64_t offset, int64_t bytes) {
        auto* sums = reinterpret_cast<float*>(result + offset);
        for (int64_t i = 0; i < bytes / int64_t{sizeof(float)}; ++i)
            sums[i] = sums[i] != sums[i] ? 0.0f : std::clamp(sums[i], -FLT_MAX, FLT_MAX);
    });
}

bool require_valid(const Call& call, Step& step, const Operand& c, const Operand& a, const Operand& b,
                   const Product& product) {
    const char* form = product.is_scaled ? "mmad_mx" : "mmad";
    if (!step.require_space(c, "dst", Space::L0C) || !step.require_space(a, "fm", Space::L0A) ||
        !step.require_space(b, "filter", Space::L0B) ||
        !step.require_type(a.type, product.is_sparse ? "mmad_sparse" : form))
        return false;
    const Type sum = is_integer(a.type) ? Type::i32 : Type::f32;
    const bool is_on_chip = opcode_of(form).has_pair(a.type, c.type);
    if (is_on_chip && (a.type == Type::u8 || c.type != sum))
        unsupported(call, "a product of uint8_t, or one that is summed in half");
    if (!small_float_values && !is_real(a.type) && !is_integer(a.type))
        unsupported(call, "a product of this type");
    if ((b.type != a.type && !opcode_of("mmad.factors").has_pair(a.type, b.type)) || !is_on_chip) {
        if (JsonObject* facts = step.fault_of_chip("cube.product-types")) {
            facts->with("left", name_of(a.type)).with("right", name_of(b.type));
            facts->with("result", name_of(c.type)).with("sum", name_of(sum));
        }
        return false;
    }
    return step.require_range("m", product.m, 0, kMaxExtent) &&
           step.require_range("n", product.n, 0, kMaxExtent) &&
           step.require_range("k", product.k, 0, kMaxExtent) &&
           (!product.is_scaled || step.require_multiple("k", product.k, 2 * BlockScales::kDepth));
}

}  // namespace

void set_hf32(bool enabled) {
    current_core().state<Hf32Register>().enabled = enabled;
    current_core().left_modes.hf32 = 0;
}

void set_hf32_ties(Ties ties) { current_core().state<Hf32Register>().ties = ties; }

void multiply(const Call& call, const Operand& c, const Operand& a, const Operand& b, const Operand* bias,
              const Product& product) {
    const bool in_hf32 = a.type == Type::f32 && current_core().state<Hf32Register>().enabled;
    CubeStep step(call, Pipe::M, product.is_sparse ? "mmad_sparse" : in_hf32 ? "mmad_hf32" : "mmad");
    if (!step.runs_here() || !require_valid(call, step, c, a, b, product)) return;
    if (!product.m || !product.n || !product.k) return;
    Core& core = step.core;
    Factor left = left_factor(a, product), right = right_factor(b, product);
    const Footprint written{
        left.lines * kResultLineBytes,
        {right.lines / kFractalLines, round_up(left.lines, kFractalLines) * kResultLineBytes}};
    const Operand table = bias ? *bias : Operand{locate(core.memory.begin(Space::bias_table)), c.type, 4};
    const bool adds_bias = product.addend == Addend::bias;
    if (adds_bias &&
        !(step.require_route(Space::L1, Space::bias_table) &&
          step.require_space(table, "bias", Space::bias_table) && step.require_type(table.type, {c.type})))
        return;
    if (in_hf32) step.fault("cube.hf32");
    if (a.type == Type::f32 && core.left_modes.hf32)
        step.fault("register.hf32-inherited", core.left_modes.hf32);
    if (bias && product.addend == Addend::zero) step.fault("cube.bias-ignored");

    step.work = {uint32_t(product.m), uint32_t(product.k), uint32_t(product.n)};
    step.writes(c, "dst", written, kResultFractalBytes);
    step.reads(a, "fm", left.footprint());
    step.reads(b, "filter", right.footprint());
    if (adds_bias) step.reads(table, "bias", {written.inner.count * kResultLineBytes});
    if (product.addend == Addend::result) step.reads(c, "dst", written, kResultFractalBytes);
    LatestSum& latest = core.state<LatestSum>();
    if (product.addend == Addend::result) latest.order_addition(step, c, product);
    UnitFlags& flags = core.state<UnitFlags>();
    if (!flags.acquire(step, product.unit_flag, c, written)) return;
    const bool computes = step.admit();
    latest = {c.ref.address, core.order.latest(Pipe::M).number, step.site};
    flags.release(step, product.unit_flag, c, written);
    if (!computes) return;

    if (product.is_scaled) {
        if (left.lines == 1) unsupported(call, "a product with scales of one row, without disableGemv");
        left.scales = scales_of(core, a);
        right.scales = scales_of(core, b);
    }
    if (product.addend != Addend::result)
        start_result(step, c.ref.address, written, adds_bias ? table.ref.address : nullptr);
    Multiplier(core, left, right, product.is_sparse).add_to(c.ref.address, written.inner.bytes);
    if (c.type == Type::f32 && core.state<SaturationRegister>().floats) saturate_sums(c.ref.address, written);
    if (!step.inputs_defined()) follow_undefined(core.shadow, left, right, product, c.ref.address, written);
}

}  // namespace tilewright
