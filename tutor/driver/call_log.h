// The runtime calls that an answer has made. Only the simulator's driver records any.
#pragma once

#include <vector>

#include "protocol.h"

inline std::vector<Call> call_log;
