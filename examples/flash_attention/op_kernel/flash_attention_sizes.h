// Arithmetic on sizes.
#ifndef FLASH_ATTENTION_SIZES_H
#define FLASH_ATTENTION_SIZES_H

#include "kernel_operator.h"

__aicore__ inline uint64_t Smaller(uint64_t left, uint64_t right) { return left < right ? left : right; }
__aicore__ inline uint64_t Pieces(uint64_t size, uint64_t piece) { return (size + piece - 1) / piece; }
__aicore__ inline uint64_t Padded(uint64_t size, uint64_t unit) { return Pieces(size, unit) * unit; }

#endif  // FLASH_ATTENTION_SIZES_H
