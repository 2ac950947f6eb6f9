// Which bytes of global memory an operation used. It tells whether two operations race.
#pragma once

#include <map>

#include "memory/byte_set.h"

namespace cudasim {

// The first three are the kinds of access. A rewrite is a write that leaves memory as it was.
enum class Use : u8 { Write, Read, Atomic, Rewrite };

// Those of the mask, in each 64 bytes of a range that is aligned to that.
struct UsedBytes {
  Use use;
  u64 address, bytes, mask;
};

class Footprint {
 public:
  using Pages = std::map<u64, ByteSet>;  // by address / kPageBytes

  // Quickest in ascending order.
  void add(Use use, u64 address, u64 bytes);
  void add(const UsedBytes& used);
  void add(AccessKind kind, u64 address, u64 bytes) { add(static_cast<Use>(kind), address, bytes); }

  bool empty() const;
  Pages& pages(Use use) { return pages_[static_cast<unsigned>(use)]; }
  const Pages& pages(Use use) const { return pages_[static_cast<unsigned>(use)]; }

 private:
  ByteSet& page_at(Use use, u64 address);

  std::array<Pages, 4> pages_;
};

}  // namespace cudasim
