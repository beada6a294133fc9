// Only for editors (build/editor.py). Reading a source as CUDA, clang takes `<<<>>>` as a kernel's launch.
#pragma once

// Clang passes what stands between the brackets to one of these.
int cudaConfigureCall(...);
int __cudaPushCallConfiguration(...);

// Clang's wrappers of the standard headers need __device__, and with it they would define `new` again.
#include <exception>
#include <new>
#define __CLANG_CUDA_WRAPPERS_NEW
#define __device__

// A kernel may call whatever follows.
#pragma clang force_cuda_host_device begin

#include "ascendc/keywords.h"

#undef __global__
#define __global__ __attribute__((global))
