// Reads the texels of one fetch from memory, with the checks of a load.
#pragma once

#include "exec/instructions/texture/objects.h"
#include "exec/instructions/texture/sampler.h"

namespace cudasim::texture {

class TexelReader {
 public:
  TexelReader(Warp& warp, const Instruction& fetch) : warp_(warp), fetch_(fetch) {}

  // Each of the lanes reads a texel, or takes the border's colour. Only the format's channels are
  // set, and the others of lanes in the border.
  void read(const Texture& texture, const Image& image, LaneMask lanes, const Lanes<s32>& x,
            const Lanes<s32>& y, const Lanes<s32>& z, Texels& texels);

  // Once the results are in their registers, marks those that rest on an undefined texel.
  void pass_on_taints() const;

  // What the counters take each lane to have loaded: its last texel.
  Lanes<u64> addresses;

 private:
  const std::byte* settled_bytes(const Texture& texture, const Image& image, LaneMask lanes,
                                 const Lanes<u64>& offsets);
  void read_lane(const TexelFormat& format, unsigned lane, std::byte* bytes);

  Warp& warp_;
  const Instruction& fetch_;
  const Image* image_ = nullptr;  // the last that was looked for, and where it is if it is settled
  MemoryRange settled_;
  LaneMask tainted_ = 0;
  Lanes<u32> origins_;
};

}  // namespace cudasim::texture
