// tex and tld4: reads through a texture object.
#include <algorithm>
#include <bit>
#include <cmath>

#include "exec/access/count_request.h"
#include "exec/instructions/opcodes.h"
#include "exec/instructions/texture/texel_reader.h"

namespace cudasim::texture {
namespace {

// The sources after the coordinates are the level, or else two gradients of three numbers each.
enum class Level : s8 { Base, Given, FromGradients };

struct Fetch {
  Geometry geometry;
  bool by_index = false;  // the coordinates are integers
  Level level = Level::Base;
  int gathered_channel = -1;  // of tld4
};

constexpr u64 kCubeFaces = 6;

// The fetch of the warp's active lanes, which all name one texture.
class Fetcher {
 public:
  Fetcher(Warp& warp, const Instruction& instruction, const Texture& texture, TexelReader& reader)
      : warp_(warp),
        instruction_(instruction),
        fetch_(instruction.detail<Fetch>()),
        texture_(texture),
        reader_(reader) {
    for (unsigned channel = texture.format.channels; channel < texels_.size(); ++channel)
      texels_[channel].fill(0);
  }

  const Texels& fetch() {
    if (fetch_.by_index) {
      fetch_by_index();
    } else if (fetch_.gathered_channel >= 0) {
      gather();
    } else if (texture_.levels.size() > 1) {
      fetch_from_levels();
    } else if (texture_.filters) {
      Lanes<u32> weights;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        weights[lane] = (warp_.active & kLaneBits[lane]) != 0 ? kWholeWeight : 0;
      Blend blend(texture_);
      add_level(blend, texture_.levels[0], weights);
      blend.get(texels_);
    } else {
      fetch_nearest(texture_.levels[0], warp_.active, texels_);
    }
    return texels_;
  }

 private:
  using Place = std::array<Between, 3>;

  template <class T>
  const Lanes<T>& source(size_t index) const {
    return warp_.read<T>(instruction_.sources[index]);
  }

  static LaneMask nonzero(const Lanes<u32>& values) {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= values[lane] != 0 ? kLaneBits[lane] : 0;
    return lanes;
  }

  // Beyond the texture it gives zeros, whatever the border's colour.
  void fetch_by_index() {
    const Image& image = texture_.levels[0];
    LaneMask outside = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const Lanes<u32>& indices = source<u32>(kCoordinates + axis);
      const auto size = static_cast<u32>(image.size[axis]);
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        outside |= indices[lane] >= size ? kLaneBits[lane] : 0;
    }
    reader_.read(texture_, image, warp_.active & ~outside, source<s32>(kCoordinates),
                 source<s32>(kCoordinates + 1), source<s32>(kCoordinates + 2), texels_);
    finish(texture_, texels_);
    for (const unsigned lane : EachLane{outside}) {
      for (Lanes<u32>& channel : texels_) channel[lane] = 0;
    }
  }

  void fetch_nearest(const Image& image, LaneMask lanes, Texels& texels) {
    Place place;
    find_place(image, false, place);
    reader_.read(texture_, image, lanes, place[0].texels[0], place[1].texels[0], place[2].texels[0],
                 texels);
    finish(texture_, texels);
  }

  float level_asked(unsigned lane) const {
    if (fetch_.level != Level::FromGradients)
      return fetch_.level == Level::Given ? source<float>(kAfterCoordinates)[lane] : 0;
    double longest = 0;
    for (const size_t gradient : {kAfterCoordinates, kAfterCoordinates + 3}) {
      const auto texels = [&](unsigned axis) {
        return source<float>(gradient + axis)[lane] *
               static_cast<double>(texture_.levels[0].size[axis]);
      };
      longest = std::max(longest, std::hypot(texels(0), texels(1), texels(2)));
    }
    return static_cast<float>(std::log2(longest));
  }

