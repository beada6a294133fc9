// Copies of whole rows: DataCopy by count and by blocks, DataCopyPad, and the filling of GM.
#include "tilewright/copy.h"

#include "instructions/copy_step.h"
#include "instructions/cube_service.h"
#include "instructions/padded_rows.h"
#include "instructions/rules.h"
#include "machine/allocation.h"
#include "tilewright/cube.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxBursts = 4095;
constexpr int64_t kMaxPaddedBurstBytes = 2097151;

bool is_table(Space space) { return space == Space::bias_table || space == Space::fixpipe_buffer; }

Bursts as_hardware_holds(Step& step, const Bursts& given, int field_bits) {
    Bursts held{step.narrowed("blockCount", given.count, 16),
                step.narrowed("blockLen", given.length, field_bits), 0, 0};
    step.require_range("blockCount", held.count, 0, kMaxBursts);
    // With one burst the gaps are never used, whatever they hold.
    if (held.count <= 1) return held;
    held.source_gap = step.narrowed("srcStride", given.source_gap, field_bits);
    held.destination_gap = step.narrowed("dstStride", given.destination_gap, field_bits);
    return held;
}

void copy_rows(CopyStep& step, const Operand& dst, const Operand& src, int64_t rows, int64_t bytes,
               int64_t dst_pitch, int64_t src_pitch) {
    if (rows == 0 || bytes == 0) return;
    const Footprint written{bytes, {rows, dst_pitch}}, read{bytes, {rows, src_pitch}};
    step.declare(written, read);
    if (step.pipe == Pipe::V) {
        step.work[0] = ceil_div(rows * bytes, kRepeatBytes);
        const Rows to{dst.ref.address - src.ref.address, bytes, dst_pitch, rows},
            from{0, bytes, src_pitch, rows};
        // Moving data down is safe, since each block is read before anything overwrites it.
        const bool downwards = to.offset <= 0 && (rows == 1 || dst_pitch <= src_pitch);
        if (!downwards && to.overlap(from)) step.fault("copy.overlap");
    }
    if (!step.admit()) return;
    if (dst_pitch == bytes && src_pitch == bytes) return step.move(0, 0, rows * bytes);
    for (int64_t row = 0; row < rows; ++row) step.move(row * dst_pitch, row * src_pitch, bytes);
}

void repeat_element(uint8_t* to, int64_t bytes, const void* element, int64_t element_bytes) {
    for (int64_t at = 0; at < bytes; ++at) to[at] = static_cast<const uint8_t*>(element)[at % element_bytes];
}

void load_padded(CopyStep& step, const Operand& dst, const Bursts& bursts, const Padding& padding) {
    const int64_t element = dst.element_bytes;
    const int64_t left = step.narrowed("leftPadding", padding.left, 8),
                  right = step.narrowed("rightPadding", padding.right, 8);
    step.require_range("leftPadding", left, 0, kBlockBytes / element);
    step.require_range("rightPadding", right, 0, kBlockBytes / element);
    if (padding.has_value && element == 8)
        step.require(padding.value.bits == 0, "paddingValue", padding.value.bits, "0 for 64-bit types");

    PaddedRow row{left * element,
                  bursts.length,
                  round_up((left + right) * element + bursts.length, kBlockBytes),
                  {},
                  left || right};
    if (row.asked_for_padding)
        row.filler = padding.has_value ? padding.value : step.core.state<PaddingRegister>().value;
    const int64_t dst_pitch = row.whole_bytes + bursts.destination_gap * kBlockBytes;
    const int64_t src_pitch = bursts.length + bursts.source_gap;
    step.declare({row.whole_bytes, {bursts.count, dst_pitch}}, {bursts.length, {bursts.count, src_pitch}}, 1);
    if (!step.admit()) return;
    for (int64_t i = 0; i < bursts.count; ++i) {
        step.move(i * dst_pitch + row.left_bytes, i * src_pitch, bursts.length);
        pad(step, dst.ref.address + i * dst_pitch, row, element);
    }
}

void store_unpadded(CopyStep& step, const Bursts& bursts) {
    const int64_t dst_pitch = bursts.length + bursts.destination_gap;
    const int64_t src_pitch = round_up(bursts.length, kBlockBytes) + bursts.source_gap * kBlockBytes;
    step.declare({bursts.length, {bursts.count, dst_pitch}}, {bursts.length, {bursts.count, src_pitch}}, 1);
    if (!step.admit()) return;
    for (int64_t i = 0; i < bursts.count; ++i) step.move(i * dst_pitch, i * src_pitch, bursts.length);
}

}  // namespace

void copy_elements(const Call& call, const Operand& dst, const Operand& src, int64_t count) {
    if (is_for_the_cube(dst))
        return copy_to_cube(call, dst, src, [&](const Operand& to, const Operand& from) {
            copy_elements(call, to, from, count);
        });
    if (is_table(dst.ref.space)) {
        const int64_t units = ceil_div(count * src.element_bytes & -kBlockBytes, alignment_of(dst.ref.space));
        return copy_to_table(call, dst, src, {1, units, 0, 0});
    }
    CopyStep step(call, "copy", dst, src);
    if (!step.runs_here() || !step.require_range("count", count, 0, UINT32_MAX)) return;
    // The count is multiplied by sizeof(T), so that for int4b_t it counts bytes.
    const int64_t asked_bytes = count * dst.element_bytes, bytes = asked_bytes & -kBlockBytes;
    if (JsonObject* facts = bytes < asked_bytes ? step.fault("copy.truncated") : nullptr) {
        facts->with("asked", count).with("moved", bytes / dst.element_bytes).with("bytes", asked_bytes);
        facts->with("type", name_of(dst.type)).with("per_block", kBlockBytes / dst.element_bytes);
    }
    copy_rows(step, dst, src, 1, bytes, bytes, bytes);
}

