#include "library/matmul/block_scales.h"

#include "instructions/cube/cube_step.h"

namespace tilewright {

void load_block_scales(const Call& call, const Operand& l0, const Matrix& matrix, const FeedShape& shape,
                       Span outer, Span depth) {
    constexpr int64_t kPairBytes = 2, kPairDepth = kPairBytes * BlockScales::kDepth;
    const Operand& scales = matrix.block_scales;
    if (!require(call, scales.ref.address, "the scales", 0, "given with SetTensorScaleA and SetTensorScaleB"))
        current_core().stop();
    if (depth.first % kPairDepth || depth.length % kPairDepth)
        unsupported(call, "an MX product whose K or baseK is not a multiple of 64");
    // GM holds a matrix of pairs, which is laid out like the factor.
    const bool depth_is_inner = shape.is_left != matrix.scales_are_transposed;
    const int64_t pairs = depth.length / kPairDepth;
    const Stride lines{outer.length,
                       kPairBytes * (depth_is_inner ? ceil_div(shape.whole_depth, kPairDepth) : 1)};
    const Stride steps{pairs, kPairBytes * (depth_is_inner ? 1 : shape.whole_outer)};
    const int64_t start = outer.first * lines.bytes + depth.first / kPairDepth * steps.bytes;
    Step step(call, Pipe::MTE2, "copy_nd2nz");
    step.reads(
        scales, "the scales",
        {kPairBytes * (depth_is_inner ? steps : lines).count, depth_is_inner ? lines : steps, {}, start});
    if (!step.admit()) return;
    uint8_t* beside = step.core.state<BlockScales>().beside(l0.ref.space).data() +
                      (l0.ref.address - step.core.memory.begin(l0.ref.space)) / BlockScales::kAddressDivisor;
    for (int64_t i = 0; i < outer.length * pairs; ++i) {
        const int64_t line = i / pairs, pair = i % pairs;
        uint8_t* to =
            beside + (line / kFractalLines * pairs + pair) * kBlockBytes + line % kFractalLines * kPairBytes;
        if (step.load_raw(to, scales, start + line * lines.bytes + pair * steps.bytes, kPairBytes))
            to[0] = to[1] = BlockScales::kNotANumber;
    }
}

}  // namespace tilewright