  u32 level_in_256ths(unsigned lane) const {
    float level = std::fmax(level_asked(lane) + texture_.level_bias, texture_.lowest_level);
    level = std::fmin(std::fmin(level, texture_.highest_level),
                      static_cast<float>(texture_.levels.size() - 1));
    const auto fixed = static_cast<u32>(std::fmax(level, 0.0F) * kWholeWeight);
    return texture_.filters_between_levels
               ? fixed
               : (fixed + kWholeWeight / 2) / kWholeWeight * kWholeWeight;
  }

  // Lanes go together if they start from the same level, and either all blend or none does.
  void fetch_from_levels() {
    Lanes<u32> levels{}, keys{};
    for (const unsigned lane : EachLane{warp_.active}) {
      levels[lane] = level_in_256ths(lane);
      const bool blends = texture_.filters || levels[lane] % kWholeWeight != 0;
      keys[lane] = 2 * (levels[lane] / kWholeWeight) + (blends ? 1 : 0);
    }
    for (LaneMask rest = warp_.active, lanes = 0; rest != 0; rest &= ~lanes) {
      const u32 key = keys[first_lane(rest)];
      Lanes<u32> nearer{}, farther{};
      lanes = 0;
      for (const unsigned lane : EachLane{rest}) {
        if (keys[lane] != key) continue;
        lanes |= lane_bit(lane);
        farther[lane] = levels[lane] % kWholeWeight;
        nearer[lane] = kWholeWeight - farther[lane];
      }
      Texels texels{};
      if (key % 2 == 0) {
        fetch_nearest(texture_.levels[key / 2], lanes, texels);
      } else {
        Blend blend(texture_);
        add_level(blend, texture_.levels[key / 2], nearer);
        if (nonzero(farther) != 0) add_level(blend, texture_.levels[key / 2 + 1], farther);
        blend.get(texels);
      }
      for (const unsigned lane : EachLane{lanes}) {
        for (unsigned channel = 0; channel < texels.size(); ++channel)
          texels_[channel][lane] = texels[channel][lane];
      }
    }
  }

  void find_place(const Image& image, bool filters, Place& place) const {
    const auto on_axis = [&](unsigned axis, const Lanes<float>& coordinates, bool is_normalized) {
      place_on_axis(coordinates, image.size[axis], texture_.address_modes[axis], is_normalized,
                    filters, place[axis]);
    };
    const Lanes<float>&x = source<float>(kCoordinates), &y = source<float>(kCoordinates + 1),
          &z = source<float>(kCoordinates + 2);
    const Lanes<u32>& layers = source<u32>(kLayer);
    Lanes<s32>& slices = place[2].texels[0];
    if (fetch_.geometry.is_cube && image.size[2] >= kCubeFaces) {
      Lanes<float> across, down;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const OnFace on = place_on_cube(x[lane], y[lane], z[lane]);
        across[lane] = on.x;
        down[lane] = on.y;
        slices[lane] = static_cast<s32>(
            std::min<u64>(layers[lane], image.size[2] / kCubeFaces - 1) * kCubeFaces + on.face);
      }
      on_axis(0, across, true);
      return on_axis(1, down, true);
    }
    on_axis(0, x, texture_.has_normalized_coordinates);
    on_axis(1, y, texture_.has_normalized_coordinates);
    if (fetch_.geometry.dimensions == 3) return on_axis(2, z, texture_.has_normalized_coordinates);
    const auto last = static_cast<u32>(image.size[2] - 1);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      slices[lane] = static_cast<s32>(std::min(layers[lane], last));
  }

  void add_level(Blend& blend, const Image& image, Lanes<u32> weights) {
    Place place;
    for (Between& axis : place) axis.second_weight.fill(0);
    find_place(image, texture_.filters, place);
    const auto& [x, y, z] = place;
    Lanes<u32> farther;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      weights[lane] -= farther[lane] = share_of(weights[lane], z.second_weight[lane]);
    for (const unsigned slice : {0, 1}) {
      if (nonzero(slice == 0 ? weights : farther) == 0) continue;
      const CornerWeights shares = corner_weights(slice == 0 ? weights : farther, x, y);
      std::array<Texels, 4> corners;
      for (unsigned corner = 0; corner < 4; ++corner) {
        if (const LaneMask lanes = nonzero(shares[corner])) {
          reader_.read(texture_, image, lanes, x.texels[corner % 2], y.texels[corner / 2],
                       z.texels[slice], corners[corner]);
        } else {
          corners[corner] = {};
        }
      }
      blend.add(corners, shares);
    }
  }

