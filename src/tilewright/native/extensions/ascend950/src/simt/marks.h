// What is remembered of one access by a thread.
#pragma once

#include <cstdint>

namespace tilewright::simt {

// Rises at each barrier, call of a warp and fence. 0 is never.
using Time = uint32_t;

// How an access is made. The last four are how threads signal to each other: `fresh` is volatile or past the
// cache, and the last two are atomic.
enum class Way : uint16_t { read, write, fresh_read, fresh_write, update, exchange };

constexpr bool is_signal(Way way) { return way != Way::read && way != Way::write; }
constexpr bool stores(Way way) { return way != Way::read && way != Way::fresh_read; }
constexpr bool loads(Way way) { return way == Way::read || way == Way::fresh_read || way == Way::update; }
constexpr bool conflict(Way one, Way other) {
    return (stores(one) || stores(other)) && !(is_signal(one) && is_signal(other));
}

struct Mark {
    Time time = 0;
    uint16_t site = 0;
    uint16_t thread : 12 = 0;
    Way way : 4 = Way::read;
    bool operator==(const Mark&) const = default;
};

}  // namespace tilewright::simt
