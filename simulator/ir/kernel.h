// A kernel and all that it can call, decoded for one device.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/geometry.h"
#include "base/line_trace.h"
#include "ir/instruction.h"
#include "ir/invariants.h"

namespace cudasim {

class Program;

struct Extent {
  u32 offset = 0;
  u32 bytes = 0;
};

struct Function {
  const ptx::Module* module = nullptr;
  const ptx::Function* source = nullptr;
  std::vector<Instruction> code;
  u32 register_bytes = 0;
  std::vector<Operand> read_before_written;  // undefined on entry
  u32 stack_bytes = 0;
  u32 unwritten_bytes = 0;                  // of local arrays, which come first in the stack frame
  std::vector<Extent> parameters, results;  // within the stack frame
};

struct SharedArray {
  std::string name;
  u32 offset = 0;  // in the block's shared memory
  u32 bytes = 0;   // for the dynamic array, set by the launch
  bool starts_zeroed = false;
};

// How closely an array is checked for races. Each starts at the quickest level that has served it.
enum class CheckLevel : u8 {
  Writes,     // by the prefilter, while its reads cannot meet a write
  Prefilter,  // which can only prove that there is nothing to report
  Clocks,     // the same for shared memory, with a vector clock for each warp
  Exact,      // by a vector clock for each thread, in analysis/races
};

struct Kernel {
  std::string name;                          // as in the source, such as "transpose<1>"
  std::vector<std::string> parameter_types;  // empty for an extern "C" kernel
  SourceLine declared_at;
  Program* program = nullptr;
  int device = 0;
  unsigned architecture = 0;  // that the PTX was compiled for: 90 for compute_90a
  std::vector<Extent> parameters;
  u32 parameter_bytes = 0;
  u32 static_shared_bytes = 0;
  std::optional<Dim3> max_threads, required_threads, required_cluster;

  std::deque<Function> functions;  // the kernel itself first
  std::unordered_map<u64, const Function*> functions_by_address;
  std::vector<LineTrace> lines;
  std::vector<const Instruction*> instructions;  // by Instruction::number
  u32 site_count = 0;
  u16 traits = 0;  // of all its instructions together
  bool takes_parameter_address = false;
  bool has_small_floats = false;
  bool has_narrow_atomics = false;  // in global memory, for less than the device
  bool syncs_grid = false;          // it looks for the workspace of a cooperative launch
  unsigned narrowest_shared_store = 4, narrowest_global_store = 16;  // in bytes
  Invariants invariants;
  std::vector<SharedArray> shared_arrays;  // the dynamic array first

  std::vector<std::string> dynamic_shared_names;  // it may go by several

  // Learnt from earlier launches. These change the speed of a launch and never its outcome.
  std::vector<CheckLevel> shared_levels;
  CheckLevel least_global_level = CheckLevel::Writes, heap_level = CheckLevel::Prefilter;
  unsigned shared_tag_bytes = 4;     // until narrower stores by different threads meet in a word
  bool clocks_follow_lanes = false;  // a warp may write what it has used since it last synchronised
  bool follows_order = false;    // some array needs the exact check, or the order between blocks
  bool follows_signals = false;  // the exact check also notes what is ordered but for a fence
  // By instruction, once an array has raised a doubt: whether its line accepts any race.
  std::vector<bool> accepts_races;
  bool follows_nans = false;
  bool was_called_long = false;
  std::shared_ptr<void> earlier_launches;  // see analysis/repeats.h
};

}  // namespace cudasim
