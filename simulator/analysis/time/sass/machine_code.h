// A kernel as ptxas compiles it, tied to the PTX that the simulator runs.
//
// ptxas unrolls, merges, predicates and reorders, so the two do not run in step. But it says which
// PTX line each instruction came from. One statement of each PTX basic block serves as its
// landmark, and the order in which a warp passes landmarks gives its route through the SASS.
#pragma once

#include <span>

#include "analysis/time/sass/instruction.h"
#include "ptx/syntax.h"

namespace cudasim::timing {

// A line of PTX. The first of them stands for code that comes from none.
struct PtxOrigin {
  const ptx::Statement* statement = nullptr;
  u32 ptx_block = 0;
  u32 call_block = 0;         // that calls a routine for its rare cases, if it has one
  Op event_op = Op::Uniform;  // the instruction that takes its events, if there is one
  u8 bytes = 0;               // of that instruction, which may do the work of several statements
  bool is_landmark = false;
  bool is_aggregated = false;  // an atomic that one lane does for the whole warp
  bool bypasses_l1 = false, is_float = false;
  bool is_increment = false, is_retried = false, is_matrix_load = false;  // as in SassInstruction
  bool takes_lock = false;  // it is retried until it finds a fixed value
};

struct Landmark {
  u32 origin = 0;
  u32 certain = 0, predicated = 0;  // how many copies of it a block has
};

struct SassBlock {
  u32 first = 0, end = 0;
  std::vector<u32> successors;
  std::vector<Landmark> landmarks;
  std::vector<u32> event_takers;  // its instructions for which takes_event holds
};

class MachineCode {
 public:
  MachineCode(const std::vector<CubinInstruction>& code, unsigned architecture,
              std::string_view ptx_text, std::span<const ptx::Function* const> functions);

  u32 origin_of(const ptx::Statement& statement) const;
  u32 block_at(u32 instruction) const;

  std::vector<SassInstruction> instructions;
  std::vector<SassBlock> blocks;
  std::vector<PtxOrigin> origins;
  std::vector<u32> landmark_of_ptx_block;  // an origin; 0 if nothing of the block is left

 private:
  u32 line_of(const ptx::Statement& statement) const;
  u32 fetch_near(u32 origin) const;
  void add_origins(const ptx::Function& function);
  void find_blocks();
  void choose_landmarks();
  void add_returns();

  std::string_view text_;
  std::vector<u32> line_starts_, origin_by_line_;
  std::vector<unsigned> ptx_loop_depths_;
};

}  // namespace cudasim::timing
