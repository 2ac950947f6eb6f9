#include "exec/stacks.h"

#include <algorithm>

#include "base/exemptions.h"

namespace cudasim {

void Stacks::grow(u32 bytes) {
  // An odd number of cache lines keeps the lanes from competing for the same few.
  const u32 stride = static_cast<u32>(round_up(std::max(bytes, 2 * stride_), 128)) + 64;
  std::vector<std::byte> wider(size_t{stride} * kWarpSize);
  MarkedBytes wider_marks;
  wider_marks.resize(wider.size());
  wider_marks.reset(0, wider.size());
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    std::copy_n(bytes_.begin() + place(lane, 0), stride_, &wider[size_t{lane} * stride]);
    wider_marks.copy(size_t{lane} * stride, marks, place(lane, 0), stride_);
  }
  bytes_ = std::move(wider);
  marks = std::move(wider_marks);
  stride_ = stride;
  soiled_.resize(stride / kChunkBytes);
}

void Stacks::open_frame(LaneMask lanes, u32 offset, u32 bytes, u32 unwritten) {
  if (offset + bytes > stride_) grow(offset + bytes);
  static_assert(kChunkBytes == sizeof(Vector));
  const u32 zeros_from = exempt::kUnpassedArgument ? offset + unwritten : offset + bytes;
  std::byte* const values = bytes_.data();
  u8* const undefined = marks.data();
  const size_t stride = stride_;
  for (u32 start = offset; start < offset + bytes; start += kChunkBytes) {
    LaneMask& soiled = soiled_[start / kChunkBytes];
    const bool has_zeros = start + kChunkBytes > zeros_from;
    const LaneMask stale = has_zeros ? lanes : soiled & lanes;
    soiled = has_zeros ? soiled | lanes : soiled & ~lanes;
    if (stale == 0) continue;
    for (const unsigned lane : EachLane{marks.has_origins() ? stale : 0})
      marks.reset(place(lane, start), kChunkBytes);
    std::array<u8, kChunkBytes> bits;
    for (u32 at = 0; at < kChunkBytes; ++at) bits[at] = start + at < zeros_from ? 0xff : 0;
    for_each_lane(stale, [=, fresh = load_vector(bits.data())](unsigned lane) {
      store_vector(values + lane * stride + start, Vector{});
      store_vector(undefined + lane * stride + start, fresh);
    });
  }
}

void Stacks::copy(LaneMask lanes, u32 to, u32 from, u32 bytes) {
  // Returns whether they were all defined.
  const auto copy_words = [=, values = bytes_.data(), undefined = marks.data(),
                           stride = size_t{stride_}]<class Word>(Word marked) {
    for_each_lane(lanes, [&](unsigned lane) {
      std::memcpy(values + lane * stride + to, values + lane * stride + from, sizeof(Word));
      Word bits;
      std::memcpy(&bits, undefined + lane * stride + from, sizeof bits);
      std::memcpy(undefined + lane * stride + to, &bits, sizeof bits);
      marked |= bits;
    });
    return marked == 0;
  };
  if ((bytes == 4 && copy_words(u32{0})) || (bytes == 8 && copy_words(u64{0}))) return;
  for (const unsigned lane : EachLane{lanes}) {
    std::copy_n(&bytes_[place(lane, from)], bytes, &bytes_[place(lane, to)]);
    marks.copy(place(lane, to), marks, place(lane, from), bytes);
  }
}

}  // namespace cudasim
