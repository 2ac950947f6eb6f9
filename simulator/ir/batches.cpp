#include "ir/batches.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "cards/memory_geometry.h"
#include "ir/operand_walk.h"

namespace cudasim {
namespace {

constexpr s64 kFarthest = 1 << 30;
constexpr size_t kLargestBatch = 16;  // more would push a block's registers out of the CPU's cache
constexpr size_t kLongestChain = 64;  // without optimisation, each link is a nested call

using Batch = std::vector<Instruction>;

bool can_follow(const Instruction& load, const Batch& batch) {
  const Instruction& leader = batch.front();
  const s64 distance = load.offset - leader.offset;
  // A follower must cost the same, which in global memory depends on its place in a sector.
  const s64 step = leader.access.space == Space::Shared
                       ? std::max<s64>(leader.access.bytes, kBankBytes)
                       : kSectorBytes;
  return batch.size() < kLargestBatch && leader.run == load.run &&
         leader.access.scale == load.access.scale &&
         leader.access.base.offset == load.access.base.offset &&
         leader.access.index_is_signed == load.access.index_is_signed &&
         leader.access.counted == load.access.counted && leader.access.space == load.access.space &&
         leader.access.bytes == load.access.bytes && distance % step == 0 &&
         std::abs(distance) < kFarthest;
}

void follow(Instruction load, Batch& batch) {
  auto& led = batch.front().access;
  const auto distance = static_cast<s32>(load.offset - batch.front().offset);
  load.access.from_leader = distance;
  led.followers += 1;
  led.nearest_follower = std::min(led.nearest_follower, distance);
  led.farthest_follower = std::max(led.farthest_follower, distance);
  batch.push_back(std::move(load));
}

std::pair<OperandFile, u32> address_of(const Instruction& load) {
  return {load.sources[0].file, load.sources[0].offset};
}

bool starts_with_registers(const Instruction& instruction) {
  return instruction.sources.size() > 1 &&
         std::all_of(instruction.sources.begin(), instruction.sources.end() - 1,
                     [](Operand source) { return source.file == OperandFile::Registers; });
}

std::vector<Batch> gather_loads(std::vector<Instruction>& block) {
  std::vector<Batch> batches;
  std::map<std::pair<OperandFile, u32>, size_t> led_by;  // for an address register, its open batch
  std::map<u32, size_t> last_mention;  // for any register, the last batch that names it
  for (Instruction& instruction : block) {
    const bool is_load = instruction.access.can_batch && !instruction.guarded;
    // Anything else may write memory or change which lanes are running.
    if (!instruction.access.can_batch && (instruction.traits & kPure) == 0) led_by.clear();
    const auto open = is_load ? led_by.find(address_of(instruction)) : led_by.end();
    const bool follows = open != led_by.end() && can_follow(instruction, batches[open->second]) &&
                         std::ranges::all_of(instruction.destinations, [&](Operand result) {
                           const auto mention = last_mention.find(result.offset);
                           return mention == last_mention.end() || mention->second < open->second;
                         });
    const size_t batch = follows ? open->second : batches.size();
    if (is_load) led_by[address_of(instruction)] = batch;
    const auto mention = [&](Operand operand) {
      if (operand.file != OperandFile::Registers) return;
      last_mention[operand.offset] = std::max(last_mention[operand.offset], batch);
    };
    std::ranges::for_each(instruction.sources, mention);
    std::ranges::for_each(instruction.destinations, mention);
    if (instruction.guarded) mention(instruction.guard);
    for (const Operand result : instruction.destinations)
      led_by.erase({OperandFile::Registers, result.offset});
    if (follows) {
      follow(std::move(instruction), batches[batch]);
    } else {
      batches.emplace_back().push_back(std::move(instruction));
    }
  }
  return batches;
}

}  // namespace

void batch_loads(std::vector<Instruction>& block) {
  std::vector<Batch> batches = gather_loads(block);
  block.clear();
  for (Batch& batch : batches) std::ranges::move(batch, std::back_inserter(block));
}

void mark_chains(std::vector<BasicBlock>& blocks, size_t register_count) {
  std::vector<u32> reads(register_count);
  for (BasicBlock& block : blocks) {
    for (Instruction& instruction : block.code)
      for_each_read(instruction, [&](const Operand& read) { ++reads[read.offset]; });
  }
  // An attachment may say what the handler is to do, such as which way to round.
  const auto is_plain = [](const Instruction& one) {
    return (one.traits & kPure) != 0 && !one.guarded && !one.attachment;
  };
  for (BasicBlock& block : blocks) {
    for (size_t at = 1; at < block.code.size(); ++at) {
      Instruction& own = block.code[at - 1];
      const Instruction& next = block.code[at];
      if (!is_plain(own) || at % kLongestChain == 0) continue;
      // Other lanes may be waiting at any other kind of instruction, to be joined there.
      own.chains = (next.traits & (kPure | kBranch)) != 0 || next.access.by_index != nullptr;
      own.feeds_next = next.run == own.run && is_plain(next) && starts_with_registers(own) &&
                       starts_with_registers(next) && own.destinations.size() == 1 &&
                       next.sources.back().file == OperandFile::Registers &&
                       next.sources.back().offset == own.destinations[0].offset &&
                       reads[own.destinations[0].offset] == 1;
    }
  }
}

}  // namespace cudasim
