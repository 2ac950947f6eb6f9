#include "program/load_links.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "memory/traffic.h"

namespace cudasim {

void link_loads(std::vector<Instruction>& block) {
  struct Leader {
    Instruction* load;
    u32 site;
  };
  constexpr s64 kFarthest = 1 << 30;
  std::map<u32, Leader> leaders;  // by address register
  u32 sites = 0;
  for (Instruction& instruction : block) {
    const bool is_load = instruction.access.follower != nullptr;
    // Anything else may write memory or change which lanes are running.
    if (!is_load && (instruction.traits & kPure) == 0) leaders.clear();
    if (is_load && !instruction.guarded && instruction.sources[0].bank == Bank::Registers) {
      const auto [entry, is_new] =
          leaders.try_emplace(instruction.sources[0].offset, Leader{&instruction, sites});
      Instruction& leader = *entry->second.load;
      const s64 distance = instruction.offset - leader.offset;
      // The follower must cost the same, which in global memory depends on its place in a sector.
      const s64 step = leader.access.space == Space::Shared
                           ? std::max<s64>(leader.access.bytes, kBankBytes)
                           : kSectorBytes;
      if (!is_new && leader.access.space == instruction.access.space &&
          leader.access.bytes == instruction.access.bytes && distance % step == 0 &&
          std::abs(distance) < kFarthest) {
        instruction.run = instruction.access.follower;
        instruction.access.leader_gap = sites - entry->second.site;
        instruction.access.from_leader = static_cast<s32>(distance);
        auto& led = leader.access;
        led.leads = true;
        led.nearest_follower = std::min(led.nearest_follower, instruction.access.from_leader);
        led.farthest_follower = std::max(led.farthest_follower, instruction.access.from_leader);
      }
    }
    if (instruction.has_site()) ++sites;
    for (const Operand result : instruction.destinations) leaders.erase(result.offset);
  }
}

}  // namespace cudasim
