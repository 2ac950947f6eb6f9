#include "exec/instructions/texture/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "exec/instructions/arithmetic/small_float.h"

namespace cudasim::texture {
namespace {

using Kind = TexelFormat::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline float flushed(float value) {
  return std::abs(value) < std::numeric_limits<float>::min() ? value * 0 : value;
}

// The indices are whole numbers, which may need more than 32 bits.
void address(const Lanes<double>& indices, double size, AddressMode mode, Lanes<s32>& texels) {
  const auto each = [&](auto addressed) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      texels[lane] = static_cast<s32>(addressed(indices[lane]));
  };
  if (mode == AddressMode::Clamp)
    return each([&](double index) { return std::min(std::max(index, 0.0), size - 1); });
  if (mode == AddressMode::Border)
    return each([&](double index) { return index >= 0 && index < size ? index : kInBorder; });
  const double period = mode == AddressMode::Wrap ? size : 2 * size;
  each([&](double index) {
    const double place = index - std::floor(index / period) * period;
    return place < size ? place : period - 1 - place;
  });
}

Lanes<double> as_numbers(const TexelFormat& format, const Lanes<u32>& bits) {
  Lanes<double> numbers;
  if (format.kind == Kind::Float) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      numbers[lane] = flushed(std::bit_cast<float>(bits[lane]));
  } else {
    // Only integers of 8 and 16 bits are filtered or normalized.
    for (unsigned lane = 0; lane < kWarpSize; ++lane) numbers[lane] = static_cast<s32>(bits[lane]);
  }
  return numbers;
}

double largest_integer(Kind kind, unsigned bytes) {
  return (1 << (8 * bytes - (kind == Kind::Signed ? 1 : 0))) - 1;
}

double from_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

bool is_srgb(const Texture& texture, unsigned channel) { return texture.is_srgb && channel < 3; }

int digits_of(const TexelFormat& format) { return format.channel_bytes == 2 ? 11 : 24; }

// A power of two and its reciprocal, to spare a division.
struct Unit {
  double size, reciprocal;
};

// The last of so many binary digits of a number of this size.
inline Unit last_digit(double size, int digits) {
  constexpr u64 kExponentBits = u64{0x7ff} << 52, kOne = std::bit_cast<u64>(1.0);
  const u64 unit =
      (std::bit_cast<u64>(size) & kExponentBits) - (static_cast<u64>(digits - 1) << 52);
  return {std::bit_cast<double>(unit), std::bit_cast<double>(2 * kOne - unit)};
}

template <class Stored>
void unpack_channel(const std::byte* bytes, const Lanes<u64>& offsets, Lanes<u32>& channel) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    Stored stored;
    std::memcpy(&stored, bytes + offsets[lane], sizeof stored);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed channel extends its sign.
    channel[lane] = static_cast<u32>(stored);
  }
}

}  // namespace

void place_on_axis(const Lanes<float>& coordinates, u64 size, AddressMode mode, bool is_normalized,
                   bool filters, Between& between) {
  // Beyond any texture. A float that large is a whole, even number.
  constexpr float kFar = 1 << 24;
  const auto length = static_cast<double>(size);
  Lanes<double> places;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const float coordinate = std::isnan(coordinates[lane]) ? 0 : flushed(coordinates[lane]);
    places[lane] = std::min(std::max(coordinate, -kFar), kFar);
  }
  if (is_normalized) {
    // The unit keeps only this much of the fraction.
    const double steps = size <= 8192 ? 1 << 21 : 1 << 22, step = 1 / steps;
    for (double& place : places) place = std::floor(place * steps) * step * length;
  } else if (mode != AddressMode::Border) {
    mode = AddressMode::Clamp;
  }
  if (!filters) {
    for (double& place : places) place = std::floor(place);
    return address(places, length, mode, between.texels[0]);
  }
  // Beyond these a clamped coordinate takes one texel alone.
  const double lowest = mode == AddressMode::Clamp ? 0 : -kInfinity,
               highest = mode == AddressMode::Clamp ? length - 2 : kInfinity;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double fixed = std::floor((places[lane] - 0.5) * kWholeWeight + 0.5);
    const double first = places[lane] = std::floor(fixed / kWholeWeight);
    const double weight = fixed - first * kWholeWeight;
    between.second_weight[lane] = static_cast<s32>(first < lowest    ? 0
                                                   : first > highest ? 0
                                                                     : weight);
  }
  address(places, length, mode, between.texels[0]);
  for (double& place : places) ++place;
  address(places, length, mode, between.texels[1]);
}

