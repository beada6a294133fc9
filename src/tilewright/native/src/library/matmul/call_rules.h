// What the reference asks of the calls of a Matmul object.
#pragma once

#include "tilewright/matmul.h"

namespace tilewright {

// With the values of IterateMode.
enum Iteration : uint8_t { kByTiles = 1, kAllTiles = 2, kBatch = 4, kManyBatches = 8 };

void check_iteration(const Call& call, const MatmulObject& object, Iteration kind);
void check_transposition(const Call& call, const Matrix& matrix);
void check_batch(const Call& call, const MatmulObject& object);

// An object that the caller has waited for needs its End before another one computes.
void check_previous_ended(const MatmulObject& object, bool waits);
void note_end(const MatmulObject& object);

}  // namespace tilewright
