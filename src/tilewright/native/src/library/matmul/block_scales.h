// The scales of a product in MX format, on their way from GM to the buffers beside L0A and L0B.
#pragma once

#include "library/matmul/feed.h"

namespace tilewright {

// For the block of `matrix` that has been loaded to `l0`. They do not pass through L1 here.
void load_block_scales(const Call& call, const Operand& l0, const Matrix& matrix, const FeedShape& shape,
                       Span outer, Span depth);

}  // namespace tilewright
