#include "analysis/races/vector_clock.h"

#include <algorithm>
#include <memory_resource>
#include <tuple>
#include <vector>

namespace cudasim {
namespace {

constexpr unsigned kBitsPerLevel = 2;
constexpr unsigned kChildren = 1U << kBitsPerLevel;

unsigned child_for(u32 block, unsigned shift) { return block >> shift & (kChildren - 1); }

u64 next_branch_id() {
  thread_local u64 latest = 0;
  return ++latest;
}

}  // namespace

struct VectorClock::Leaf : Node {
  u32 block = 0;
  u32 barrier_time = 0;
  std::vector<Epoch> epochs;  // by agent, latest first; no lane of an agent appears twice
};

struct VectorClock::Branch : Node {
  std::array<VectorClock, kChildren> children;
  u64 id = next_branch_id();
  // The last two other branches that it was made from, or found to take in. Two clocks that grow
  // side by side share no nodes, and would otherwise be compared in full at every step.
  std::array<u64, 2> taken_in{};

  bool takes_in(const Branch& other) const {
    return taken_in[0] == other.id || taken_in[1] == other.id;
  }
  void note_taking_in(const Node& other) {
    if (!other.is_leaf) taken_in = {static_cast<const Branch&>(other).id, taken_in[0]};
  }
};

void VectorClock::destroy(Node* node) {
  node->is_leaf ? delete static_cast<Leaf*>(node) : delete static_cast<Branch*>(node);
}

VectorClock VectorClock::joined_leaves(Leaf& a, Leaf& b) {
  const u32 barrier_time = std::max(a.barrier_time, b.barrier_time);
  std::array<std::byte, 64 * sizeof(Epoch)> usual_room;
  std::pmr::monotonic_buffer_resource room(usual_room.data(), usual_room.size());
  std::pmr::vector<Epoch> all(a.epochs.size() + b.epochs.size(), &room);
  std::ranges::merge(a.epochs, b.epochs, all.begin(), [](const Epoch& x, const Epoch& y) {
    return std::tie(x.agent, y.time) < std::tie(y.agent, x.time);
  });
  u32 agent = kAgentCount;
  LaneMask covered = 0;
  size_t kept = 0;
  for (Epoch epoch : all) {
    if (epoch.agent != agent) covered = 0;
    agent = epoch.agent;
    epoch.lanes &= ~covered;
    covered |= epoch.lanes;
    if (epoch.lanes == 0 || (is_warp(agent) && epoch.time <= barrier_time)) continue;
    if (kept != 0 && all[kept - 1].agent == agent && all[kept - 1].time == epoch.time) {
      all[kept - 1].lanes |= epoch.lanes;
    } else {
      all[kept++] = epoch;
    }
  }
  all.resize(kept);
  for (Leaf* old : {&a, &b}) {
    if (old->barrier_time == barrier_time && std::ranges::equal(old->epochs, all))
      return VectorClock(old);
  }
  return VectorClock(new Leaf{{}, a.block, barrier_time, {all.begin(), all.end()}});
}

VectorClock VectorClock::joined(Node* a, Node* b, unsigned shift) {
  if (a == b || b == nullptr) return VectorClock(a);
  if (a == nullptr) return VectorClock(b);
  const auto leaf = [](Node* node) -> Leaf& { return *static_cast<Leaf*>(node); };
  const auto branch = [](Node* node) -> Branch& { return *static_cast<Branch*>(node); };
  if (a->is_leaf && b->is_leaf && leaf(a).block == leaf(b).block)
    return joined_leaves(leaf(a), leaf(b));
  if (!a->is_leaf && !b->is_leaf) {
    if (branch(b).takes_in(branch(a))) return VectorClock(b);
    if (branch(a).takes_in(branch(b))) return VectorClock(a);
  }
  const auto child_of = [&](Node* node, unsigned child) {
    if (!node->is_leaf) return branch(node).children[child].root_;
    return child_for(leaf(node).block, shift) == child ? node : nullptr;
  };
  std::array<VectorClock, kChildren> children;
  bool is_a = !a->is_leaf, is_b = !b->is_leaf;
  for (unsigned child = 0; child < kChildren; ++child) {
    Node *const of_a = child_of(a, child), *const of_b = child_of(b, child);
    children[child] = of_a == of_b || of_b == nullptr ? VectorClock(of_a)
                                                      : joined(of_a, of_b, shift + kBitsPerLevel);
    is_a = is_a && children[child].root_ == of_a;
    is_b = is_b && children[child].root_ == of_b;
  }
  Node* const result = is_a ? a : is_b ? b : new Branch{{0, false}, std::move(children)};
  for (const Node* other : {a, b}) {
    if (other != result) branch(result).note_taking_in(*other);
  }
  return VectorClock(result);
}

VectorClock VectorClock::before(const Epoch& epoch, u32 barrier_time) {
  return VectorClock(new Leaf{{}, epoch.block, barrier_time, {epoch}});
}

const VectorClock::Leaf* VectorClock::leaf_for(u32 block) const {
  const Node* node = root_;
  for (unsigned shift = 0; node != nullptr && !node->is_leaf; shift += kBitsPerLevel)
    node = static_cast<const Branch*>(node)->children[child_for(block, shift)].root_;
  const auto* const leaf = static_cast<const Leaf*>(node);
  return leaf != nullptr && leaf->block == block ? leaf : nullptr;
}

u32 VectorClock::barrier_time(u32 block) const {
  const Leaf* const leaf = leaf_for(block);
  return leaf != nullptr ? leaf->barrier_time : 0;
}

LaneMask VectorClock::unknown(const Epoch& epoch) const {
  const Leaf* const leaf = leaf_for(epoch.block);
  if (leaf == nullptr) return epoch.lanes;
  if (is_warp(epoch.agent) && epoch.time < leaf->barrier_time) return 0;
  LaneMask lanes = epoch.lanes;
  auto known = std::ranges::lower_bound(leaf->epochs, epoch.agent, {}, &Epoch::agent);
  for (; known != leaf->epochs.end() && known->agent == epoch.agent; ++known) {
    if (epoch.time < known->time) lanes &= ~known->lanes;
  }
  return lanes;
}

}  // namespace cudasim
