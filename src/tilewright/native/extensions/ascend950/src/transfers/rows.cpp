// Copies of rows: inside loops, with strides in bytes, and between UB and L1.
#include <array>

#include "instructions/copy_step.h"
#include "instructions/cube_service.h"
#include "instructions/padded_rows.h"
#include "transfers/destination.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxRowCount = 4095, kMaxLocalField = (1 << 21) - 1,
                  kMaxGlobalField = (int64_t{1} << 40) - 1;

bool is_global(const Operand& operand) { return operand.ref.space == Space::GM; }

const CopyLoop* loops_to(const Operand& dst) {
    using enum TransferRegisters::Path;
    return transfer_registers().loops[is_global(dst)               ? ub_to_gm
                                      : dst.ref.space == Space::L1 ? gm_to_l1
                                                                   : gm_to_ub];
}

bool is_looped(const Operand& dst, const Operand& src) {
    const CopyLoop* loops = loops_to(dst);
    return is_global(dst) != is_global(src) && (loops[0].count != 1 || loops[1].count != 1);
}

bool is_between_cores(const Operand& dst, const Operand& src) {
    const Space to = dst.ref.space, from = src.ref.space;
    return (from == Space::L1 && to == Space::UB) ||
           (from == Space::UB && to == Space::L1 && !is_for_the_cube(dst));
}

// The pitch of a loop that runs once is never used.
bool require_loop(Step& step, CopyLoop& loop, int64_t max_count, bool stores, bool is_aligned) {
    if (!step.require_range("the count", loop.count, 0, max_count)) return false;
    if (loop.count <= 1) loop.source_pitch = loop.destination_pitch = 0;
    const int64_t local = stores ? loop.source_pitch : loop.destination_pitch;
    const int64_t global = stores ? loop.destination_pitch : loop.source_pitch;
    return step.require_range("the stride in GM", global, 0, kMaxGlobalField) &&
           step.require_range("the local stride", local, 0, kMaxLocalField) &&
           (!is_aligned || step.require_multiple("the local stride", local, kBlockBytes));
}

void copy_between_cores(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                        int64_t sub_block) {
    Step step(call, *architecture().route(src.ref.space, dst.ref.space).pipe, "copy");
    if (step.core.block->core_count > 1 && !step.core.memory.has(src.ref.space)) return;
    if (!step.runs_here() || !step.require_range("blockCount", bursts.count, 0, kMaxRowCount)) return;
    const int64_t bytes = step.narrowed("blockLen", bursts.length, 16) * kBlockBytes;
    const auto rows = [&](const char* name, int64_t gap) {
        return Stride{bursts.count,
                      bytes + (bursts.count > 1 ? step.narrowed(name, gap, 16) : 0) * kBlockBytes};
    };
    const Footprint read{bytes, rows("srcGap", bursts.source_gap)},
        written{bytes, rows("dstGap", bursts.destination_gap)};
    if (read.empty()) return;
    Destination to(step, dst, sub_block);
    to.declare(written);
    step.reads(src, "src", read);
    const bool computes = step.admit();
    to.admitted();
    for (int64_t row = 0; computes && row < bursts.count; ++row)
        to.copy(row * written.inner.bytes, src, row * read.inner.bytes, bytes);
}

}  // namespace

TransferRegisters& transfer_registers() { return current_core().state<TransferRegisters>(); }

