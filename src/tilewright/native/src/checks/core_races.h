// Races between cores, and scalar stores that share a cache line, from the logs of a finished launch.
#pragma once

namespace tilewright {

class LaunchState;

void check_core_races(LaunchState& launch);

}  // namespace tilewright
