// The local memory of a warp's lanes.
#pragma once

#include "exec/undefined/marked_bytes.h"

namespace cudasim {

// A thread seldom uses all of a large local array, so only what was written is cleared again.
class Stacks {
 public:
  static constexpr u32 kChunkBytes = 32;  // frames begin and end at multiples of this

  std::byte* bytes() { return bytes_.data(); }
  const std::byte* bytes() const { return bytes_.data(); }
  u32 place(unsigned lane, u32 offset) const { return lane * stride_ + offset; }

  // The frame's first `unwritten` bytes hold nothing, and the rest hold zeros.
  void open_frame(LaneMask lanes, u32 offset, u32 bytes, u32 unwritten);

  // Within each lane's own stack, with the marks.
  void copy(LaneMask lanes, u32 to, u32 from, u32 bytes);

  // For whatever writes.
  void soil(LaneMask lanes, u32 offset, u32 bytes) {
    for (u32 chunk = offset / kChunkBytes; chunk * kChunkBytes < offset + bytes; ++chunk)
      soiled_[chunk] |= lanes;
  }

  MarkedBytes marks;

 private:
  void grow(u32 bytes);

  u32 stride_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<LaneMask> soiled_;  // for each chunk
};

}  // namespace cudasim
