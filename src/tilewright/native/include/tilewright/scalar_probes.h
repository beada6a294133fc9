// What build/probes.py puts into users' code for `profile`: a count of each block's arithmetic, and a hold
// on each counted loop, by which a timing-only run leaves turns out.
#pragma once

#include <type_traits>

#include "tilewright/operand.h"

namespace tilewright {

// As OPERATIONS and OPERATION_PARTS in core/operations.py.
inline constexpr int kOperationKinds = 7, kTurn = 6, kOperationParts = 8;

void count_block(const uint16_t* operations, const char* file, const char* function, int line);
// False if this run leaves no turns out. Only then is there no need to call the other two.
bool begin_loop(const char* file, const char* function, int line);
// The first value is the distance to the loop's end. If turns are left out, the values are moved on, and the
// result is their number, or 0 if that is not known. Otherwise it is negative.
int64_t begin_turn(int64_t* values, int count);
void end_loop();
// A branch, an address or a size may depend on what the next `count` scalar accesses read.
void note_steering_reads(int count);

template <uint16_t... kCounts>
inline constexpr uint16_t kOperations[kOperationKinds] = {kCounts...};

template <uint16_t... kCounts>
[[gnu::always_inline]] constexpr bool counted(const char* file, const char* function, int line) {
    if (!std::is_constant_evaluated()) count_block(kOperations<kCounts...>, file, function, line);
    return false;
}

[[gnu::always_inline]] constexpr void steering(int count) {
    if (!std::is_constant_evaluated()) note_steering_reads(count);
}

class SampledLoop {
public:
    static constexpr int kMaxValues = 9;

    constexpr SampledLoop(const char* file, const char* function, int line)
        : is_sampled_(!std::is_constant_evaluated() && begin_loop(file, function, line)) {}
    constexpr ~SampledLoop() {
        if (is_sampled_) end_loop();
    }

    // Before each test of the loop's condition. In another instance of a template, the types may be any.
    // `carry` does what a turn does to the other integers that outlive it, such as a row and a column.
    template <typename Low, typename High, typename Carry, typename... Counter>
    __attribute__((no_sanitize("thread"))) constexpr void turn(Low low, High high, int inclusive, Carry carry,
                                                               Counter&... counters) const {
        if constexpr (kIsCounter<Low> && kIsCounter<High> && (kIsCounter<Counter> && ...)) {
            if (!is_sampled_) return;
            int64_t values[] = {(int64_t)high - (int64_t)low + inclusive, (int64_t)counters...};
            const int64_t turns = begin_turn(values, 1 + sizeof...(counters));
            if (turns < 0) return;
            if constexpr (!std::is_null_pointer_v<Carry>) {
                for (int64_t each = 0; each < turns % kMaxCarriedTurns; ++each) carry();
            }
            const int64_t* next = values;
            ((counters = (Counter)(*++next)), ...);
        }
    }

private:
    static constexpr int64_t kMaxCarriedTurns = 3 << 18;
    template <typename T>
    static constexpr bool kIsCounter = std::is_integral_v<T> || std::is_pointer_v<T> || std::is_enum_v<T>;

    const bool is_sampled_;
};

}  // namespace tilewright

#define TILEWRIGHT_COUNT_BLOCK(...) ::tilewright::counted<__VA_ARGS__>(__FILE__, __func__, __LINE__)
#define TILEWRIGHT_COUNT_STEERING(count, ...) (::tilewright::steering(count), __VA_ARGS__)
#define TILEWRIGHT_COUNT_LOOP                                                                   \
    if (const ::tilewright::SampledLoop tilewright_loop{__FILE__, __func__, __LINE__}; false) { \
    } else