void copy_blocks(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts) {
    if (is_for_the_cube(dst))
        return copy_to_cube(call, dst, src, [&](const Operand& to, const Operand& from) {
            copy_blocks(call, to, from, bursts);
        });
    if (is_table(dst.ref.space)) return copy_to_table(call, dst, src, bursts);
    CopyStep step(call, "copy", dst, src);
    if (!step.runs_here()) return;
    const auto [count, length, source_gap, destination_gap] = as_hardware_holds(step, bursts, 16);
    copy_rows(step, dst, src, count, length * kBlockBytes, (length + destination_gap) * kBlockBytes,
              (length + source_gap) * kBlockBytes);
}

void copy_spread(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                 int64_t data_bytes) {
    CopyStep step(call, "copy", dst, src);
    if (!step.runs_here() || !step.require_space(dst, "dst", Space::L1)) return;
    const auto [count, length, source_gap, destination_gap] = as_hardware_holds(step, bursts, 16);
    if (count == 0 || length == 0) return;
    const int64_t blocks = length * kBlockBytes / data_bytes;
    const int64_t src_pitch = (length + source_gap) * kBlockBytes,
                  dst_pitch = (blocks + destination_gap) * kBlockBytes;
    step.declare({blocks * kBlockBytes, {count, dst_pitch}}, {length * kBlockBytes, {count, src_pitch}});
    if (!step.admit()) return;
    for (int64_t burst = 0; burst < count; ++burst) {
        std::memset(dst.ref.address + burst * dst_pitch, 0, blocks * kBlockBytes);
        for (int64_t block = 0; block < blocks; ++block)
            step.move(burst * dst_pitch + block * kBlockBytes, burst * src_pitch + block * data_bytes,
                      data_bytes);
    }
}

void copy_thinned(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                  int64_t kept_bytes) {
    CopyStep step(call, "copy", dst, src);
    if (!step.runs_here() || !step.require_space(dst, "dst", Space::L1)) return;
    const auto [count, length, source_gap, destination_gap] = as_hardware_holds(step, bursts, 16);
    if (destination_gap) unsupported(call, "a copy that drops padding, with gaps in dst");
    if (count == 0 || length == 0) return;
    const int64_t pitch = (length + source_gap) * kBlockBytes;
    step.declare({count * length * kept_bytes}, {length * kBlockBytes, {count, pitch}});
    if (!step.admit()) return;
    for (int64_t block = 0; block < count * length; ++block)
        step.move(block * kept_bytes, block / length * pitch + block % length * kBlockBytes, kept_bytes);
}

void copy_padded(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                 int field_bits, const Padding& padding) {
    if (is_for_the_cube(dst)) unsupported(call, "DataCopyPad into TSCM");
    CopyStep step(call, "copy_pad", dst, src);
    if (!step.runs_here()) return;
    const Bursts held = as_hardware_holds(step, bursts, field_bits);
    step.require_range("blockLen", held.length, 0, kMaxPaddedBurstBytes);
    step.require_multiple("blockLen", held.length, dst.element_bytes);
    if (held.count == 0 || held.length == 0) return;
    dst.ref.space == Space::GM ? store_unpadded(step, held) : load_padded(step, dst, held, padding);
}

void pad(Step& step, uint8_t* row, const PaddedRow& layout, int64_t element_bytes) {
    const int64_t data_end = layout.left_bytes + layout.data_bytes;
    const int64_t gaps[][2] = {{0, layout.left_bytes}, {data_end, layout.whole_bytes - data_end}};
    for (const auto& [offset, bytes] : gaps) {
        if (bytes == 0) continue;
        if (layout.filler) {
            repeat_element(row + offset, bytes, &layout.filler->bits,
                           std::min<int64_t>(element_bytes, sizeof(uint64_t)));
            continue;
        }
        // The chip repeats the row's first element, which few kernels mean to compute on.
        if (layout.asked_for_padding) poison(row + offset, bytes);
        if (!layout.asked_for_padding)
            repeat_element(row + offset, bytes, row, std::min(element_bytes, layout.data_bytes));
        step.core.shadow.set(
            row + offset, bytes,
            origin_of(layout.asked_for_padding ? Cause::padding : Cause::repeated, step.site));
    }
}

void set_padding_value(const Scalar& value) { current_core().state<PaddingRegister>().value = value; }

void fill_global(const Call& call, const Operand& dst, int64_t count, const Scalar& value) {
    const LibraryCall library(call);
    Step step(call, Pipe::MTE3, "copy_fill");
    if (!step.core.has(Pipe::V) && step.core.block->core_count > 1) return;
    if (std::string_view(call.name) != "InitOutput") {  // which the reference does not have
        recommend_type(step, "dst", dst.type, "copy_fill.documented");
        recommend_before_buffers(step.core, step.site);
    }
    const int64_t bytes = std::min<uint64_t>(count, 1ull << 48) * dst.element_bytes;
    step.writes(dst, "dst", {bytes}, 0, store_effect(step.core));
    if (!step.admit() || bytes == 0) return;
    uint8_t pattern[4096];
    repeat_element(pattern, sizeof pattern, &value.bits, dst.element_bytes);
    const Allocation& allocation = *allocations()[dst.ref.owner];
    const int64_t start = allocation.offset_of(dst.ref.address);
    const int64_t room = std::min(bytes, allocation.usable_bytes - start);
    for (int64_t at = std::max<int64_t>(-start, 0); at < room; at += sizeof pattern) {
        step.store_raw(dst, at, pattern, std::min<int64_t>(room - at, sizeof pattern), 0);
    }
}

}  // namespace tilewright