CornerWeights corner_weights(const Lanes<u32>& weights, const Between& x, const Between& y) {
  CornerWeights corners;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u32 right = share_of(weights[lane], x.second_weight[lane]), left = weights[lane] - right;
    corners[0][lane] = share_of(left, kWholeWeight - y.second_weight[lane]);
    corners[3][lane] = share_of(right, y.second_weight[lane]);
    corners[1][lane] = right - corners[3][lane];
    corners[2][lane] = left - corners[0][lane];
  }
  return corners;
}

OnFace place_on_cube(float x, float y, float z) {
  const auto on = [](unsigned axis, float major, float across, float down) {
    const float size = std::abs(major);
    return OnFace{2 * axis + (major < 0 ? 1 : 0), (across / size + 1) / 2, (down / size + 1) / 2};
  };
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) return on(2, z, z < 0 ? -x : x, -y);
  if (std::abs(y) >= std::abs(x)) return on(1, y, x, y < 0 ? -z : z);
  return on(0, x, x < 0 ? z : -z, -y);
}

void unpack(const TexelFormat& format, const std::byte* bytes, const Lanes<u64>& offsets,
            Texels& texels) {
  const size_t size = format.channel_bytes;
  const bool is_signed = format.kind == Kind::Signed;
  const auto unpack_one = size == 4   ? unpack_channel<u32>
                          : size == 2 ? (is_signed ? unpack_channel<s16> : unpack_channel<u16>)
                                      : (is_signed ? unpack_channel<s8> : unpack_channel<u8>);
  for (unsigned channel = 0; channel < format.channels; ++channel) {
    unpack_one(bytes + channel * size, offsets, texels[channel]);
    if (size == 4 || format.kind != Kind::Float) continue;
    for (u32& bits : texels[channel])
      bits = std::bit_cast<u32>(static_cast<float>(decode_float(kF16Format, bits)));
  }
}

void finish(const Texture& texture, Texels& texels) {
  if (!texture.normalizes_integers) return;
  const TexelFormat& format = texture.format;
  const double largest = largest_integer(format.kind, format.channel_bytes);
  for (unsigned channel = 0; channel < format.channels; ++channel) {
    Lanes<double> values = as_numbers(format, texels[channel]);
    for (double& value : values) value /= largest;
    if (is_srgb(texture, channel)) std::ranges::transform(values, values.begin(), from_srgb);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      texels[channel][lane] = std::bit_cast<u32>(static_cast<float>(std::max(values[lane], -1.0)));
  }
}

Blend::Blend(const Texture& texture) : texture_(texture) {
  for (unsigned channel = 0; channel < texture.format.channels; ++channel)
    channels_[channel].largest.fill(0);
}

