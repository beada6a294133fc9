// Rectangles of fractals, and of their scales, on the way to the cube.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "instructions/cube/cube_step.h"
#include "transfers/destination.h"

namespace tilewright {
namespace {

bool require_tile(Step& step, const TileLoad& tile, int64_t max_steps) {
    return step.require_range("mStep", tile.rows, 0, max_steps) &&
           step.require_range("kStep", tile.columns, 0, max_steps) &&
           step.require_range("dstStride", tile.destination_stride, 0, 65535) && tile.rows && tile.columns;
}

// A square is `down` x `across` fractals, both before and after it is transposed.
void transpose_tile(Step& step, const Operand& dst, const Operand& src, const Footprint& read,
                    const TileLoad& tile, int64_t down, int64_t across) {
    Shadow& shadow = step.core.shadow;
    alignas(64) uint8_t square[kMaxSquareBytes], transposed[kMaxSquareBytes], mask[kMaxSquareBytes],
        transposed_mask[kMaxSquareBytes];
    for (int64_t turn = 0; turn < tile.rows * tile.columns / (down * across); ++turn) {
        const int64_t i = turn % (tile.rows / down), j = turn / (tile.rows / down);
        Origin origin = 0;
        for (int64_t part = 0; part < down * across; ++part) {
            const uint8_t* from = src.ref.address + read.offset +
                                  (j * across + part / down) * read.inner.bytes +
                                  (i * down + part % down) * kFractalBytes;
            std::memcpy(square + part * kFractalBytes, from, kFractalBytes);
            if (!step.inputs_defined())
                origin = worse(origin, read_state(shadow, from, kFractalBytes, mask + part * kFractalBytes));
        }
        transpose_square(src.type, transposed, square);
        if (!step.inputs_defined()) transpose_square(src.type, transposed_mask, mask);
        for (int64_t part = 0; part < down * across; ++part) {
            uint8_t* to = dst.ref.address +
                          ((i * across + part / down) * tile.destination_stride + j * down + part % down) *
                              kFractalBytes;
            std::memcpy(to, transposed + part * kFractalBytes, kFractalBytes);
            if (!step.inputs_defined())
                write_state(shadow, to, kFractalBytes, transposed_mask + part * kFractalBytes, origin);
        }
    }
}

// For each block of scales beside L0A and L0B: the latest read, by a product, and write, by a load.
struct ScaleHistory {
    std::vector<std::array<Stamp, 2>> blocks[2];
};

int64_t scales_beside(const Core& core, const Operand& factor) {
    return (factor.ref.address - core.memory.begin(factor.ref.space)) / BlockScales::kAddressDivisor;
}

// After admit(). The Matmul object orders its own accesses.
void check_scale_order(Step& step, Space space, const Footprint& touched, bool writes) {
    if (step.site & kInsideLibrary) return;
    auto& blocks = step.core.state<ScaleHistory>().blocks[space == Space::L0B];
    blocks.resize(capacity_of(space) / BlockScales::kAddressDivisor / kBlockBytes);
    const Pipe other = writes ? Pipe::M : Pipe::MTE1;
    const Stamp finished = step.core.order.before(step.pipe)[index_of(other)];
    const Stamp own = step.core.order.latest(step.pipe).number << kStampSiteBits | step.site;
    bool is_reported = false;
    touched.for_each_span([&](int64_t offset, int64_t bytes) {
        for (int64_t at = offset; at < offset + bytes; at += kBlockBytes) {
            blocks[at / kBlockBytes][writes] = own;
            const Stamp earlier = blocks[at / kBlockBytes][!writes];
            if (earlier <= finished || std::exchange(is_reported, true)) continue;
            if (JsonObject* facts = step.fault("pipe.race", site_of(earlier))) {
                facts->with("space", space == Space::L0B ? "L0B_MX" : "L0A_MX").with("offset", at);
                facts->with("pipe", name_of(step.pipe)).with("writes", writes);
                facts->with("earlier_pipe", name_of(other)).with("earlier_wrote", !writes);
                facts->with("auto_sync_would_order", false);
            }
        }
    });
}

void check_scales_of_product(Step& step, const Operand& factor, int64_t bytes) {
    check_scale_order(step, factor.ref.space, {bytes, {}, {}, scales_beside(step.core, factor)}, false);
}

[[maybe_unused]] const bool checks_scales = (check_scale_reads = check_scales_of_product);

}  // namespace

void load_tile(const Call& call, const Operand& dst, const Operand& src, const TileLoad& tile,
               bool transposes) {
    const bool from_global = src.ref.space == Space::GM;
    CubeStep step(call, from_global ? Pipe::MTE2 : Pipe::MTE1, transposes ? "load2d_transpose" : "load2d");
    if (!step.runs_here() || !step.require_type(src.type, "load2d")) return;
    const bool has_route = from_global ? step.require_route(Space::GM, dst.ref.space) &&
                                             step.require_space(dst, "dst", Space::L1)
                                       : step.require_space(src, "src", Space::L1) && step.require_l0(dst);
    if (!has_route || !require_tile(step, tile, from_global ? 65535 : 255)) return;
    const int64_t parts = transposes ? fractals_in_square(src.type) : 1;
    const int64_t across = bits_of(src.type) == 32 ? parts : 1, down = parts / across;
    if (!step.require(!transposes || !from_global, "ifTranspose", 1, "0 from GM") ||
        !step.require_multiple("mStep", tile.rows, down) ||
        !step.require_multiple("kStep", tile.columns, across))
        return;
    const Footprint read{tile.rows * kFractalBytes,
                         {tile.columns, tile.source_stride * kFractalBytes},
                         {},
                         (tile.first_column * std::abs(tile.source_stride) + tile.first_row) * kFractalBytes};
    const Footprint written{
        (transposes ? tile.columns * down / across : tile.rows) * kFractalBytes,
        {transposes ? tile.rows * across / down : tile.columns, tile.destination_stride * kFractalBytes}};
    Destination to(step, dst);
    to.declare(written);
    step.reads(src, "src", read, from_global);
    if (!step.admit()) return;
    if (transposes) return transpose_tile(step, dst, src, read, tile, down, across);
    for (int64_t column = 0; column < tile.columns; ++column)
        to.copy(column * written.inner.bytes, src, read.offset + column * read.inner.bytes, read.bytes);
}

void load_scales(const Call& call, const Operand& factor, const Operand& src, const TileLoad& tile) {
    CubeStep step(call, Pipe::MTE1, "load2d");
    if (!step.runs_here() || !step.require_space(src, "src", Space::L1) || !step.require_l0(factor) ||
        !require_tile(step, tile, 255))
        return;
    const Footprint read{tile.columns * kBlockBytes,
                         {tile.rows, tile.source_stride * kBlockBytes},
                         {},
                         (tile.first_row * std::abs(tile.source_stride) + tile.first_column) * kBlockBytes};
    const Footprint written{
        read.bytes, {tile.rows, tile.destination_stride * kBlockBytes}, {}, scales_beside(step.core, factor)};
    std::vector<uint8_t>& scales = step.core.state<BlockScales>().beside(factor.ref.space);
    if (!step.require_range("the end of the scales", written.high(), 0, std::ssize(scales))) return;
    step.reads(src, "src", read);
    if (!step.admit()) return;
    check_scale_order(step, factor.ref.space, written, true);
    for (int64_t row = 0; row < tile.rows; ++row) {
        const uint8_t* from = src.ref.address + read.offset + row * read.inner.bytes;
        uint8_t* to = &scales[written.offset + row * written.inner.bytes];
        for (int64_t i = 0; i < read.bytes; ++i)
            to[i] = step.inputs_defined() || !step.core.shadow.origin(from + i, 1) ? from[i]
                                                                                   : BlockScales::kNotANumber;
    }
}

}  // namespace tilewright
