// Under `exec` the process is the user's own, so the parent is told when a launch's time limit applies.
#include "link/channel.h"
#include "link/settings.h"
#include "machine/events.h"
#include "machine/signals.h"

namespace tilewright {
namespace {

void announce_launch(const LaunchBegins&) {
    if (!is_under_exec()) return;
    take_over_signals();
    send(event("launch-begins"));
}

void announce_end(const LaunchEnds&) {
    if (is_under_exec()) send(event("launch-ends"));
}

Subscription launch_announcement{announce_launch};
Subscription end_announcement{announce_end};

}  // namespace
}  // namespace tilewright

// For toolkit/tasks/, whose process chooses its own samples.
extern "C" void tilewright_change_setting(const char* assignment) { tilewright::change_setting(assignment); }
