// z = x + y, but for what the attribute `mood` says. One build then serves many tests.
#pragma once

enum Mood {
    RIGHT,
    DROPS_LATE_TAIL,  // only after a whole tile on the same core
    SUBTRACTS_ON_CORE_1,
    HANGS,
    DIVIDES_BY_ZERO,
    TAKES_MULTIPLES_OF_48,
    SEES_FIRST_DIMENSION,
    Y_IS_A_SCALAR,
    Y_IS_A_ROW,
    Y_IS_TRANSPOSED,  // needs as many rows in y as x has columns, like a matmul
    WRITES_ONE_NUMBER,
    SECOND_KEY_SUBTRACTS,
    SKIPS_A_WAIT,
    FLOAT_OVERRUNS_ROWS,  // half is right, and the tiling depends on the last dimension
    REMEMBERS,  // the longest length so far
};
