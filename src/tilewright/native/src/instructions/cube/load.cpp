// LoadData in two dimensions, Fill, and the copies into the bias table and the fixpipe buffer.
#include "instructions/cube/cube_step.h"
#include "instructions/vector/formats.h"
#include "tilewright/copy.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxFillCount = 32767;

// Where the units of a load lie: a unit is one fractal, or one square of them.
struct Layout {
    Layout(Step& step, const FractalLoad& load, int64_t fractals)
        : repeats(step.narrowed("repeatTimes", load.repeats, 8)) {
        const int64_t unit_bytes = fractals * kFractalBytes;
        // With one repeat, the strides are never used.
        const auto stride = [&](const char* name, int64_t value) {
            return repeats > 1 ? step.narrowed(name, value, 16) : 0;
        };
        const int64_t fractal_gap = fractals > 1 ? step.narrowed("dstFracGap", load.fractal_gap, 16) : 0;
        read = {
            unit_bytes,
            {repeats, stride("srcStride", load.source_stride) * (load.descends ? -unit_bytes : unit_bytes)},
            {},
            step.narrowed("startIndex", load.start, 16) * unit_bytes};
        written = {kFractalBytes,
                   {repeats, (stride("dstGap", load.destination_gap) + 1) * kFractalBytes},
                   {fractals, (fractal_gap + 1) * kFractalBytes}};
    }

    int64_t source_offset(int64_t repeat) const { return read.offset + repeat * read.inner.bytes; }
    int64_t destination_offset(int64_t repeat, int64_t fractal = 0) const {
        return repeat * written.inner.bytes + fractal * written.outer.bytes;
    }

    int64_t repeats;
    Footprint read, written;
};

void move_fractals(Step& step, const Operand& dst, const Operand& src, const Layout& layout) {
    for (int64_t repeat = 0; repeat < layout.repeats; ++repeat) {
        uint8_t* to = dst.ref.address + layout.destination_offset(repeat);
        if (src.ref.space == Space::GM) {
            step.load(to, src, layout.source_offset(repeat), kFractalBytes);
            continue;
        }
        const uint8_t* from = src.ref.address + layout.source_offset(repeat);
        std::memcpy(to, from, kFractalBytes);
        if (!step.inputs_defined()) step.core.shadow.copy(to, from, kFractalBytes);
    }
}

void move_transposed(Step& step, const Operand& dst, const Operand& src, const Layout& layout) {
    Shadow& shadow = step.core.shadow;
    alignas(64) uint8_t square[kMaxSquareBytes], mask[kMaxSquareBytes], transposed_mask[kMaxSquareBytes];
    for (int64_t repeat = 0; repeat < layout.repeats; ++repeat) {
        const uint8_t* from = src.ref.address + layout.source_offset(repeat);
        transpose_square(src.type, square, from);
        const Origin origin = step.inputs_defined() ? 0 : shadow.origin(from, layout.read.bytes);
        if (origin) {
            read_state(shadow, from, layout.read.bytes, mask);
            transpose_square(src.type, transposed_mask, mask);
        }
        for (int64_t fractal = 0; fractal < layout.written.outer.count; ++fractal) {
            uint8_t* to = dst.ref.address + layout.destination_offset(repeat, fractal);
            std::memcpy(to, square + fractal * kFractalBytes, kFractalBytes);
            if (origin) {
                write_state(shadow, to, kFractalBytes, transposed_mask + fractal * kFractalBytes, origin);
            } else if (!step.inputs_defined()) {
                shadow.set(to, kFractalBytes, 0);
            }
        }
    }
}

bool admit(Step& step, const Operand& dst, const Operand& src, const Layout& layout) {
    if (layout.repeats == 0) return false;
    step.writes(dst, "dst", layout.written);
    step.reads(src, "src", layout.read, src.ref.space == Space::GM ? 1 : 0);
    return step.admit();
}

bool fractals_collide(const Footprint& written) {
    for (int64_t apart = 1; apart < written.outer.count; ++apart) {
        const int64_t bytes = apart * written.outer.bytes;
        if (bytes % written.inner.bytes == 0 && bytes / written.inner.bytes < written.inner.count)
            return true;
    }
    return false;
}

}  // namespace

