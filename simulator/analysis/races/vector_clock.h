// What a thread knows to have finished: the happens-before relation, as a sparse vector clock.
#pragma once

#include <utility>

#include "events/epoch.h"

namespace cudasim {

// Immutable, and cheap to copy. Clocks share their structure, so that passing one along a chain of
// many blocks costs the logarithm of their number at each step. They must stay on one CPU thread.
class VectorClock {
 public:
  VectorClock() = default;
  // Not a shared_ptr, whose atomic counts would take most of the time of a join.
  VectorClock(const VectorClock& other) : VectorClock(other.root_) {}
  VectorClock(VectorClock&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  VectorClock& operator=(VectorClock other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~VectorClock() {
    if (root_ != nullptr && --root_->references == 0) destroy(root_);
  }

  // All that these lanes did before this time, and any warp of the block before `barrier_time`.
  static VectorClock before(const Epoch& epoch, u32 barrier_time = 0);

  bool empty() const { return root_ == nullptr; }
  bool is(const VectorClock& other) const { return root_ == other.root_; }
  void join(const VectorClock& other) {
    if (!other.empty() && !is(other)) *this = joined(root_, other.root_, 0);
  }

  // The lanes whose accesses at that epoch are not known to have finished.
  LaneMask unknown(const Epoch& epoch) const;

  // All that any warp of the block did before this time has finished.
  u32 barrier_time(u32 block) const;

 private:
  // A trie on the block's number, lowest bits first. A leaf sits as near the root as it can.
  struct Node {
    u32 references = 0;
    bool is_leaf = true;
  };
  struct Leaf;
  struct Branch;

  explicit VectorClock(Node* root) : root_(root) {
    if (root_ != nullptr) ++root_->references;
  }
  static void destroy(Node* node);
  static VectorClock joined(Node* a, Node* b, unsigned shift);
  static VectorClock joined_leaves(Leaf& a, Leaf& b);
  const Leaf* leaf_for(u32 block) const;

  Node* root_ = nullptr;
};

}  // namespace cudasim
