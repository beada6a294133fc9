#include "machine/write_backs.h"

#include "machine/scalar_cache.h"

namespace tilewright {

void WriteBacks::add(const uint8_t* address, Stamp stamp, Stamp last_store) {
    const auto covers_all_stores = [&](const std::vector<Stamp>& stamps) {
        return last_store <= (stamps.empty() ? 0 : stamps.back());
    };
    if (covers_all_stores(whole_)) return;
    std::vector<Stamp>& stamps = address && !is_full() ? by_line_[line_of(address)] : whole_;
    if (!covers_all_stores(stamps)) stamps.push_back(stamp);
}

std::optional<const uint8_t*> WriteBacks::first_left(const uint8_t* begin, const uint8_t* end, Stamp stored,
                                                     Stamp until) const {
    const auto has_one = [&](const std::vector<Stamp>& stamps) {
        const auto next = std::ranges::upper_bound(stamps, stored);
        return next != stamps.end() && *next <= until;
    };
    if (has_one(whole_)) return std::nullopt;
    for (uintptr_t line = line_of(begin); line <= line_of(end - 1); ++line) {
        const auto found = by_line_.find(line);
        if (found == by_line_.end() || !has_one(found->second))
            return std::max(begin, reinterpret_cast<const uint8_t*>(line * kCacheLineBytes));
    }
    return std::nullopt;
}

}  // namespace tilewright
