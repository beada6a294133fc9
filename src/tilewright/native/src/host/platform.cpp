// The chip's figures, for host code.
#include "host/platform.h"

#include "link/settings.h"
#include "tilewright/operand.h"
#include "tilewright/system.h"
#include "tiling/platform/platform_ascendc.h"

namespace tilewright {
namespace {

fe::PlatFormInfos shared_info;
platform_ascendc::PlatformAscendC shared_platform(&shared_info);
bool asked_for_system_workspace = false;

struct Figure {
    const char* section;
    const char* key;
    int64_t Settings::* value;
};

constexpr Figure kFigures[] = {
    {"SoCInfo", "ai_core_cnt", &Settings::ai_cores},
    {"SoCInfo", "cube_core_cnt", &Settings::cube_cores},
    {"SoCInfo", "vector_core_cnt", &Settings::vector_cores},
    {"SoCInfo", "l2_size", &Settings::l2_bytes},
    {"SoCInfo", "memory_size", &Settings::hbm_bytes},
    {"AICoreSpec", "cube_freq", &Settings::clock_mhz},
    {"AICoreSpec", "ub_size", &Settings::ub_bytes},
    {"AICoreSpec", "l1_size", &Settings::l1_bytes},
    {"AICoreSpec", "l0_a_size", &Settings::l0a_bytes},
    {"AICoreSpec", "l0_b_size", &Settings::l0b_bytes},
    {"AICoreSpec", "l0_c_size", &Settings::l0c_bytes},
    {"AICoreSpec", "bt_size", &Settings::bias_table_bytes},
    {"version", "NpuArch", &Settings::npu_arch},
};

int64_t offered_cube_cores = 0;
int64_t offered_vector_cores = 0;

int64_t offered_figure(int64_t Settings::* figure) {
    const bool is_cube = figure == &Settings::ai_cores || figure == &Settings::cube_cores;
    const int64_t offered = figure == &Settings::vector_cores ? offered_vector_cores
                            : is_cube                         ? offered_cube_cores
                                                              : 0;
    return offered ? offered : settings().*figure;
}

}  // namespace

void offer_cores(Command& command, JsonObject&) {
    offered_cube_cores = command.integer();
    offered_vector_cores = command.integer();
}

fe::PlatFormInfos& platform_info() { return shared_info; }
bool was_asked_for_system_workspace() { return asked_for_system_workspace; }

void reset_platform() {
    shared_platform = platform_ascendc::PlatformAscendC(&shared_info);
    asked_for_system_workspace = false;
}

}  // namespace tilewright

using tilewright::settings, tilewright::Settings, tilewright::offered_figure;

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return offered_figure(&Settings::cube_cores); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return offered_figure(&Settings::vector_cores); }
uint32_t PlatformAscendC::GetVecRegLen() const { return settings().vector_register_bytes; }
NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(settings().npu_arch); }

SocVersion PlatformAscendC::GetSocVersion() const {
#define TILEWRIGHT_ROW(name) \
    if (settings().soc_version == #name) return SocVersion::name;
    TILEWRIGHT_SOC_VERSIONS(TILEWRIGHT_ROW)
#undef TILEWRIGHT_ROW
    return SocVersion::RESERVED_VERSION;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    switch (memory) {
        case CoreMemType::L0_A: bytes = settings().l0a_bytes; return;
        case CoreMemType::L0_B: bytes = settings().l0b_bytes; return;
        case CoreMemType::L0_C: bytes = settings().l0c_bytes; return;
        case CoreMemType::L1: bytes = settings().l1_bytes; return;
        case CoreMemType::L2: bytes = settings().l2_bytes; return;
        case CoreMemType::UB: bytes = settings().ub_bytes - reserved_ub_bytes_; return;
        case CoreMemType::HBM: bytes = settings().hbm_bytes; return;
        case CoreMemType::BT: bytes = settings().bias_table_bytes; return;
        default:
            tilewright::unsupported({"GetCoreMemSize", tilewright::Site::nowhere()},
                                    "the size of CoreMemType::FB");
    }
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
    tilewright::asked_for_system_workspace = true;
    return tilewright::kSystemWorkspaceBytes;
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) { return &tilewright::shared_platform; }

}  // namespace platform_ascendc

namespace fe {

uint32_t PlatFormInfos::GetCoreNum() const { return offered_figure(&Settings::ai_cores); }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& core_type) const {
    return core_type == "VectorCore" ? offered_figure(&Settings::vector_cores)
                                     : offered_figure(&Settings::ai_cores);
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const {
    platform_ascendc::PlatformAscendC(this).GetCoreMemSize(static_cast<platform_ascendc::CoreMemType>(memory),
                                                           bytes);
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key,
                                   std::string& value) const {
    if (section == "version" && (key == "SoC_version" || key == "Short_SoC_version")) {
        value = key == "SoC_version" ? settings().chip : "Ascend" + settings().family;
        return true;
    }
    for (const tilewright::Figure& figure : tilewright::kFigures) {
        if (section != figure.section || key != figure.key) continue;
        value = std::to_string(offered_figure(figure.value));
        return true;
    }
    return false;
}

}  // namespace fe
