// What the cores of one launch share, and what they leave behind.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "machine/core.h"
#include "machine/mailboxes.h"
#include "tilewright/launch.h"

namespace tilewright {

class Allocation;

class LaunchState {
public:
    explicit LaunchState(const Launch& launch);

    int64_t block_count() const { return std::ssize(block_indices); }
    int64_t core_count() const { return block_count() * cores_per_block; }
    CoreKind kind_at(int place_in_block) const;
    // Whether the chip runs all blocks at once, so that they can wait for each other.
    bool resident() const { return launch.block_dim <= physical_blocks; }
    bool sampled() const { return block_count() < launch.block_dim || cut_cores; }
    int64_t trace_room(int64_t core) const;
    int64_t log_room() const;

    void note_stopped() { stopped_ = true; }
    bool stopped() const { return stopped_; }
    // Takes over what a core has recorded.
    void collect(Core& core);
    // Sends the faults and the printed text of the cores collected so far.
    void send_findings();
    std::string save_trace();
    // Hands what the cores left in their registers to the next launch on cores of their kind.
    void pass_on_modes() const;

    const Launch launch;
    const SiteId site;
    const int cores_per_block;
    const int64_t physical_blocks;
    const std::vector<int64_t> block_indices;

    bool samples_loops = false;
    std::atomic<bool> stopped_by_sampling = false;  // a core that left turns out did not reach its end
    Mailboxes mailboxes;
    std::atomic<int64_t> printed_bytes = 0;
    std::atomic<int64_t> cut_cores = 0;      // see Core::cut_short()
    std::atomic<bool> joins_blocks = false;  // a block has waited for others, or signalled to them

    // Only to be used while no core runs.
    Faults faults;
    Activity activity;
    std::vector<Allocation*> used;        // once it has ended
    std::vector<GlobalLog> logs;          // by core
    std::vector<int64_t> block_index_of;  // by core

private:
    std::atomic<bool> stopped_ = false;
    std::mutex mutex_;
    std::map<int64_t, std::string> printed_;
    std::vector<CoreTrace> traces_;
    std::vector<LeftModes> left_modes_;  // by core
};

// Which core a block gets is not fixed, so what one core was left with stands for all of its kind.
LeftModes& modes_left_on(CoreKind kind);

// Runs every block to its end, or until it can go no further.
void run_blocks(LaunchState& launch);
// From now on this thread issues its instructions on `core`, which is of the block that it is running.
void act_as(Core& core);
// Lets other cores run. A core that is `waiting` has nothing to do until one of them signals.
void yield_fiber(Core::Status as);
// The core whose fiber this thread is on, or null. For a signal handler.
Core* core_on_this_thread();
// Returns once all lower blocks have ended or are waiting, which puts atomic updates in block order.
void await_turn(const Core& core);

}  // namespace tilewright