  void gather() {
    constexpr std::array<std::array<unsigned, 2>, 4> kCorners = {{{0, 1}, {1, 1}, {1, 0}, {0, 0}}};
    const Image& image = texture_.levels[0];
    Place place;
    find_place(image, true, place);
    for (unsigned index = 0; index < kCorners.size(); ++index) {
      Texels corner{};
      reader_.read(texture_, image, warp_.active, place[0].texels[kCorners[index][0]],
                   place[1].texels[kCorners[index][1]], place[2].texels[0], corner);
      finish(texture_, corner);
      texels_[index] = corner[fetch_.gathered_channel];
    }
  }

  Warp& warp_;
  const Instruction& instruction_;
  const Fetch& fetch_;
  const Texture& texture_;
  TexelReader& reader_;
  Texels texels_;
};

const Instruction* run_fetch(Warp& warp, const Instruction* instruction) {
  require_defined_place(warp, *instruction);
  TexelReader reader(warp, *instruction);
  unsigned bytes = 0;
  for_each_object(warp, *instruction, false, [&](const Texture& texture) {
    // A lane that reads no texel counts as loading the first.
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (bytes == 0 || has_lane(warp.active, lane))
        reader.addresses[lane] = texture.levels[0].address;
    }
    bytes = texture.format.bytes();
    Fetcher fetcher(warp, *instruction, texture, reader);
    const Texels& texels = fetcher.fetch();
    for (unsigned channel = 0; channel < texels.size(); ++channel)
      warp.write(instruction->destinations[channel], texels[channel]);
  });
  reader.pass_on_taints();
  count_request(warp, *instruction, Space::Global, reader.addresses, bytes, AccessKind::Read);
  return instruction + 1;
}

void decode_fetch(Decoder& decoder) {
  Fetch fetch;
  if (decoder.opcode() == "tld4")
    fetch.gathered_channel = decoder.take_one_of({"r", "g", "b", "a"});
  fetch.level = static_cast<Level>(std::max(decoder.take_one_of({"base", "level", "grad"}), 0));
  const ptx::Type result = decoder.take_type(), coordinate = decoder.take_type();
  const std::vector<ptx::Operand> results = decoder.elements(0);
  if (!decoder.take("v4") || result.bits != 32 || results.size() != 4) {
    throw Unsupported("a fetch of anything but four 32-bit values");
  }
  if (decoder.operand_count() != 2 + static_cast<size_t>(fetch.level)) {
    throw Unsupported("a fetch with an offset or a depth to compare");
  }
  fetch.by_index = coordinate.is_integer();
  for (const ptx::Operand& channel : results) decoder.destination(channel, result);
  fetch.geometry = take_place(decoder, 1, coordinate);
  if (fetch.level == Level::Given) decoder.source(2, coordinate);
  for (size_t gradient = 2; fetch.level == Level::FromGradients && gradient < 4; ++gradient) {
    const std::vector<ptx::Operand> items = decoder.elements(gradient);
    for (unsigned axis = 0; axis < 3; ++axis) {
      axis < std::min<size_t>(fetch.geometry.dimensions, items.size())
          ? decoder.source(items[axis], ptx::kF32)
          : decoder.constant(0);
    }
  }
  decoder.attach(fetch);
  decoder.emit(run_fetch, Flow::Handled, 0);
}

}  // namespace
}  // namespace cudasim::texture

namespace cudasim {

void add_texture_opcodes(OpcodeTable& table) {
  table["tex"] = table["tld4"] = texture::decode_fetch;
  texture::add_surface_opcodes(table);
}

}  // namespace cudasim
