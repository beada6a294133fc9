#include "acl/pinned_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <memory>
#include <set>
#include <utility>

#include "acl/status.h"
#include "machine/events.h"
#include "machine/signals.h"

namespace tilewright {
namespace {

// From the strictest up, so that the smaller of two serves both.
constexpr uint8_t kNoAccess = PROT_NONE, kReadOnly = PROT_READ, kAnyAccess = PROT_READ | PROT_WRITE;

class PinnedBlock {
public:
    explicit PinnedBlock(int64_t bytes)
        : bytes(bytes),
          region_(bytes, 0, -1, Spacing::apart_if_room),
          pages_(data() ? region_.bytes() / page_bytes() : 0, kAnyAccess) {}

    uint8_t* data() const { return region_.data(); }
    MemoryUse use(int64_t offset, int64_t count, Effect effect) const {
        return {data(), bytes, nullptr, {offset, count}, effect};
    }
    std::span<uint8_t> pages_of(const Rows& rows) {
        return {pages_.begin() + rows.offset / page_bytes(),
                pages_.begin() + (rows.end() - 1) / page_bytes() + 1};
    }

    // These two take effect in `protect`.
    void watch(const Rows& rows, Effect effect) {
        for (uint8_t& page : pages_of(rows))
            page = std::min(page, effect == Effect::read ? kReadOnly : kNoAccess);
    }
    void allow(const Rows& rows, uint8_t access) {
        for (uint8_t& page : pages_of(rows)) page = std::max(page, access);
    }

    void protect(const Rows& rows) {
        for (std::span<uint8_t> left = pages_of(rows); !left.empty();) {
            const auto differs = [&](uint8_t page) { return page != left[0]; };
            const size_t count = std::ranges::find_if(left, differs) - left.begin();
            set_access(left.first(count), left[0]);
            left = left.subspan(count);
        }
    }
    void set_access(std::span<uint8_t> pages, uint8_t access) const {
        mprotect(data() + (pages.data() - pages_.data()) * page_bytes(), pages.size() * page_bytes(), access);
    }

    const int64_t bytes;

private:
    GuardedRegion region_;
    std::vector<uint8_t> pages_;
};

struct PinnedBlocks {
    std::map<const uint8_t*, std::unique_ptr<PinnedBlock>, std::greater<>> by_address;
    std::set<PinnedBlock*> watched;
};

PinnedBlocks& pinned() {
    static auto& blocks = *new PinnedBlocks;
    return blocks;
}

// Round all blocks that there have been, so that other memory is told apart with no lock.
constinit std::atomic<uintptr_t> pinned_begin = UINTPTR_MAX, pinned_end = 0;

bool may_be_pinned(const void* address) {
    const auto number = reinterpret_cast<uintptr_t>(address);
    return number >= pinned_begin && number < pinned_end;
}

PinnedBlock* block_at(const void* address) {
    const auto* byte = static_cast<const uint8_t*>(address);
    const auto found = pinned().by_address.lower_bound(byte);
    const bool inside = found != pinned().by_address.end() &&
                        byte < found->first + round_up(found->second->bytes, page_bytes());
    return inside ? found->second.get() : nullptr;
}

void end_finished_watches(const HostWaited&) {
    std::erase_if(pinned().watched, [](PinnedBlock* block) {
        bool finished = true;
        block->allow({0, block->bytes}, kAnyAccess);
        for_each_unfinished_use(block->data(), [&](const Rows& rows, Effect effect) {
            block->watch(rows, effect);
            finished = false;
        });
        block->protect({0, block->bytes});
        return finished;
    });
}

// Once for the process. Later races on the rest of the page will not be seen.
void name_page_limit(const MemoryUse& use) {
    static bool is_named = false;
    const int64_t begin = use.rows.offset / page_bytes() * page_bytes();
    const Rows pages{begin, round_up(use.rows.end(), page_bytes()) - begin};
    for_each_unfinished_use(use.base, [&](const Rows& rows, Effect effect) {
        const bool may_race = effect != Effect::read || use.effect != Effect::read;
        if (may_race && rows.overlap(pages) && !std::exchange(is_named, true))
            report_now("limit.pinned-page", 0, 0, JsonObject().with("bytes", page_bytes()));
    });
}

// Whether it races or only shares a page with a copy, the access then goes ahead.
void check_and_allow(const MemoryUse& use, const std::vector<JsonObject>& frames) {
    if (!check_host_access(use, frames)) name_page_limit(use);
    PinnedBlock& block = *block_at(use.base);
    block.allow(use.rows, use.effect == Effect::read ? kReadOnly : kAnyAccess);
    block.protect(use.rows);
}

// The signal does not tell a load from a store. A store faults again once the page can be read.
void check_pinned_access(const PageFault& fault) {
    if (fault.core || !may_be_pinned(fault.address)) return;
    const auto held = hold_device();
    PinnedBlock* block = block_at(fault.address);
    if (!block) return;
    const int64_t offset = fault.address - block->data();
    const uint8_t access = block->pages_of({offset, 1})[0];
    check_and_allow(block->use(offset, 1, access == kNoAccess ? Effect::read : Effect::write), fault.frames);
    fault.retry = true;
}

Subscription watch_ending{end_finished_watches};
Subscription pinned_access_check{check_pinned_access};

}  // namespace

void* allocate_pinned(size_t bytes) {
    if (bytes > INT64_MAX / 2) return nullptr;
    auto block = std::make_unique<PinnedBlock>(bytes);
    uint8_t* address = block->data();
    if (!address) return nullptr;
    pinned_begin = std::min(pinned_begin.load(), reinterpret_cast<uintptr_t>(address));
    pinned_end =
        std::max<uintptr_t>(pinned_end, reinterpret_cast<uintptr_t>(address) + round_up(bytes, page_bytes()));
    pinned().by_address[address] = std::move(block);
    return address;
}

bool release_pinned(const void* address) {
    PinnedBlock* block = block_at(address);
    if (!block || block->data() != address) return false;
    check_free("aclrtFreeHost", block->use(0, block->bytes, Effect::write));
    pinned().watched.erase(block);
    pinned().by_address.erase(block->data());
    return true;
}

std::optional<MemoryUse> pinned_use(const void* address, size_t bytes, Effect effect) {
    const PinnedBlock* block = bytes ? block_at(address) : nullptr;
    if (!block) return std::nullopt;
    const int64_t offset = static_cast<const uint8_t*>(address) - block->data();
    const size_t room = round_up(block->bytes, page_bytes()) - offset;
    return block->use(offset, std::min(bytes, room), effect);
}

void open_pinned(const MemoryUse& use) {
    PinnedBlock* block = block_at(use.base);
    if (pinned().watched.contains(block)) block->set_access(block->pages_of(use.rows), kAnyAccess);
}

void close_pinned(const MemoryUse& use, bool by_task) {
    PinnedBlock* block = block_at(use.base);
    if (by_task) {
        block->watch(use.rows, use.effect);
        pinned().watched.insert(block);
    }
    if (pinned().watched.contains(block)) block->protect(use.rows);
}

void before_system_call(const void* address, size_t bytes, Effect effect) {
    if (!may_be_pinned(address) || running_core) return;
    const auto held = hold_device();
    const auto use = pinned_use(address, bytes, effect);
    if (use && pinned().watched.contains(block_at(address))) check_and_allow(*use, calling_frames());
}

}  // namespace tilewright
