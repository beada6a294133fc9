// The vector function that a core is in. To other pipes it is one instruction.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "machine/core.h"
#include "tilewright/vector_registers.h"

namespace tilewright::reg {

// The loads and stores of a function are unordered, unless a barrier or a register links them.
// A function never lets another core run, so each thread has one of these.
class AccessOrder {
public:
    struct Access {
        int64_t number = 0;  // they only rise, so nothing is ever cleared
        const Register* through = nullptr;
        SiteId site = 0;
        uint32_t bytes = 0;  // of its block, a bit for each
    };
    struct Block {
        Access load, store;
    };

    static AccessOrder& of_thread();

    void pass(Barrier barrier) {
        if (barrier.store_load) stores_before_loads = latest;
        if (barrier.load_store) loads_before_stores = latest;
        if (barrier.store_store) stores_before_stores = latest;
        if (barrier.store_scalar_load) stores_before_scalar_loads = latest;
    }

    std::vector<Block> blocks;  // of UB
    int64_t latest = 0;
    // The numbers up to which accesses have finished.
    int64_t stores_before_loads = 0, loads_before_stores = 0, stores_before_stores = 0;
    int64_t stores_before_scalar_loads = 0;
};

class FunctionState {
public:
    void enter(Core& core, SiteId site);
    void leave(Core& core);
    // An instruction outside any scope, where a macro hides the keyword, is a function of its own.
    bool is_open() const { return depth_ > 0; }

    Stamp stamp_at(SiteId site) const { return (stamp_ & ~kStampSiteMask) | site; }

    AccessOrder* order = nullptr;
    // An instruction has one turn, or more by the reference's rates.
    uint32_t turns = 0, loads = 0, stores = 0;
    // The offsets in UB between which it has stored.
    int64_t stored_begin = 0, stored_end = 0;
    std::map<const Carry*, SiteId> held_back;  // by unaligned stores
    int64_t squeezed_bytes = 0, last_squeezed_bytes = 0;
    std::vector<std::pair<uint32_t*, uint32_t>> counts;  // that it has lowered, with their first values

private:
    int depth_ = 0;
    bool had_data_ = true;
    Stamp stamp_ = 0;
    int64_t record_ = -1;  // its place in the trace, if it is kept
};

}  // namespace tilewright::reg
