// As much of a machine instruction (SASS) as decides its timing. The encoding is the same from
// Turing to Blackwell: 128 bits, which also hold the schedule that ptxas worked out.
#pragma once

#include "analysis/time/sass/cubin.h"

namespace cudasim::timing {

enum class Op : u8 {
  Uniform,  // once for the whole warp, or nothing at all
  Logic,    // also integer addition, comparison and selection
  Float,
  Multiply,
  WideMultiply,
  Half,
  Double,
  Special,  // sine, reciprocal and the like; conversions; counting bits
  WideConversion,
  Tensor,
  DoubleTensor,
  WarpgroupTensor,
  WarpgroupWait,
  Vote,
  SpecialRegister,
  Shuffle,
  Reduce,
  Match,
  CommitCopies,
  WaitForOlder,
  Fence,
  Branch,
  IndirectBranch,
  Call,
  Return,
  Exit,
  // From here on, the cost depends on an event of the trace.
  Constant,
  Load,
  Texture,
  Store,
  Atomic,
  AsyncCopy,
  BulkCopy,
  Barrier,
  Mbarrier,
  Sleep,
  Clock,
};

constexpr bool takes_event(Op op) { return op >= Op::Constant; }

// An instruction of unknown latency names a scoreboard, and those that need it wait for that.
constexpr u8 kScoreboards = 6, kWarpgroupScoreboard = 6, kNoScoreboard = 7;

constexpr unsigned kRegisterBanks = 2;  // the even registers and the odd

struct SassInstruction {
  Op op = Op::Uniform;
  u8 stall = 1;      // cycles before this warp's next instruction
  u8 waits_for = 0;  // a bit for each scoreboard
  u8 result_scoreboard = kNoScoreboard;
  u8 sources_scoreboard = kNoScoreboard;  // released once its registers have been read
  u8 awaited = 0,
     may_remain = 0;  // of a wait: the scoreboard, and how many of its latest it ignores
  u8 bytes = 4;       // of a load or store, for each lane
  // The registers that it reads from each bank, and likewise if its warp was the last to issue and
  // has kept some from the instruction before.
  std::array<u8, kRegisterBanks> reads{}, reads_unless_kept{};
  u8 shared_wavefronts = 0;  // of a warpgroup's product, for each warp
  bool predicated = false;
  bool is_local = false;        // a load or store of the stack
  bool is_matrix_load = false;  // from shared memory
  bool is_swap = false;         // a compare-and-swap
  bool is_increment = false;    // a shared atomic that counts the lanes at each address
  bool is_retried = false;      // a swap in a loop that goes on until it wins
  bool has_events = false;      // the trace has one for each run. A spill has none, for one
  u32 stack_offset = 0;         // of a spill
  u16 opcode = 0;
  u32 flops = 0;   // of a tensor instruction, as if on 16-bit floats
  u32 target = 0;  // of a branch or call, as an index
  u32 origin = 0;  // indexes MachineCode::origins
};

std::vector<SassInstruction> decode_sass(const std::vector<CubinInstruction>& code,
                                         unsigned architecture);

}  // namespace cudasim::timing
