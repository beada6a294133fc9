// The memory through which the scalar units of one AI core talk.
#pragma once

namespace tilewright {

void* ssbuffer();

}  // namespace tilewright
