// Signals between cores, for the libraries that span them.
#pragma once

#include "machine/launch_state.h"

namespace tilewright {

// Makes a signal that fires when all work issued so far to `pipe` has finished.
Signal make_signal(Core& sender, Pipe pipe, SiteId site);
// Holds back all that `receiver` issues from now on until then. Any core of the block may take it, at once.
void take_signal(Core& receiver, const Signal& signal, SiteId site);

// At the end of a launch: no cross-core flag is left set.
void check_signals_taken(LaunchState& launch);

}  // namespace tilewright
