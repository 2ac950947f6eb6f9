#include "analysis/time/sass/machine_code.h"

#include <algorithm>
#include <map>

namespace cudasim::timing {
namespace {

using Graph = std::vector<std::vector<u32>>;

void mark_reachable(const Graph& graph, u32 from, std::vector<u8>& marked) {
  std::vector<u32> pending{from};
  while (!pending.empty()) {
    const u32 node = pending.back();
    pending.pop_back();
    if (marked[node] != 0) continue;
    marked[node] = 1;
    for (const u32 next : graph[node]) pending.push_back(next);
  }
}

// How many natural loops each node is in.
std::vector<unsigned> loop_depths(const Graph& successors) {
  const auto count = static_cast<u32>(successors.size());
  Graph predecessors(count);
  for (u32 node = 0; node < count; ++node) {
    for (const u32 next : successors[node]) predecessors[next].push_back(node);
  }
  std::vector<unsigned> depths(count);
  for (u32 head = 0; head < count; ++head) {
    if (predecessors[head].empty() || predecessors[head].back() < head) continue;
    std::vector<u8> avoids_head(count), in_loop(count);
    avoids_head[head] = 1;
    mark_reachable(successors, 0, avoids_head);
    for (const u32 tail : predecessors[head]) {
      if (tail != head && avoids_head[tail] != 0) continue;
      in_loop[head] = 1;
      mark_reachable(predecessors, tail, in_loop);
    }
    for (u32 node = 0; node < count; ++node) depths[node] += in_loop[node];
  }
  return depths;
}

bool starts_with_any(std::string_view mnemonic, std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    if (mnemonic.starts_with(start)) return true;
  }
  return false;
}

bool mentions(const ptx::Statement& statement, std::string_view word) {
  return statement.mnemonic.find(word) != std::string_view::npos;
}

// The kind of instruction that would take this statement's events.
Op event_op_of(const ptx::Statement& statement) {
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return starts_with_any(statement.mnemonic, starts);
  };
  if (is({"ld.param", "st.param"})) return Op::Uniform;
  if (is({"ld.const"})) return Op::Constant;
  if (is({"ld.", "ldu.", "ldmatrix.", "wmma.load.", "suld."})) return Op::Load;
  if (is({"tex.", "tld4."})) return Op::Texture;
  if (is({"st.", "stmatrix.", "wmma.store.", "sust."})) return Op::Store;
  if (is({"atom.", "red."})) return Op::Atomic;
  if (is({"cp.async.ca.", "cp.async.cg."})) return Op::AsyncCopy;
  if (is({"cp.async.bulk.", "cp.reduce."}) && mentions(statement, ".shared")) return Op::BulkCopy;
  if (is({"bar.", "barrier."}) && !is({"bar.warp", "barrier.cluster"})) return Op::Barrier;
  if (is({"mbarrier.arrive", "mbarrier.try_wait", "mbarrier.test_wait", "cp.async.mbarrier"}))
    return Op::Mbarrier;
  if (is({"nanosleep"})) return Op::Sleep;
  const std::string_view source = statement.operands.size() == 2 ? statement.operands[1].name : "";
  return starts_with_any(source, {"%clock", "%globaltimer"}) ? Op::Clock : Op::Uniform;
}

constexpr int kTrustInFloats = 2;

// How surely one run of the statement is one run of an instruction of this kind; 0 for not at all.
int trust_in(const ptx::Statement& statement, Op op) {
  if (statement.guard) return 0;
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return starts_with_any(statement.mnemonic, starts);
  };
  switch (op) {
    case Op::WarpgroupTensor:
      return is({"wgmma.mma"}) ? 3 : 0;
    case Op::Shuffle:
      return is({"shfl."}) ? 3 : 0;
    case Op::Float:
    case Op::Double:
    case Op::Half:
      return is({"fma.", "mul.", "add.", "sub."}) ? kTrustInFloats : 0;
    case Op::Special:
      return is({"div.", "sqrt.", "rcp.", "rsqrt.", "ex2.", "lg2.", "sin.", "cos.", "cvt."}) &&
                     mentions(statement, ".f")
                 ? kTrustInFloats
                 : 0;
    case Op::Logic:
    case Op::Multiply:
    case Op::WideMultiply:
    case Op::WideConversion:
    case Op::Call:
      return is({"mov.", "cvta.", "ld.", "bra", "ret", "call"}) ? 0 : 1;
    default:
      return 0;
  }
}

// The statements of the innermost loop that goes back over this one; none if there is no such loop.
std::span<const ptx::Statement> loop_round(size_t index, const ptx::Function& function,
                                           const Graph& jumps) {
  for (size_t end = index; end < jumps.size(); ++end) {
    if (!jumps[end].empty() && jumps[end][0] <= index)
      return std::span(function.statements).subspan(jumps[end][0], end + 1 - jumps[end][0]);
  }
  return {};
}

