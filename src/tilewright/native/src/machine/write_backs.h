// When a core wrote lines of its scalar cache back to GM.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "machine/order.h"

namespace tilewright {

class WriteBacks {
public:
    // Of the line that holds `address`, or of all lines if that is null. `last_store` is the core's latest.
    void add(const uint8_t* address, Stamp stamp, Stamp last_store);

    // The first line of the range that was not written back after `stored` and by `until`.
    std::optional<const uint8_t*> first_left(const uint8_t* begin, const uint8_t* end, Stamp stored,
                                             Stamp until) const;
    bool is_full() const { return by_line_.size() == kMaxLines; }

private:
    // A flush of any further line counts as one of the whole cache.
    static constexpr size_t kMaxLines = 1 << 16;

    std::vector<Stamp> whole_;
    std::unordered_map<uintptr_t, std::vector<Stamp>> by_line_;
};

}  // namespace tilewright