void Blend::add(const std::array<Texels, 4>& corners, const CornerWeights& weights) {
  constexpr int kGuardDigits = 4;
  const TexelFormat& format = texture_.format;
  const int digits = digits_of(format) + kGuardDigits;
  const double lines_up_below = format.kind == Kind::Float ? kInfinity : 0;
  for (unsigned channel = 0; channel < format.channels; ++channel) {
    std::array<Lanes<double>, 4> values;
    for (unsigned corner = 0; corner < 4; ++corner) {
      // Nothing but a negative zero leaves every sum as it is.
      const u32 nothing = format.kind == Kind::Float ? std::bit_cast<u32>(-0.0F) : 0;
      Lanes<u32> bits;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const u32 texel = corners[corner][channel][lane];
        bits[lane] = weights[corner][lane] != 0 ? texel : nothing;
      }
      values[corner] = as_numbers(format, bits);
      if (!is_srgb(texture_, channel)) continue;
      for (double& value : values[corner]) value = 255 * from_srgb(value / 255);
    }
    Lanes<double>&sums = channels_[channel].sums.at(slices_),
    &largests = channels_[channel].largest;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      double largest = 0;
#pragma GCC unroll 4
      for (const Lanes<double>& corner : values) {
        const double size = std::abs(corner[lane]);
        largest = largest < size ? size : largest;
      }
      // Floats are lined up with the largest of the four, and lose the digits that fall off the
      // end.
      const bool lines_up = (largest != 0) & (largest < lines_up_below);
      const Unit unit = last_digit(largest, digits);
      double sum = -0.0;
#pragma GCC unroll 4
      for (unsigned corner = 0; corner < 4; ++corner) {
        const double value = values[corner][lane];
        const double kept = std::trunc(value * unit.reciprocal) * unit.size;
        sum += (lines_up ? kept : value) * static_cast<s32>(weights[corner][lane]) / kWholeWeight;
      }
      sums[lane] = sum;
      largests[lane] = largests[lane] < largest ? largest : largests[lane];
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    weighty_slices_[lane] +=
        (weights[0][lane] | weights[1][lane] | weights[2][lane] | weights[3][lane]) != 0 ? 1 : 0;
  }
  ++slices_;
}

Lanes<double> Blend::float_sums(const Channel& channel) const {
  const int digits = digits_of(texture_.format);
  Lanes<double> totals = channel.sums[0];
  for (unsigned lane = 0; slices_ > 1 && lane < kWarpSize; ++lane) {
    // The slices' sums are lined up too, in steps of four digits.
    const double largest = channel.largest[lane];
    const bool lines_up = weighty_slices_[lane] > 1 && largest != 0 && largest < kInfinity;
    const int exponent = static_cast<int>(std::bit_cast<u64>(largest) >> 52) - 1023;
    const double step = lines_up ? power_of_two(((exponent + 3) & ~3) - digits - 14) : 1;
    totals[lane] = -0.0;
    for (unsigned slice = 0; slice < slices_; ++slice) {
      const double sum = channel.sums[slice][lane];
      totals[lane] += lines_up ? std::floor(sum / step) * step : sum;
    }
  }
  for (double& total : totals) {
    const double size = std::abs(total);
    const Unit unit = last_digit(size, digits);
    const double rounded =
        std::copysign(std::floor(size * unit.reciprocal + 0.5) * unit.size, total);
    total = (size != 0) & (size < kInfinity) ? rounded : total;
  }
  return totals;
}

// Integers are blended as 16-bit fractions.
Lanes<double> Blend::fraction_sums(const Channel& channel) const {
  const TexelFormat& format = texture_.format;
  Lanes<double> totals = channel.sums[0];
  for (unsigned slice = 1; slice < slices_; ++slice) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) totals[lane] += channel.sums[slice][lane];
  }
  const double steps = largest_integer(format.kind, 2),
               largest = largest_integer(format.kind, format.channel_bytes);
  if (format.kind == Kind::Signed && format.channel_bytes == 1) {
    for (double& total : totals) {
      // Here the unit multiplies by nearly 128/127, with shifts.
      const auto sum = static_cast<s32>(total * kWholeWeight);
      total = sum + ((257 * (sum >> 4) + 1024) >> 11);
    }
  } else {
    for (double& total : totals) total = std::floor(total * steps / largest + 0.5);
  }
  for (double& total : totals) total = std::max(total / steps, -1.0);
  return totals;
}

void Blend::get(Texels& texels) const {
  for (unsigned channel = 0; channel < texture_.format.channels; ++channel) {
    const Lanes<double> values = texture_.format.kind == Kind::Float
                                     ? float_sums(channels_[channel])
                                     : fraction_sums(channels_[channel]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      texels[channel][lane] = std::bit_cast<u32>(flushed(static_cast<float>(values[lane])));
  }
}

}  // namespace cudasim::texture