bool varies_in(std::span<const ptx::Statement> loop, const ptx::Operand& operand) {
  using enum ptx::Operand::Kind;
  return operand.kind == Register && std::ranges::any_of(loop, [&](const ptx::Statement& each) {
           const bool sets = each.operands.size() > 1 && each.operands[0].kind == Register &&
                             each.operands[0].value == operand.value;
           return sets && !(each.mnemonic.starts_with("mov.") && each.operands[1].kind == Integer);
         });
}

bool ends_block(Op op) { return op >= Op::Branch && op <= Op::Exit; }

// All the copies of one machine opcode that come from one statement.
struct Candidate {
  u32 origin;
  u16 opcode;
  int trust;
  unsigned loop_depth = 0;
  std::vector<u32> copies{};
};

}  // namespace

MachineCode::MachineCode(const std::vector<CubinInstruction>& code, unsigned architecture,
                         std::string_view ptx_text, std::span<const ptx::Function* const> functions)
    : instructions(decode_sass(code, architecture)), origins(1), text_(ptx_text) {
  line_starts_.push_back(0);
  for (size_t at = text_.find('\n'); at != std::string_view::npos; at = text_.find('\n', at + 1)) {
    line_starts_.push_back(static_cast<u32>(at + 1));
  }
  origin_by_line_.resize(line_starts_.size() + 1);
  for (const ptx::Function* function : functions) add_origins(*function);

  for (size_t index = 0; index < code.size(); ++index) {
    SassInstruction& sass = instructions[index];
    if (code[index].ptx_line < origin_by_line_.size()) {
      sass.origin = origin_by_line_[code[index].ptx_line];
    }
    if (sass.op == Op::Texture) {
      sass.origin = fetch_near(sass.origin);
      sass.has_events = true;
      continue;
    }
    PtxOrigin& origin = origins[sass.origin];
    if (origin.statement == nullptr) continue;
    origin.is_aggregated |= sass.op == Op::Vote;
    if (!takes_event(sass.op) || sass.op != event_op_of(*origin.statement) ||
        sass.is_local != mentions(*origin.statement, ".local")) {
      continue;
    }
    sass.has_events = true;
    origin.event_op = sass.op;
    for (const char* modifier : {".cg", ".cv", ".volatile", ".relaxed", ".acquire"}) {
      origin.bypasses_l1 |= mentions(*origin.statement, modifier);
    }
    origin.is_float = mentions(*origin.statement, ".f") || mentions(*origin.statement, ".bf");
    origin.bytes = std::max(origin.bytes, sass.bytes);
    origin.is_increment |= sass.is_increment;
    origin.is_matrix_load |= sass.is_matrix_load;
    // ptxas makes such a loop of an atomic for which there is no instruction.
    sass.is_retried = origin.is_retried |= sass.is_swap && !mentions(*origin.statement, ".cas");
  }
  find_blocks();
  choose_landmarks();
  add_returns();
}

u32 MachineCode::line_of(const ptx::Statement& statement) const {
  const auto offset = reinterpret_cast<std::uintptr_t>(statement.mnemonic.data()) -
                      reinterpret_cast<std::uintptr_t>(text_.data());
  if (offset >= text_.size()) return 0;  // it is in another file's PTX
  return static_cast<u32>(std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) -
                          line_starts_.begin());
}

u32 MachineCode::origin_of(const ptx::Statement& statement) const {
  return origin_by_line_[line_of(statement)];
}

// ptxas gives a texture fetch the line of the instruction before it. So the fetches of a kernel
// take their events in turn, and this guess only says which line to blame.
u32 MachineCode::fetch_near(u32 origin) const {
  u32 found = origin;
  for (u32 each = 0; each < origins.size(); ++each) {
    if (origins[each].event_op != Op::Texture) continue;
    found = each;
    if (found >= origin) break;
  }
  return found;
}

u32 MachineCode::block_at(u32 instruction) const {
  const auto ends_before = [&](const SassBlock& block) { return block.end <= instruction; };
  return static_cast<u32>(std::partition_point(blocks.begin(), blocks.end(), ends_before) -
                          blocks.begin());
}

