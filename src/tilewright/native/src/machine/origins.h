// Why a value is undefined, and the call that made it so.
#pragma once

#include <cstdint>

#include "common/sites.h"

namespace tilewright {

// 0 for a defined value; else an index of (Cause, site).
using Origin = uint16_t;
// Set on the origin of a value that has been through arithmetic. All indices are below it.
inline constexpr Origin kComputed = 0x4000;

enum class Cause : uint8_t {
    never_written,   // local memory that nothing in this block wrote
    stale,           // left in a queue's buffer by its previous tensor
    padding,         // lanes that a copy added to fill a block
    scratch,         // what an instruction leaves in its work area, or beside its result
    gm_unwritten,    // read from GM that nothing had written
    gm_outside,      // read from beyond the end of an allocation
    skipped,         // the result of arithmetic that a timing-only run left out
    repeated,        // padding that holds the first element of its row, which few kernels mean to use
    unset_register,  // a vector register that nothing had set
    raced,           // the later lanes of a register's load, which a store may still have been writing
};

struct Provenance {
    Cause cause;
    SiteId site;
    bool computed;  // it has been through arithmetic, and not merely copied
};

Origin origin_of(Cause cause, SiteId site);
Provenance provenance_of(Origin origin);
// The one that a result computed from both carries: repeated values yield to all, and stale ones to the rest.
Origin worse(Origin first, Origin second);

}  // namespace tilewright
