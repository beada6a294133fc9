// The loads, stores and atomic updates of a block's threads. They publish the events that all accesses do.
#pragma once

#include <memory>
#include <vector>

#include "dispatch/raw_access.h"
#include "simt/access_table.h"
#include "simt/threads.h"
#include "simt/traffic.h"

namespace tilewright::simt {

// What a core's threads keep from one function to the next.
struct Lasting {
    ScalarCache cache;
    bool follows_other_blocks = false;
};

class ThreadMemory {
public:
    explicit ThreadMemory(Threads& threads) : threads_(threads) {}

    // `stamp` is that of the one instruction on V that stands for all the threads.
    void begin(Stamp stamp);
    void publish_gm();
    // Another thread is about to run.
    void end_slice() {
        if (suspect_.address || core().raw.store.allocation) settle();
        repeats_ = 0;
    }

    template <Way way>
    void raw(uint8_t* address, uint32_t bytes, uint32_t alignment, const void* code);
    // For an address that a call of the API is given. False if it is in no memory of the device.
    template <Way way>
    bool given(uint8_t* address, uint32_t bytes, SiteId site);
    void note_fence(bool beyond_block);
    void invalidate(const uint8_t* address, bool whole);

    std::optional<Traffic> traffic;  // only while a trace is kept

private:
    // A race that what happens next may show to be harmless.
    struct Suspect {
        const uint8_t* address = nullptr;
        Allocation* allocation = nullptr;
        Mark earlier;
        Way way = Way::read;
        SiteId site = 0;
        int thread = 0;
        bool in_lockstep = false;
        std::vector<uint8_t> before;
    };

    Core& core() const { return *threads_.core; }
    template <Way way>
    void touch(RawPointers::Place& place, uint8_t* address, uint32_t bytes, uint32_t alignment, SiteId site);
    template <Way way>
    void touch_ub(RawPointers::Place& place, uint8_t* address, uint32_t bytes, uint32_t alignment,
                  SiteId site);
    template <Way way>
    void touch_gm(Allocation& allocation, uint8_t* address, uint32_t bytes, uint32_t alignment, SiteId site);
    template <Way way>
    void mark(AccessTable& table, Allocation* allocation, uint8_t* address, int64_t begin, uint32_t bytes,
              SiteId site);
    void check_address(const Ref& tensor, uint8_t* address, uint32_t bytes, uint32_t alignment, Effect effect,
                       SiteId site);
    AccessTable& table_of(const Allocation& allocation);
    AccessTable& find_table(const Allocation& allocation);
    void acquire(bool in_gm);
    void settle();
    void report_race();

    Threads& threads_;
    Stamp number_ = 0;
    AccessTable ub_;
    std::vector<std::unique_ptr<AccessTable>> tables_;
    std::array<AccessTable*, 16> recent_tables_ = {};  // by allocation
    Suspect suspect_;
    Lasting* lasting_ = nullptr;
    const uint8_t* last_read_ = nullptr;
    int repeats_ = 0;
    bool has_stored_to_ub_ = false;
};

}  // namespace tilewright::simt
