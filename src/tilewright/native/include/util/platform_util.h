// Shorthands for PlatformAscendC, which take a tiling or tiling-parse context.
#pragma once

#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

platform_ascendc::PlatformAscendC PlatformOf(auto* context) {
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
}

uint32_t GetAivCoreNum(auto* context) { return PlatformOf(context).GetCoreNumAiv(); }
uint32_t GetAicCoreNum(auto* context) { return PlatformOf(context).GetCoreNumAic(); }
uint32_t GetWorkspaceSize(auto* context) { return PlatformOf(context).GetLibApiWorkSpaceSize(); }
uint32_t GetUbBlockSize(auto*) { return 32; }
uint32_t GetVRegSize(auto*) { return 256; }

uint32_t GetUbSize(auto* context) {
    uint64_t bytes = 0;
    PlatformOf(context).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

}  // namespace Ops::Base
