// The platform object that tiling functions share.
#pragma once

#include "host/command.h"
#include "platform/platform_infos_def.h"

namespace tilewright {

fe::PlatFormInfos& platform_info();

// Forgets what an earlier tiling function asked and reserved.
void reset_platform();
bool was_asked_for_system_workspace();

// The command `offer-cores CUBE VECTOR`: the counts that tiling functions are told. With 0, the chip's own.
void offer_cores(Command& command, JsonObject& answer);

}  // namespace tilewright
