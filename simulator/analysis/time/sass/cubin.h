// Reads the file that ptxas writes.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/lanes.h"

namespace cudasim::timing {

constexpr unsigned kInstructionBytes = 16;

struct CubinInstruction {
  std::array<u64, 2> bits;
  u32 ptx_line;  // from 1; 0 if ptxas does not say
};

// One kernel's machine code, from a cubin made with -lineinfo. Empty if it is not there.
std::vector<CubinInstruction> kernel_in_cubin(std::string_view cubin, std::string_view kernel);

}  // namespace cudasim::timing
