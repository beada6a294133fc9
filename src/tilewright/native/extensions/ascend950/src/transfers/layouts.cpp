// Copies that rearrange elements: along up to five axes, and from rows or columns to fractals.
#include <array>
#include <cstring>

#include "instructions/copy_step.h"
#include "instructions/cube_service.h"
#include "machine/allocation.h"
#include "transfers/destination.h"

namespace tilewright {
namespace {

// Copies along axes read GM through a cache that no write updates. This keeps only the bytes that they have
// read, since other cores may be writing the rest of a line.
class AxisCache {
public:
    void clear() { ++generation_; }

    void check(Step& step, const Allocation& allocation, int64_t offset, const uint8_t* values,
               int64_t bytes) {
        bytes_.resize(kCacheBytes);
        for (int64_t at = offset; at < offset + bytes; ++at) {
            Byte& kept = bytes_[uint64_t(at) % kCacheBytes];
            const Byte read{at, generation_, allocation.id, step.site, *values++};
            const bool is_stale = kept.offset == at && kept.generation == generation_ &&
                                  kept.allocation == allocation.id && kept.value != read.value;
            const SiteId other = kept.site == step.site ? 0 : kept.site;
            if (JsonObject* facts = is_stale ? step.fault("cache.axis-stale", other) : nullptr)
                facts->with("allocation", allocation.describe())
                    .with("low", offset)
                    .with("high", offset + bytes);
            kept = read;
        }
    }

private:
    static constexpr int64_t kCacheBytes = 32 << 10;
    struct Byte {
        int64_t offset;
        uint32_t generation, allocation;
        SiteId site;
        uint8_t value;
    };
    std::vector<Byte> bytes_;
    uint32_t generation_ = 1;
};

class AxisWalk {
public:
    AxisWalk(Step& step, Destination& to, const Operand& dst, const Operand& src, const CopyAxis* axes,
             const Scalar* filler)
        : step_(step),
          to_(to),
          dst_(dst),
          src_(src),
          axes_(axes),
          filler_(filler),
          element_(src.element_bytes) {}

    // The offsets count elements.
    void run(int level, int64_t dst_offset, int64_t src_offset, bool is_padding) {
        if (level < 0 && is_padding && filler_)
            return to_.put(dst_offset * element_, reinterpret_cast<const uint8_t*>(&filler_->bits), element_,
                           0);
        if (level < 0) return move(dst_offset, src_offset, 1);
        const CopyAxis& axis = axes_[level];
        const bool is_span = level == 0 && axis.source_stride == 1 && axis.destination_stride == 1;
        if (is_span && !axis.left && !axis.right && !is_padding)
            return move(dst_offset, src_offset, axis.size);
        for (int64_t i = -axis.left; i < axis.size + axis.right; ++i) {
            const int64_t nearest = std::clamp<int64_t>(i, 0, axis.size - 1);
            run(level - 1, dst_offset + (i + axis.left) * axis.destination_stride,
                src_offset + nearest * axis.source_stride, is_padding || i != nearest);
        }
    }

private:
    void move(int64_t dst_offset, int64_t src_offset, int64_t count) {
        to_.copy(dst_offset * element_, src_, src_offset * element_, count * element_);
        if (!allocation_ || !allocation_->may_conflict(Effect::read)) return;
        step_.core.state<AxisCache>().check(step_, *allocation_,
                                            src_.ref.address - allocation_->data() + src_offset * element_,
                                            dst_.ref.address + dst_offset * element_, count * element_);
    }

