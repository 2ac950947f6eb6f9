// One decoded instruction, ready to run over a warp.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/access.h"
#include "base/address_space.h"
#include "ir/instruction_class.h"
#include "ptx/syntax.h"

namespace cudasim {

struct Instruction;
struct Warp;

// Runs an instruction for the warp's active lanes, and returns the one to run next. exec/ binds
// these; to this layer they are opaque.
using Handler = const Instruction* (*)(Warp&, const Instruction*);

// Where an operand's 32 values lie. Only the first file is ever written by an instruction.
enum class OperandFile : u8 {
  Registers,
  Launch,  // constants, kernel parameters and the grid's shape
  Block,   // such as %ctaid
  Thread,  // such as %tid
};
constexpr unsigned kOperandFiles = 4;

// Values of up to 32 bits take a u32 in each lane, with unspecified bits above the type's width.
// Predicates are 0 or all ones.
struct Operand {
  u32 offset = 0;  // in bytes; until registers are allocated, a register's number
  OperandFile file = OperandFile::Registers;
  bool wide = false;  // a u64 in each lane
  u8 bits = 64;       // that a register holds at most
};

// How undefined bits pass from an instruction's sources to its destinations.
enum class Flow : u8 {
  Compute,  // a lane's results are undefined if any of its sources is
  Copy,     // one source, unchanged
  Select,   // sources are (a, b, predicate), and only the chosen one matters
  Bitwise,  // each bit of the result copies, ands or ors some bits of the first `data_sources`
  Xor,
  Halves,   // as Compute, for each half of a packed pair
  Carry,    // an integer sum, in which a bit affects only those above it
  Product,  // as Compute, but a defined zero decides the result
  Handled,  // the handler sees to it
};

// Facts that decide how a kernel is scheduled and checked. Combine with |.
enum Trait : u16 {
  kPure = 1 << 0,          // writes its destinations and does nothing else
  kNeedsOneCore = 1 << 1,  // its effect depends on the order in which blocks run
  kBranch = 1 << 2,        // to `targets`
  kLeaves = 1 << 3,        // ret, exit, trap
  kReadsGuard = 1 << 4,    // the handler applies the guard itself
  kFromLibrary = 1 << 5,   // its code is from a header of the toolkit or the system
  kOrdersBlocks = 1 << 6,  // a fence, release or acquire that reaches beyond the block
  kBypassesL1 = 1 << 7,
  kStoresUpdate = 1 << 8,    // a volatile store of something computed from a volatile load
  kLoadsCallee = 1 << 9,     // the address of a function that is then called
  kNotRepeatable = 1 << 10,  // its result depends on more than the launch's arguments and memory
  kPicksElement = 1 << 11,   // a load from a local array, which is no part of copying an object
};

// The steps by which nvcc computes &array[index].
enum class AddressStep : u8 { None, Add, ScaleSigned, ScaleUnsigned };

// Where an instruction came from.
struct Provenance {
  const ptx::Statement* statement = nullptr;  // null for one that the simulator adds
  u32 line = 0;                               // indexes Kernel::lines
};

struct Instruction : Provenance {
  Handler run = nullptr;
  // See ir/batches.h.
  bool chains = false;  // the handler may go straight on to the next instruction's
  // The next is alike, and only its last source uses this result. Their other sources are
  // registers.
  bool feeds_next = false;
  // Copies of the first operands, which spare the commonest handlers a trip to the heap.
  Operand result;
  std::array<Operand, 4> inputs;
  std::vector<Operand> destinations, sources;
  s64 offset = 0;  // added to an address
  u32 number = 0;  // its place among all the kernel's instructions
  u32 site = 0;    // its place among the kernel's memory instructions
  struct {
    Space space = Space::Generic;
    u8 bytes = 0;          // for each lane
    u8 element_bytes = 0;  // less, for a vector
    bool counted = true;   // constant memory and the parameters of calls are not traffic
    u8 shared_alias = 0;   // if not zero, 1 + which of Kernel::dynamic_shared_names it goes by
    // If not zero, the address source is a 32-bit index, and the address is base + index * scale.
    u32 scale = 0;
    bool index_is_signed = false;
    Operand base;
    Handler by_index = nullptr;  // what to run then; null if the address cannot be given so
    // See ir/batches.h.
    bool can_batch = false;
    u8 followers = 0;
    s32 from_leader = 0;                              // of a follower, in bytes
    s32 nearest_follower = 0, farthest_follower = 0;  // of a leader, in bytes
  } access;                                           // of a load or store

  Semantics semantics;

  Operand guard;
  bool guarded = false;
  bool guard_negated = false;
  Flow flow = Flow::Compute;
  u8 data_sources = 0;
  AddressStep address_step = AddressStep::None;
  u16 traits = 0;
  InstructionClass kind = InstructionClass::Move;
  Handler unguarded = nullptr;         // what `run` calls once it has applied the guard
  Handler unwatched = nullptr;         // what is called before the result is checked for NaN
  ptx::Type result_type, source_type;  // only with `unwatched`
  std::vector<s32> targets;            // relative to this instruction
  std::vector<Provenance> absorbed;    // instructions that no longer run, but count as if they did
  std::shared_ptr<const void> attachment;

  // Such as "fma.rn.f32". One statement may become several instructions.
  std::string_view opcode() const { return statement != nullptr ? statement->mnemonic : ""; }
  // Call once the operands are final.
  void copy_first_operands() {
    if (!destinations.empty()) result = destinations[0];
    std::copy_n(sources.begin(), std::min(sources.size(), inputs.size()), inputs.begin());
  }
  bool has_site() const { return (traits & (kPure | kBranch | kLeaves)) == 0; }

  // What Decoder::attach was given.
  template <class Detail>
  const Detail& detail() const {
    return *static_cast<const Detail*>(attachment.get());
  }
};

}  // namespace cudasim
