// The arithmetic of a texture unit: which texels a coordinate takes, and how they are blended.
// NVIDIA documents little of it, so the rounding here is what an H100 was seen to do.
//
// It works on all 32 lanes, so that the loops vectorise, and is safe for whatever idle ones hold.
#pragma once

#include "memory/texture.h"

namespace cudasim::texture {

// Four channels, each as the bits of a float or an integer.
using Texels = std::array<Lanes<u32>, 4>;

// Weights are in 256ths.
constexpr u32 kWholeWeight = 256;
constexpr s32 kInBorder = -1;

// The two texels that a coordinate lies between along one axis, or kInBorder. Without filtering,
// only the first is set.
struct Between {
  std::array<Lanes<s32>, 2> texels;
  Lanes<u32> second_weight;
};
void place_on_axis(const Lanes<float>& coordinates, u64 size, AddressMode mode, bool is_normalized,
                   bool filters, Between& between);

inline u32 share_of(u32 weight, u32 fraction) {
  return (weight * fraction + kWholeWeight / 2) / kWholeWeight;
}

// Shares a slice's weight among its four corners, x first.
using CornerWeights = std::array<Lanes<u32>, 4>;
CornerWeights corner_weights(const Lanes<u32>& weights, const Between& x, const Between& y);

// The face of a cube that a direction points at, and the normalized place on it.
struct OnFace {
  unsigned face;
  float x, y;
};
OnFace place_on_cube(float x, float y, float z);

// Floats as floats, and integers widened to 32 bits. It sets only the channels of the format.
void unpack(const TexelFormat& format, const std::byte* bytes, const Lanes<u64>& offsets,
            Texels& texels);

// Makes unpacked texels what the kernel is given with no filtering.
void finish(const Texture& texture, Texels& texels);

// A weighted sum of unpacked texels.
class Blend {
 public:
  explicit Blend(const Texture& texture);
  // One slice of one level. A texel of no weight is ignored.
  void add(const std::array<Texels, 4>& corners, const CornerWeights& weights);
  void get(Texels& texels) const;

 private:
  static constexpr unsigned kMostSlices = 4;

  struct Channel {
    std::array<Lanes<double>, kMostSlices> sums;
    Lanes<double> largest;  // texel in any slice
  };

  Lanes<double> float_sums(const Channel& channel) const;
  Lanes<double> fraction_sums(const Channel& channel) const;

  const Texture& texture_;
  std::array<Channel, 4> channels_;
  unsigned slices_ = 0;
  Lanes<u32> weighty_slices_{};
};

}  // namespace cudasim::texture
