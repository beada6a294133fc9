#pragma once
#include <cstdint>

struct Sizes {
    int64_t m, n, k;
};