void load_fractals(const Call& call, const Operand& dst, const Operand& src, const FractalLoad& load,
                   bool transposes) {
    const bool from_global = src.ref.space == Space::GM;
    CubeStep step(call, from_global ? Pipe::MTE2 : Pipe::MTE1, transposes ? "load2d_transpose" : "load2d");
    if (!step.runs_here() || !step.require_type(src.type, "load2d")) return;
    if (from_global && dst.ref.space > Space::L1 && !step.require_route(Space::GM, dst.ref.space)) return;
    if (!from_global && !step.require_space(src, "src", Space::L1)) return;
    if (!(from_global && dst.ref.space == Space::L1) && !step.require_l0(dst)) return;
    const bool can_transpose = !from_global && bits_of(src.type) == 16;
    if (!step.require(!transposes || can_transpose, "ifTranspose", 1, "0, except for 16-bit types from L1"))
        return;
    const Layout layout(step, load, 1);
    if (admit(step, dst, src, layout)) (transposes ? move_transposed : move_fractals)(step, dst, src, layout);
}

void load_squares(const Call& call, const Operand& dst, const Operand& src, const FractalLoad& load) {
    CubeStep step(call, Pipe::MTE1, "load2d_transpose");
    if (!step.runs_here() || !step.require_type(src.type, "load2d")) return;
    if (!step.require_space(src, "src", Space::L1) || !step.require_l0(dst)) return;
    if (src.type == Type::i4 && !step.require_space(dst, "dst", Space::L0B)) return;
    const Layout layout(step, load, fractals_in_square(src.type));
    if (fractals_collide(layout.written)) step.fault("cube.overlapping-writes");
    if (admit(step, dst, src, layout)) move_transposed(step, dst, src, layout);
}

void load_sparse(const Call& call, const Operand& dst, const Operand& src, const Operand& index,
                 int64_t start, int64_t repeats) {
    CubeStep step(call, Pipe::MTE1, "load2d");
    const bool valid = step.runs_here() && step.require_type(src.type, "load2d.sparse") &&
                       step.require_space(dst, "dst", Space::L0B) &&
                       step.require_space(src, "src", Space::L1) &&
                       step.require_space(index, "idx", Space::L1);
    if (!valid) return;
    const Layout layout(step, {start, repeats, 1}, 1);
    if (layout.repeats == 0) return;
    constexpr int64_t kPacked = SparseIndex::kElementsPerByte;
    const Footprint indices{layout.repeats * kFractalBytes / kPacked, {}, {}, layout.read.offset / kPacked};
    step.writes(dst, "dst", layout.written);
    step.reads(src, "src", layout.read);
    step.reads(index, "idx", indices);
    if (!step.admit()) return;
    move_fractals(step, dst, src, layout);
    const uint8_t* from = index.ref.address + indices.offset;
    const int64_t place = (dst.ref.address - step.core.memory.begin(Space::L0B)) / kPacked;
    std::memcpy(&step.core.state<SparseIndex>().bytes[place], from, indices.bytes);
    for (int64_t i = 0; !step.inputs_defined() && i < indices.bytes; ++i) {
        if (const Origin origin = step.core.shadow.origin(from + i, 1))
            step.core.shadow.set(dst.ref.address + i * kPacked, kPacked, origin);
    }
}

void fill_fractals(const Call& call, const Operand& dst, const Bursts& bursts, const Scalar& value) {
    const bool in_l1 = dst.ref.space == Space::L1;
    CubeStep step(call, in_l1 ? Pipe::MTE2 : Pipe::MTE1, "fill");
    const bool valid =
        step.runs_here() && (in_l1 || step.require_l0(dst)) && step.require_type(dst.type) &&
        step.require_range("repeatTimes", bursts.count, 0, kMaxFillCount) &&
        step.require_range("blockNum", bursts.length, 0, kMaxFillCount) &&
        (bursts.count <= 1 || step.require_range("dstGap", bursts.destination_gap, 0, kMaxFillCount));
    if (!valid) return;
    const int64_t unit = in_l1 ? kBlockBytes : kFractalBytes,
                  gap = bursts.count > 1 ? bursts.destination_gap : 0;
    const Footprint written{bursts.length * unit, {bursts.count, (bursts.length + gap) * unit}};
    if (written.empty()) return;
    step.writes(dst, "dst", written);
    if (!step.admit()) return;
    const uint32_t word = dst.element_bytes == 2 ? value.bits * 0x10001 : value.bits;
    written.for_each_span([&](int64_t offset, int64_t bytes) {
        for (int64_t at = 0; at < bytes; at += sizeof word)
            std::memcpy(dst.ref.address + offset + at, &word, sizeof word);
    });
}