    Step& step_;
    Destination& to_;
    const Operand &dst_, &src_;
    const Allocation* const allocation_ = allocation_of(src_.ref);
    const CopyAxis* const axes_;
    const Scalar* const filler_;
    const int64_t element_;
};

}  // namespace

void copy_axes(const Call& call, const Operand& dst, const Operand& src, const CopyAxis* axes,
               const Scalar* filler) {
    constexpr int64_t kMaxSize = (1 << 20) - 1, kMaxSourceStride = (int64_t{1} << 40) - 1;
    CopyStep step(call, "copy_pad", dst, src);
    if (!step.runs_here() || !step.require_space(dst, "dst", Space::UB)) return;
    const int64_t element = src.element_bytes;
    std::array<Stride, kMaxCopyAxes> written, read;
    for (int i = 0; i < kMaxCopyAxes; ++i) {
        const CopyAxis& axis = axes[i];
        const bool valid = step.require_range("loopSize", axis.size, 0, kMaxSize) &&
                           step.require_range("loopSrcStride", axis.source_stride, 0, kMaxSourceStride) &&
                           step.require_range("loopDstStride", axis.destination_stride, 0, kMaxSize) &&
                           step.require_range("loopLpSize", axis.left, 0, 255) &&
                           step.require_range("loopRpSize", axis.right, 0, 255);
        if (!valid || !axis.size) return;
        written[i] = {axis.left + axis.size + axis.right, axis.destination_stride * element};
        read[i] = {axis.size, axis.source_stride * element};
    }
    Destination to(step, dst);
    for (const Footprint& piece : footprints_of(call, element, written)) to.declare(piece);
    for (const Footprint& piece : footprints_of(call, element, read)) step.reads(src, "src", piece);
    if (step.admit()) AxisWalk(step, to, dst, src, axes, filler).run(kMaxCopyAxes - 1, 0, 0, false);
}

void clear_axis_cache() { current_core().state<AxisCache>().clear(); }

void transfer_to_nz(const Call& call, const Operand& dst, const Operand& src, const NdToNz& shape,
                    bool by_columns) {
    constexpr int64_t kMaxField = 65535, kMaxSourceStride = (int64_t{1} << 40) - 1;
    if (is_for_the_cube(dst) && !by_columns) return copy_nd_to_nz(call, dst, src, shape);
    const bool from_global = src.ref.space == Space::GM;
    Step step(call, from_global ? Pipe::MTE2 : Pipe::MTE3, "copy_nd2nz");
    if (step.core.block->core_count > 1 && !step.core.memory.has(from_global ? dst.ref.space : Space::UB))
        return;
    if (!from_global &&
        !(step.require_space(src, "src", Space::UB) && step.require_space(dst, "dst", Space::L1)))
        return;
    const int64_t element = src.element_bytes, row_bytes = shape.columns * element;
    const Stride matrices{shape.matrices, shape.matrices > 1 ? shape.matrix_stride * element : 0};
    const Stride rows{shape.rows, shape.rows > 1 ? shape.row_stride * kBlockBytes : 0};
    const Stride blocks{ceil_div(row_bytes, kBlockBytes),
                        row_bytes > kBlockBytes ? shape.column_block_stride * kBlockBytes : 0};
    const bool valid =
        step.require_range("ndNum", shape.matrices, 0, 4095) &&
        step.require_range("nValue", shape.rows, 0, 16384) &&
        step.require_range("dValue", shape.columns, 0, (1 << 21) - 1) &&
        step.require_range("srcDValue", shape.source_row_stride, 0, kMaxSourceStride) &&
        (matrices.count <= 1 ||
         step.require_range("srcNdMatrixStride", shape.source_matrix_stride, 0, kMaxSourceStride)) &&
        (rows.count <= 1 || step.require_range("dstNzNStride", shape.row_stride, 1, kMaxField)) &&
        (blocks.count <= 1 || step.require_range("dstNzC0Stride", shape.column_block_stride, 1, kMaxField));
    if (!valid || !matrices.count || !rows.count || !blocks.count) return;

    const int64_t pitch = shape.source_row_stride * element;
    const Footprint read{by_columns ? shape.rows * element : row_bytes,
                         {by_columns ? shape.columns : shape.rows, pitch},
                         {shape.matrices, shape.matrices > 1 ? shape.source_matrix_stride * element : 0}};
    Destination to(step, dst);
    for (const Footprint& piece : footprints_of(call, kBlockBytes, std::array{rows, blocks, matrices}))
        to.declare(piece);
    step.reads(src, "src", read, from_global);
    const bool computes = step.admit();
    to.admitted();
    constexpr uint8_t kZeros[kBlockBytes] = {};
    const int64_t piece = by_columns ? element : kBlockBytes, tail = -row_bytes & (kBlockBytes - 1);
    for (int64_t turn = 0; computes && turn < matrices.count * rows.count; ++turn) {
        const int64_t matrix = turn / rows.count, row = turn % rows.count;
        const auto place = [&](int64_t at) {
            return matrix * matrices.bytes + row * rows.bytes + at / kBlockBytes * blocks.bytes +
                   at % kBlockBytes;
        };
        for (int64_t at = 0; at < row_bytes; at += piece) {
            const int64_t from = by_columns ? at / element * pitch + row * element : row * pitch + at;
            to.copy(place(at), src, matrix * read.outer.bytes + from, std::min(piece, row_bytes - at));
        }
        if (tail) to.put(place(row_bytes), kZeros, tail, 0);
    }
}

}  // namespace tilewright
