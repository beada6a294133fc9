#include "link/settings.h"

#include <cstdlib>
#include <utility>

#include "link/faults.h"
#include "link/words.h"

namespace tilewright {
namespace {

constexpr std::pair<std::string_view, int64_t Settings::*> kNumbers[] = {
    {"npu_arch", &Settings::npu_arch},
    {"clock_mhz", &Settings::clock_mhz},
    {"ai_cores", &Settings::ai_cores},
    {"cube_cores", &Settings::cube_cores},
    {"vector_cores", &Settings::vector_cores},
    {"ub_bytes", &Settings::ub_bytes},
    {"l1_bytes", &Settings::l1_bytes},
    {"l0a_bytes", &Settings::l0a_bytes},
    {"l0b_bytes", &Settings::l0b_bytes},
    {"l0c_bytes", &Settings::l0c_bytes},
    {"bias_table_bytes", &Settings::bias_table_bytes},
    {"l2_bytes", &Settings::l2_bytes},
    {"hbm_bytes", &Settings::hbm_bytes},
    {"fixpipe_buffer_bytes", &Settings::fixpipe_buffer_bytes},
    {"reserved_ub_bytes", &Settings::reserved_ub_bytes},
    {"compare_obeys_mask", &Settings::compare_obeys_mask},
    {"cast_scales_int32", &Settings::cast_scales_int32},
    {"init_resets_ctrl", &Settings::init_resets_ctrl},
    {"host_shares_memory", &Settings::host_shares_memory},
    {"vector_runs_in_order", &Settings::vector_runs_in_order},
    {"flags_hold_one_pipe", &Settings::flags_hold_one_pipe},
    {"flags_pair_cores", &Settings::flags_pair_cores},
    {"vector_register_bytes", &Settings::vector_register_bytes},
    {"spill_bytes", &Settings::spill_bytes},
    {"l0c_copies_may_not_fit", &Settings::l0c_copies_may_not_fit},
    {"flags_may_stay_set", &Settings::flags_may_stay_set},
    {"hf32_fraction_bits", &Settings::hf32_fraction_bits},
    {"left_factor_in_nz", &Settings::left_factor_in_nz},
    {"auto_sync", &Settings::auto_sync},
    {"timing_only", &Settings::timing_only},
    {"profiled", &Settings::profiled},
    {"data_cache_bytes", &Settings::data_cache_bytes},
    {"marks", &Settings::marks},
    {"no_data", &Settings::no_data},
    {"max_instructions", &Settings::max_instructions},
    {"max_work", &Settings::max_work},
    {"constant_inputs", &Settings::constant_inputs},
    {"follow_non_finite", &Settings::follow_non_finite},
    {"debugging", &Settings::debugging},
    {"threads", &Settings::threads},
    {"max_memory_bytes", &Settings::max_memory_bytes},
    {"max_print_bytes", &Settings::max_print_bytes},
    {"max_trace_records", &Settings::max_trace_records},
};
constexpr std::pair<std::string_view, std::string Settings::*> kTexts[] = {
    {"chip", &Settings::chip},
    {"family", &Settings::family},
    {"architecture", &Settings::architecture},
    {"architecture_title", &Settings::architecture_title},
    {"soc_version", &Settings::soc_version},
    {"trace_directory", &Settings::trace_directory}};

void assign(Settings& to, std::string_view assignment) {
    const size_t equals = assignment.find('=');
    const std::string_view name = assignment.substr(0, equals);
    const std::string value(assignment.substr(equals + 1));
    for (const auto& [known, field] : kNumbers) {
        if (name == known) to.*field = std::atoll(value.c_str());
    }
    for (const auto& [known, field] : kTexts) {
        if (name == known) to.*field = value;
    }
    if (name != "blocks") return;
    to.blocks.clear();
    for (const char* next = value.c_str(); *next; next += *next != '\0') {
        to.blocks.push_back(std::strtoll(next, const_cast<char**>(&next), 10));
    }
}

Settings& the_settings() {
    static Settings& loaded = *[] {
        const char* text = std::getenv("TILEWRIGHT_SETTINGS");
        if (!text)
            end_process("unsupported", JsonObject().with("what", "running without TILEWRIGHT_SETTINGS"));
        auto* fresh = new Settings;
        for (const std::string& word : split_words(text)) assign(*fresh, word);
        return fresh;
    }();
    return loaded;
}

}  // namespace

const Settings& settings() { return the_settings(); }

void change_setting(std::string_view assignment) { assign(the_settings(), assignment); }

}  // namespace tilewright
