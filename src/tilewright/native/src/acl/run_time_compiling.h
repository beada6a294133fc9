// What aclrtcGetBinData gives: this mark, the path of a library in the cache, and a zero byte.
#pragma once

#include <string_view>

namespace tilewright {

inline constexpr std::string_view kCompiledMark = "tilewright-rtc:";

}  // namespace tilewright
