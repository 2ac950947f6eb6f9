// Builds messages from pieces.
#pragma once

#include <sstream>
#include <string>

#include "base/lanes.h"

namespace cudasim {

template <class... Pieces>
std::string text(const Pieces&... pieces) {
  std::ostringstream out;
  (out << ... << pieces);
  return out.str();
}

inline std::string hex(u64 value) { return text("0x", std::hex, value); }

inline std::string counted(u64 count, const char* noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace cudasim