void MachineCode::add_origins(const ptx::Function& function) {
  const std::vector<ptx::Statement>& statements = function.statements;
  if (statements.empty() || line_of(statements[0]) == 0) return;
  Graph jumps(statements.size());
  std::vector<u8> starts_block(statements.size() + 1);
  for (size_t index = 0; index < statements.size(); ++index) {
    if (!starts_with_any(statements[index].mnemonic, {"bra", "brx", "ret", "exit"})) continue;
    starts_block[index + 1] = 1;
    for (const ptx::Operand& operand : statements[index].operands) {
      if (operand.kind != ptx::Operand::Kind::Label) continue;
      const ptx::Label& label = function.labels[operand.value];
      if (label.targets.empty()) jumps[index].push_back(label.statement);
      for (const ptx::Operand& target : label.targets) {
        jumps[index].push_back(function.labels[target.value].statement);
      }
    }
    for (const u32 target : jumps[index]) starts_block[target] = 1;
  }
  std::vector<u32> block_of{0};
  for (size_t index = 1; index <= statements.size(); ++index) {
    block_of.push_back(block_of.back() + starts_block[index]);
  }

  Graph successors(block_of.back() + 1);
  for (size_t index = 0; index < statements.size(); ++index) {
    const ptx::Statement& statement = statements[index];
    std::vector<u32>& next = successors[block_of[index]];
    for (const u32 target : jumps[index]) next.push_back(block_of[target]);
    if (starts_block[index + 1] != 0 &&
        (statement.guard || !starts_with_any(statement.mnemonic, {"bra", "brx", "ret", "exit"}))) {
      next.push_back(block_of[index + 1]);
    }
    // Inline assembly may put several statements on a line. The one that costs most speaks for it.
    u32& origin = origin_by_line_[line_of(statement)];
    if (origin == 0) {
      origin = static_cast<u32>(origins.size());
      origins.emplace_back();
    } else if (event_op_of(statement) == Op::Uniform && !mentions(statement, "mma")) {
      continue;
    }
    origins[origin].statement = &statement;
    if (event_op_of(statement) == Op::Texture) origins[origin].event_op = Op::Texture;
    if (statement.mnemonic.starts_with("atom.") && mentions(statement, ".cas")) {
      // A search moves on to another address.
      const auto loop = loop_round(index, function, jumps);
      origins[origin].is_retried =
          !loop.empty() && !varies_in(loop, statement.operands[1].items[0]);
      origins[origin].takes_lock = !varies_in(loop, statement.operands[2]);
    }
    origins[origin].ptx_block = static_cast<u32>(ptx_loop_depths_.size()) + block_of[index];
  }
  for (const unsigned depth : loop_depths(successors)) ptx_loop_depths_.push_back(depth);
}

void MachineCode::find_blocks() {
  const auto count = static_cast<u32>(instructions.size());
  std::vector<u8> starts_block(count + 1);
  for (u32 index = 0; index < count; ++index) {
    const SassInstruction& sass = instructions[index];
    if (ends_block(sass.op)) starts_block[index + 1] = starts_block[sass.target] = 1;
  }
  for (u32 index = 0; index < count; ++index) {
    if (index == 0 || starts_block[index] != 0) blocks.emplace_back().first = index;
    blocks.back().end = index + 1;
    if (takes_event(instructions[index].op)) blocks.back().event_takers.push_back(index);
  }

  std::vector<u8> is_entered(blocks.size());
  for (u32 index = 0; index < blocks.size(); ++index) {
    SassBlock& block = blocks[index];
    const SassInstruction& last = instructions[block.end - 1];
    if (block.end < count && (!ends_block(last.op) || last.predicated || last.op == Op::Call)) {
      block.successors.push_back(index + 1);
    }
    // A loop that ptxas has made of one statement is no loop of the program's.
    const bool only_retries = last.target == block.first &&
                              instructions[block.first].origin == last.origin &&
                              origins[last.origin].is_retried;
    if ((last.op == Op::Branch && !only_retries) || last.op == Op::Call)
      block.successors.push_back(block_at(last.target));
    if (last.op == Op::Call && !last.predicated) origins[last.origin].call_block = index;
    for (const u32 next : block.successors) is_entered[next] = 1;
  }
  // A jump table is data. Its targets are the blocks that nothing else leads to.
  for (u32 index = 0; index < blocks.size(); ++index) {
    if (instructions[blocks[index].end - 1].op != Op::IndirectBranch) continue;
    for (u32 next = index + 1; next < blocks.size(); ++next) {
      if (is_entered[next] == 0) blocks[index].successors.push_back(next);
    }
  }
}