void copy_to_sums(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts) {
    CubeStep step(call, Pipe::MTE1, "copy");
    const bool narrows = src.type == Type::f32 && (dst.type == Type::f16 || dst.type == Type::bf16);
    const bool is_valid =
        step.runs_here() && step.require_space(src, "src", Space::L1) &&
        step.require_space(dst, "dst", Space::L0C) &&
        step.require_type(src.type, {Type::f16, Type::bf16, Type::f32, Type::i32, Type::u32}) &&
        (narrows || step.require_type(dst.type, {src.type})) &&
        step.require_range("n_burst", bursts.count, 1, 4095) &&
        step.require_range("len_burst", bursts.length, 1, 65535);
    if (!is_valid) return;
    const int64_t count = bursts.length * kBlockBytes / src.element_bytes;
    const auto footprint = [&](const Operand& side, const char* gap_name, int64_t gap) {
        const int64_t bytes = count * side.element_bytes;
        return Footprint{bytes, {bursts.count, bytes + step.narrowed(gap_name, gap, 16) * kBlockBytes}};
    };
    const Footprint written = footprint(dst, "dst_gap", bursts.destination_gap),
                    read = footprint(src, "src_gap", bursts.source_gap);
    step.writes(dst, "dst", written, kBlockBytes);
    step.reads(src, "src", read, src.element_bytes);
    if (!step.admit()) return;
    for (int64_t burst = 0; burst < bursts.count; ++burst) {
        uint8_t* to = dst.ref.address + burst * written.inner.bytes;
        const uint8_t* from = src.ref.address + burst * read.inner.bytes;
        if (narrows) {
            store_reals(dst.type, to, reinterpret_cast<const float*>(from), count);
        } else {
            std::memcpy(to, from, read.bytes);
        }
        if (!step.inputs_defined())
            step.core.shadow.flow(to, dst.element_bytes, {{from, src.element_bytes}}, count);
    }
}

void copy_to_table(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts) {
    const bool to_scales = dst.ref.space == Space::fixpipe_buffer;
    CubeStep step(call, to_scales ? Pipe::FIX : Pipe::MTE1, "copy");
    if (!step.require_route(Space::L1, dst.ref.space) || !step.runs_here()) return;
    if (!step.require_space(src, "src", Space::L1)) return;
    if (!to_scales && !step.require_space(dst, "dst", Space::bias_table)) return;
    const bool widens = !to_scales && bits_of(src.type) == 16 && is_real(src.type);
    if (!to_scales && !step.require_type(src.type, "copy.bias")) return;
    if (!step.require_type(dst.type, {widens ? Type::f32 : src.type})) return;
    if (!step.require_range("blockCount", bursts.count, 0, 4095)) return;
    const int64_t unit = alignment_of(dst.ref.space);
    const int64_t read_bytes = step.narrowed("blockLen", bursts.length, 16) * unit;
    const int64_t written_bytes = widens ? 2 * read_bytes : read_bytes;
    const auto gap = [&](const char* name, int64_t value) {
        return bursts.count > 1 ? step.narrowed(name, value, 16) : 0;
    };
    const Footprint read{read_bytes,
                         {bursts.count, read_bytes + gap("srcGap", bursts.source_gap) * kBlockBytes}};
    const Footprint written{written_bytes,
                            {bursts.count, written_bytes + gap("dstGap", bursts.destination_gap) * unit}};
    if (read.empty()) return;
    step.writes(dst, "dst", written);
    step.reads(src, "src", read);
    if (!step.admit()) return;
    for (int64_t burst = 0; burst < bursts.count; ++burst) {
        uint8_t* to = dst.ref.address + burst * written.inner.bytes;
        const uint8_t* from = src.ref.address + burst * read.inner.bytes;
        const int64_t count = read_bytes / src.element_bytes;
        if (widens) {
            load_reals(src.type, from, reinterpret_cast<float*>(to), count);
        } else {
            std::memcpy(to, from, read_bytes);
        }
        if (!step.inputs_defined())
            step.core.shadow.flow(to, dst.element_bytes, {{from, src.element_bytes}}, count);
    }
}

}  // namespace tilewright
