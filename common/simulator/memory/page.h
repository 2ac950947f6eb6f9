// What a launch keeps about 4 KB of an allocation that it writes.
#pragma once

#include <atomic>

#include "base/lanes.h"

namespace cudasim {

struct Cell;

constexpr u64 kPageBytes = 4096;

enum class Touch : u8 { Write, Read, Atomic };
constexpr unsigned kTouchCount = 3;

// The pointers are null until needed, and lead into the arena of the worker that set them.
struct Page {
  std::atomic_flag busy;
  bool listed = false;
  std::byte* backup = nullptr;  // to undo the launch
  u64* written_backup = nullptr;
  std::array<s32*, kTouchCount> tags = {};  // for the screen
  Cell* cells = nullptr;                    // for the exact checks
};

}  // namespace cudasim
