// Signals between cores, for the libraries that span them.
#pragma once

#include "machine/launch_state.h"

namespace tilewright {

// Of the mailboxes. Those below kSyncAll are the user's flags: first those of modes 0 to 2, then those of
// mode 4.
inline constexpr uint32_t kFlagCount = 16;
enum Channel : uint32_t { kSyncAll = 3 * kFlagCount, kNextCore, kLibrary, kRequest, kReply, kFirstBlockPost };

// Each Matmul object takes two of the user's flags.
void reserve_flags_for_matmuls(Core& core, SiteId site, int64_t objects);
// So does the hardware form of SyncAll, four of them.
void reserve_flags_for_sync_all(Core& core, SiteId site);

// Among the cores of the launch from `first` to `last`, those of a kind; or of both, given none.
std::vector<int64_t> cores_of(const LaunchState& launch, std::optional<CoreKind> kind, int64_t first,
                              int64_t last);

// Stops the core unless the chip runs all blocks at once, so that they can wait for each other.
void require_resident(Core& core, SiteId site);
// Signals when all work issued so far to `pipe` has finished. Returns the backlog of such signals.
int64_t send(Core& core, Pipe pipe, SiteId site, const Mailboxes::Route& route);
// Holds `pipe` until a signal for `receiver` has come. On the scalar pipe, that holds the whole core.
void receive(Core& core, SiteId site, uint32_t channel, int64_t receiver, Pipe pipe = Pipe::S);

// Makes a signal that fires when all work issued so far to `pipe` has finished.
Signal make_signal(Core& sender, Pipe pipe, SiteId site);
// Holds back all that `receiver` issues from now on until then. Any core of the block may take it, at once.
void take_signal(Core& receiver, const Signal& signal, SiteId site);

}  // namespace tilewright
