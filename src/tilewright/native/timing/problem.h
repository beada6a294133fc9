// What timing/engine.py hands to the event loop, and gets back. All prices are worked out in Python.
#pragma once

#include <cstdint>

namespace tilewright::timing {

enum class Action : uint8_t { work, transfer, set, wait, barrier, barrier_all, signal, await };
enum class Effect : uint8_t { read, write, atomic };

inline constexpr int kScalarPipe = 0;
inline constexpr int kPipeCount = 7;
inline constexpr int32_t kNoRecord = -1;

struct Instruction {
    float issue_ns;    // of the scalar pipe, to hand it to its own
    float hold_ns;     // until its pipe can start the next; for a wait, how long before its cause it may end
    float latency_ns;  // from then until its result is there
    int32_t link;      // the record that a wait waits for, the number of a signal, or that of a transfer
    uint8_t pipe;
    Action action;
};

// The GM side of a copy: outer_count x inner_count bursts, in an address space that holds all allocations.
struct Transfer {
    int64_t address;
    int64_t inner_stride;
    int64_t outer_stride;
    uint32_t bytes;
    uint32_t inner_count;
    uint32_t outer_count;
    float l2_ns;             // if it had L2 to itself
    float hbm_weight;        // what a byte of HBM counts for
    float miss_ns_per_byte;  // what a miss adds to the core's own time
    float uncached_bytes;    // above 0 if it passes L2 by
    Effect effect;
};

struct Machine {
    int64_t block_count;
    int64_t cores_per_block;
    int64_t resident_blocks;
    int64_t queue_depth;
    int64_t signal_count;
    int64_t line_bytes;
    int64_t memory_lines;
    int64_t l2_lines;
    int64_t starts_warm;
    double start_interval_ns;  // between the first blocks of neighbouring places
    double block_start_ns;
    double hbm_ns_per_byte;
    double turnaround_cost;  // as in hbm_ns() of chips/costs.py, for the copies in flight
};

struct Problem {
    const int64_t* first_record;  // of each core, and then the number of records
    const Instruction* instructions;
    const Transfer* transfers;

    // By record. `end_ns` starts negative, which means not known yet.
    double* issue_ns;
    double* start_ns;
    double* end_ns;
    float* busy_ns;
    int32_t* waited_for;
    // By transfer.
    float* fetched_bytes;
    float* written_back_bytes;
    // By core.
    double* core_start_ns;
    double* core_end_ns;
    int64_t* core_place;
};

}  // namespace tilewright::timing