void MachineCode::choose_landmarks() {
  Graph successors;
  for (const SassBlock& block : blocks) successors.push_back(block.successors);
  const std::vector<unsigned> depths = loop_depths(successors);

  std::vector<std::vector<Candidate>> by_origin(origins.size());
  for (u32 index = 0; index < instructions.size(); ++index) {
    const SassInstruction& sass = instructions[index];
    const PtxOrigin& origin = origins[sass.origin];
    if (origin.statement == nullptr) continue;
    int trust = origin.event_op == Op::Uniform ? trust_in(*origin.statement, sass.op) : 0;
    if (sass.has_events && sass.op != Op::Constant && sass.op != Op::Texture)
      trust = origin.statement->guard ? 1 : 4;
    if (trust == 0) continue;
    std::vector<Candidate>& known = by_origin[sass.origin];
    auto same = known.begin();
    while (same != known.end() && same->opcode != sass.opcode) ++same;
    if (same == known.end()) same = known.insert(same, {sass.origin, sass.opcode, trust});
    same->copies.push_back(index);
    same->loop_depth = std::max(same->loop_depth, depths[block_at(index)]);
  }

  // A statement that was moved out of its loop, or into one, says nothing of its block.
  // With several copies, it is more likely that the loop was unrolled away.
  const auto was_moved = [&](const Candidate& candidate) {
    const unsigned wanted = ptx_loop_depths_[origins[candidate.origin].ptx_block];
    return candidate.loop_depth < wanted ? candidate.copies.size() == 1
                                         : candidate.loop_depth > wanted && candidate.trust == 1;
  };
  const auto merit = [&](const Candidate& candidate) {
    const unsigned wanted = ptx_loop_depths_[origins[candidate.origin].ptx_block];
    return candidate.trust - 8 * std::abs(static_cast<int>(candidate.loop_depth - wanted));
  };
  std::vector<std::vector<const Candidate*>> voters(ptx_loop_depths_.size());
  for (const std::vector<Candidate>& candidates : by_origin) {
    const Candidate* rarest = nullptr;  // a division has many multiplications, but one reciprocal
    for (const Candidate& candidate : candidates) {
      if (was_moved(candidate)) continue;
      if (rarest == nullptr || std::pair(merit(candidate), rarest->copies.size()) >
                                   std::pair(merit(*rarest), candidate.copies.size())) {
        rarest = &candidate;
      }
    }
    if (rarest != nullptr) voters[origins[rarest->origin].ptx_block].push_back(rarest);
  }

  for (std::vector<const Candidate*>& candidates : voters) {
    landmark_of_ptx_block.push_back(0);
    if (candidates.empty()) continue;
    // Unrolling merges some statements and recomputes others, so the median count of copies is the
    // block's. Loads and float arithmetic have an equal say in that.
    const auto less_merit = [&](const Candidate* a, const Candidate* b) {
      return merit(*a) < merit(*b);
    };
    const Candidate& best = **std::ranges::max_element(candidates, less_merit);
    std::erase_if(candidates, [&](const Candidate* each) {
      return merit(*each) < merit(best) - std::max(best.trust - kTrustInFloats, 0);
    });
    std::ranges::stable_sort(candidates, {},
                             [](const Candidate* each) { return each->copies.size(); });
    const size_t copies = candidates[candidates.size() / 2]->copies.size();
    std::erase_if(candidates, [&](const Candidate* each) { return each->copies.size() != copies; });
    const int most = merit(**std::ranges::max_element(candidates, less_merit));
    std::erase_if(candidates, [&](const Candidate* each) { return merit(*each) != most; });
    const Candidate& chosen = *candidates[candidates.size() / 2];
    landmark_of_ptx_block.back() = chosen.origin;
    origins[chosen.origin].is_landmark = true;
    for (const u32 index : chosen.copies) {
      std::vector<Landmark>& landmarks = blocks[block_at(index)].landmarks;
      if (landmarks.empty() || landmarks.back().origin != chosen.origin) {
        landmarks.push_back({chosen.origin});
      }
      const SassInstruction& sass = instructions[index];
      ++(sass.predicated ? landmarks.back().predicated : landmarks.back().certain);
    }
  }
}

// A function of the program's own returns to after any of its calls. A function reaches from the
// target of a call up to the next such target.
void MachineCode::add_returns() {
  std::map<u32, std::vector<u32>> continuations;
  for (u32 index = 0; index + 1 < blocks.size(); ++index) {
    const SassInstruction& last = instructions[blocks[index].end - 1];
    if (last.op == Op::Call) continuations[block_at(last.target)].push_back(index + 1);
  }
  for (auto called = continuations.begin(); called != continuations.end(); ++called) {
    const auto next = std::next(called);
    const std::span function(blocks.begin() + called->first, next == continuations.end()
                                                                 ? blocks.end()
                                                                 : blocks.begin() + next->first);
    if (std::ranges::all_of(function, [](const SassBlock& each) { return each.landmarks.empty(); }))
      continue;
    for (SassBlock& block : function) {
      if (instructions[block.end - 1].op != Op::Return) continue;
      for (const u32 after : called->second) block.successors.push_back(after);
    }
  }
}

}  // namespace cudasim::timing
