// What the tutor and the driver write to each other. The driver gets inputs on its standard input,
// and returns outputs on kReplyFile. It never sees an expected value or the seed.
#pragma once

#include <cstdint>

#include "../../common/simulator_totals.h"

constexpr int kReplyFile = 3;

enum class Place : std::uint64_t { kNumber, kDevice, kPinnedHost };

// A request is a count of arguments, then each of these, followed by the bytes of its array.
struct ArgumentHeader {
  Place place;
  std::uint64_t value;  // the number itself, or the array's size in bytes
  std::uint64_t is_output;
};

// One call that the answer made to the CUDA runtime.
struct Call {
  enum Kind : std::uint64_t { kLaunch, kCopyIn, kCopyOut, kWait, kAllocate, kFree };
  Kind kind;
  std::uint64_t stream = 0;  // 0 is the default stream, and for a wait every stream
  std::uint64_t bytes = 0;   // copied, or a launch's dynamic shared memory
  std::uint64_t blocks = 0, threads_per_block = 0;
};

// A reply is this, then the calls, then the bytes of each output.
struct ReplyHeader {
  SimulatorTotals counts;
  std::uint64_t calls;
  std::uint64_t stdout_end, stderr_end;  // how much had been printed when the trial ended
  char error[400];                       // empty if CUDA reported none
};
