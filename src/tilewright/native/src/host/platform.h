// The platform object that tiling functions share.
#pragma once

#include "platform/platform_infos_def.h"

namespace tilewright {

fe::PlatFormInfos& platform_info();

// Forgets what an earlier tiling function asked and reserved.
void reset_platform();
bool was_asked_for_system_workspace();

}  // namespace tilewright
