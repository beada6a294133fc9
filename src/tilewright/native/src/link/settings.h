// What the parent hands to the runtime: the chip's figures and the run's options.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct Settings {
    std::string chip;
    std::string family;
    int64_t npu_arch = 0;
    int64_t clock_mhz = 0;
    int64_t ai_cores = 0;
    int64_t cube_cores = 0;
    int64_t vector_cores = 0;
    int64_t ub_bytes = 0;
    int64_t l1_bytes = 0;
    int64_t l0a_bytes = 0;
    int64_t l0b_bytes = 0;
    int64_t l0c_bytes = 0;
    int64_t bias_table_bytes = 0;
    int64_t l2_bytes = 0;
    int64_t hbm_bytes = 0;

    // From the architecture's table, which says what each one means.
    std::string architecture;  // its rows: see architecture.h
    std::string architecture_title;
    std::string soc_version;
    int64_t fixpipe_buffer_bytes = 0;
    int64_t data_cache_bytes = 0;
    int64_t reserved_ub_bytes = 0;
    int64_t compare_obeys_mask = 0;
    int64_t cast_scales_int32 = 0;
    int64_t host_shares_memory = 0;
    int64_t vector_runs_in_order = 0;
    int64_t init_resets_ctrl = 0;
    int64_t flags_hold_one_pipe = 0;
    int64_t flags_pair_cores = 0;
    int64_t vector_register_bytes = 0;
    int64_t spill_bytes = 0;
    int64_t l0c_copies_may_not_fit = 0;
    int64_t flags_may_stay_set = 0;
    int64_t hf32_fraction_bits = 0;
    int64_t left_factor_in_nz = 0;

    int64_t auto_sync = 1;
    int64_t timing_only = 0;
    int64_t profiled = 0;          // the trace is to be timed; with timing_only, long launches are sampled
    int64_t marks = 0;             // which bytes of a result are marked for the host: see checks/padding.h
    int64_t no_data = 0;           // with timing_only: GM is never filled, and only addresses are checked
    int64_t max_instructions = 0;  // of one launch with no data
    int64_t max_work = 0;          // of a launch, or 0; a core that passes its block's share is cut short
    int64_t constant_inputs = 0;  // a program's own tensors are read-only while they are an operator's inputs
    int64_t follow_non_finite = 0;  // see checks/non_finite.h
    int64_t debugging = 0;
    int64_t threads = 1;
    int64_t max_memory_bytes = 0;  // of all GM allocations together
    int64_t max_print_bytes = 0;   // of one launch
    int64_t max_trace_records = 0;
    std::string trace_directory;  // where each launch leaves its trace; empty to leave none
    std::vector<int64_t> blocks;  // run only these, counting from the end if negative; empty for all
};

// First read from TILEWRIGHT_SETTINGS, which holds `name=value` words escaped as on the channel.
const Settings& settings();

// Applies one `name=value`, between launches. The chip cannot change once a kernel has run.
void change_setting(std::string_view assignment);

}  // namespace tilewright
