// What the runtime gives to SIMT threads.
#pragma once

#include <cstdint>

#include "tilewright/operand.h"

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

// Variables, not macros, so that kernels can shadow them.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local dim3 threadIdx;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local dim3 blockDim;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local dim3 blockIdx;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local dim3 gridDim;
inline constexpr int32_t warpSize = 32;

namespace tilewright::simt {

// Calls `body` once for each thread of the running core.
void run_threads(const Call& call, dim3 shape, void (*body)(void*), void* arguments);
// For the next launch. A `grid` of no blocks stands for a row of as many as it has.
void shape_next_launch(dim3 grid, int64_t dynamic_ub_bytes);

// The build adds these calls (build/threads.py). A bound of 0 stands for the default.
void check_launch_bound(int64_t bound, TILEWRIGHT_SITE);
void enter_scope(int32_t rank);
void leave_scope();

// A branch, a turn of a loop or a function that a warp's call may stand in. Lanes meet only in the same ones.
struct Scope {
    constexpr explicit Scope(int32_t rank) {
        if (!__builtin_is_constant_evaluated()) enter_scope(rank);
    }
    constexpr ~Scope() {
        if (!__builtin_is_constant_evaluated()) leave_scope();
    }
};

void wait_for_block(const Call& call);
void fence(const Call& call, bool beyond_block);

// What the lanes of a warp that have met at a call have brought to it.
struct Lanes {
    uint32_t active;
    int32_t own;
    const uint64_t* values;
};
Lanes meet_warp(const Call& call, uint64_t value);
int32_t own_lane(const Call& call);

enum class Shuffle : uint8_t { from, up, down, across };
uint64_t shuffle(const Call& call, Shuffle way, uint64_t value, int64_t operand, int32_t width);
enum class Reduction : uint8_t { add, max, min };
uint64_t reduce_warp(const Call& call, Reduction reduction, Scalar value);
uint32_t ballot(const Call& call, bool predicate);

// An atomic update is these two in a row. `reads` is false where the old value does not shape the new one.
uint64_t begin_atomic(const Call& call, const volatile void* address, int64_t bytes, bool reads);
void end_atomic(const volatile void* address, int64_t bytes, uint64_t value);

void load_past_cache(const Call& call, const volatile void* address, void* value, int64_t bytes);
void invalidate_cache(const Call& call, const volatile void* address, bool whole);

// One array for each `key`, whichever thread asks.
uint8_t* static_array(const void* key, int64_t bytes, TILEWRIGHT_SITE);
uint8_t* dynamic_array(TILEWRIGHT_SITE);
Space space_of(const volatile void* address);

// Whether the control register makes results of 8 and 16 bits saturate. False in host code.
bool saturates_floats();
enum class Rounding : uint8_t { rn, rna, rd, ru, rz, ro };
// A value that `type` holds exactly. A long double holds every integer of 64 bits.
long double round_to(Type type, Rounding rounding, long double value);
long double round_to_integer(Rounding rounding, long double value);
// Ties go to even, but in hifloat8_t away from 0. The first is in the low byte.
uint16_t to_small_floats(Type type, bool saturates, float first, float second);
float from_small_float(Type type, uint8_t code);
double inverse_erfc(double value);
double scaled_erfc(double value);
double bessel_i(int order, double value);

}  // namespace tilewright::simt
