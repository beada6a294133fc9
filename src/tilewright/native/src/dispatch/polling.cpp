#include "dispatch/polling.h"

#include <map>
#include <mutex>

#include "dispatch/global_access.h"
#include "machine/events.h"
#include "tilewright/probes.h"

namespace tilewright {
namespace {

// The lines of GM that cores of this launch poll. Each counts from the next round, whatever the threads do.
class PolledLines {
public:
    void clear() {
        first_round_.clear();
        earliest_ = INT64_MAX;
    }
    void add(const Allocation& allocation, const Rows& rows, int64_t round) {
        const std::lock_guard lock(mutex_);
        const uintptr_t last = line_of(allocation.data() + rows.end() - 1);
        for (uintptr_t line = line_of(allocation.data() + rows.offset); line <= last; ++line)
            first_round_.try_emplace(line, round);
        earliest_ = std::min(earliest_.load(), round);
    }
    bool has_any(int64_t round) const { return earliest_ < round; }
    bool has(const uint8_t* address, int64_t round) {
        if (!has_any(round)) return false;
        const std::lock_guard lock(mutex_);
        const auto found = first_round_.find(line_of(address));
        return found != first_round_.end() && found->second < round;
    }

private:
    std::mutex mutex_;
    std::map<uintptr_t, int64_t> first_round_;
    std::atomic<int64_t> earliest_ = INT64_MAX;
};

PolledLines polled_lines;

int64_t round_of(const Core& core) { return core.launch->mailboxes.round(); }

void forget_polled_lines(const LaunchBegins&) { polled_lines.clear(); }

void begin_log_round(const CoreResumes& event) {
    event.core.global.begin_round(round_of(event.core), polled_lines.has_any(round_of(event.core)));
}

// In a sample, a core may poll for one that has been cut short or left out.
void cut_endless_poll(Core& core, SiteId site) {
    if (!core.max_work || !core.launch->sampled()) return;
    if (core.activity_so_far().work() - core.work_at_advance <= core.max_work) return;
    core.fault("sample.needs-all", site);
    core.cut_short();
}

// Loops that wait, and do other work meanwhile. Only the reads that can end them are polls.
struct WorkingWaits {
    int depth = 0;
};

Subscription polled_lines_reset{forget_polled_lines};
Subscription log_rounds{begin_log_round};

}  // namespace

void note_possible_poll(Core& core, const Allocation& allocation, const Rows& rows, SiteId site,
                        int64_t repeats) {
    constexpr int64_t kMaxBytesPolled = 4096;
    if (rows.end() - rows.offset > kMaxBytesPolled) return;
    if (core.launch->core_count() == 1 || (site & kInsideLibrary)) return;
    if (core.global.note_poll(site)) {
        polled_lines.add(allocation, rows, round_of(core));
        cut_endless_poll(core, site);
    }
    // It takes two looks to tell a poll. Between other work, the log may never show that a read repeats.
    const bool is_due = repeats ? repeats % (2 * kRepeatsPerLook) == 0 : core.state<WorkingWaits>().depth > 0;
    if (!is_due) return;
    core.global.note_read_in_next_round(site);
    yield_fiber(Core::Status::ready);
}

void hold_back_flag(Core& core, const Allocation& allocation, int64_t offset, bool is_first_few,
                    SiteId site) {
    if (core.launch->core_count() == 1 || !core.launch->resident() || (site & kInsideLibrary)) return;
    const auto is_polled = [&] { return polled_lines.has(allocation.data() + offset, round_of(core)); };
    if (is_first_few || is_polled()) yield_fiber(Core::Status::ready);
    // A whole round lies between two stores to a flag, so the rounds tell which of them ended a wait.
    if (is_polled()) yield_fiber(Core::Status::ready);
}

void note_waiting_loop(int step) {
    if (running_core) running_core->global.waiting_loops += step;
}

void note_working_wait(int step) {
    if (running_core) running_core->state<WorkingWaits>().depth += step;
}

void note_read_of_flag(int step) {
    if (running_core && running_core->state<WorkingWaits>().depth) note_waiting_loop(step);
}

}  // namespace tilewright