void copy_strided(const Call& call, const Operand& dst, const Operand& src, const StridedRows& copy) {
    CopyStep step(call, copy.bytes % kBlockBytes ? "copy_pad" : "copy", dst, src);
    if (!step.runs_here()) return;
    const bool stores = is_global(dst), is_compact = copy.is_compact && copy.rows.count > 1;
    const int64_t element = dst.element_bytes;
    const int64_t left = is_compact ? 0 : copy.padding.left, right = is_compact ? 0 : copy.padding.right;
    const CopyLoop* set = loops_to(dst);
    CopyLoop rows = copy.rows, inner = set[0], outer = set[1];
    const bool valid = step.require_range("the length", copy.bytes, 0, kMaxLocalField) &&
                       step.require_multiple("the length", copy.bytes, element) &&
                       step.require_range("leftPadding", left, 0, kBlockBytes / element) &&
                       step.require_range("rightPadding", right, 0, kBlockBytes / element) &&
                       require_loop(step, rows, kMaxRowCount, stores, !is_compact) &&
                       require_loop(step, inner, kMaxLocalField, stores, true) &&
                       require_loop(step, outer, kMaxLocalField, stores, true);
    if (!valid || !copy.bytes || !rows.count || !inner.count || !outer.count) return;

    // Compact rows are padded as one.
    const int64_t data_bytes = is_compact ? rows.count * copy.bytes : copy.bytes;
    PaddedRow padded{
        left * element, data_bytes, round_up((left + right) * element + data_bytes, kBlockBytes), {}, false};
    if (copy.padding.has_value && (left || right || copy.is_compact)) {
        padded.filler = copy.padding.value;
    } else if (copy.fills_from_register || left || right) {
        padded.filler = step.core.state<PaddingRegister>().value;
        padded.asked_for_padding = true;
    }
    const std::array written{Stride{is_compact && !stores ? 1 : rows.count, rows.destination_pitch},
                             Stride{inner.count, inner.destination_pitch},
                             Stride{outer.count, outer.destination_pitch}};
    const std::array read{Stride{rows.count, rows.source_pitch}, Stride{inner.count, inner.source_pitch},
                          Stride{outer.count, outer.source_pitch}};
    Destination to(step, dst);
    for (const Footprint& piece : footprints_of(call, stores ? copy.bytes : padded.whole_bytes, written))
        to.declare(piece, stores);
    for (const Footprint& piece : footprints_of(call, copy.bytes, read))
        step.reads(src, "src", piece, !stores);
    if (!step.admit()) return;
    for (int64_t turn = 0; turn < inner.count * outer.count; ++turn) {
        const int64_t i = turn % inner.count, j = turn / inner.count;
        const int64_t dst_start = i * inner.destination_pitch + j * outer.destination_pitch;
        const int64_t src_start = i * inner.source_pitch + j * outer.source_pitch;
        for (int64_t row = 0; row < rows.count; ++row) {
            const int64_t at = dst_start + row * rows.destination_pitch;
            to.copy(at + padded.left_bytes, src, src_start + row * rows.source_pitch, copy.bytes);
            if (!stores && !is_compact) pad(step, dst.ref.address + at, padded, element);
        }
        if (!stores && is_compact) pad(step, dst.ref.address + dst_start, padded, element);
    }
}

void transfer_elements(const Call& call, const Operand& dst, const Operand& src, int64_t count,
                       int64_t sub_block) {
    if (!is_looped(dst, src) && !is_between_cores(dst, src)) return copy_elements(call, dst, src, count);
    transfer_blocks(call, dst, src, {1, count * dst.element_bytes / kBlockBytes, 0, 0}, sub_block);
}

void transfer_blocks(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                     int64_t sub_block) {
    if (is_between_cores(dst, src)) return copy_between_cores(call, dst, src, bursts, sub_block);
    if (!is_looped(dst, src)) return copy_blocks(call, dst, src, bursts);
    const auto [count, length, source_gap, destination_gap] = bursts;
    copy_strided(call, dst, src,
                 {length * kBlockBytes,
                  {count, (length + source_gap) * kBlockBytes, (length + destination_gap) * kBlockBytes}});
}

void transfer_padded(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                     const Padding& padding, bool is_compact) {
    const bool stores = is_global(dst);
    const int64_t global_gap = stores ? bursts.destination_gap : bursts.source_gap;
    const int64_t local_gap = stores ? bursts.source_gap : bursts.destination_gap;
    // Gaps are signed and wider here than copy_padded() takes them.
    const bool fits_32_bits = uint64_t(global_gap) <= UINT32_MAX && local_gap >= 0;
    if (fits_32_bits && !is_compact && !is_looped(dst, src))
        return copy_padded(call, dst, src, bursts, 32, padding);
    const int64_t padded = bursts.length + (padding.left + padding.right) * dst.element_bytes;
    const int64_t global = bursts.length + global_gap;
    const int64_t local =
        is_compact ? bursts.length : round_up(padded, kBlockBytes) + local_gap * kBlockBytes;
    copy_strided(call, dst, src,
                 {bursts.length,
                  {bursts.count, stores ? local : global, stores ? global : local},
                  padding,
                  false,
                  is_compact});
}

}  // namespace tilewright
