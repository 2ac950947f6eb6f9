#include "exec/instructions/texture/texel_reader.h"

#include "exec/worker.h"

namespace cudasim::texture {
namespace {

constexpr u64 kWidestTexel = 16;

// The image's bytes, if no read of them can race and nobody asks to see each one. Else none.
MemoryRange find_settled(Warp& warp, const Image& image, u64 texel_bytes) {
  Worker& worker = *warp.worker;
  const u64 end = image.row_at(image.size[1] - 1, image.size[2] - 1) + image.size[0] * texel_bytes;
  const MemoryRange range = find_range(warp, 0, Space::Global, image.address, end - image.address);
  if (range.data == nullptr || ((image.address | image.row_pitch) & (texel_bytes - 1)) != 0 ||
      worker.wants_each_access(range)) {
    return {};
  }
  const AllocationUse& use =
      worker.prefilter.prepare(*range.allocation, range.offset, texel_bytes, false, false);
  return use.level == CheckLevel::Writes ? range : MemoryRange{};
}

}  // namespace

const std::byte* TexelReader::settled_bytes(const Texture& texture, const Image& image,
                                            LaneMask lanes, const Lanes<u64>& offsets) {
  const unsigned size = texture.format.bytes();
  if (std::exchange(image_, &image) != &image) settled_ = find_settled(warp_, image, size);
  if (settled_.data == nullptr) return nullptr;
  const WrittenBytes& written = settled_.allocation->written;
  for (const unsigned lane : EachLane{written.complete() ? 0 : lanes}) {
    if (!written.all(settled_.offset + offsets[lane], size)) return nullptr;
  }
  UsedMemory* const used = warp_.worker->observers.used_memory;
  for (const unsigned lane : EachLane{used != nullptr ? lanes : 0})
    (*used)[static_cast<size_t>(AccessKind::Read)].mark(image.address + offsets[lane], size);
  return settled_.data;
}

void TexelReader::read_lane(const TexelFormat& format, unsigned lane, std::byte* bytes) {
  const Accessor reader{warp_, fetch_, lane};
  const unsigned size = format.bytes();
  std::array<Mark, kWidestTexel> marks;
  const MemoryRange range =
      locate(reader, Space::Global, addresses[lane], size, size, AccessKind::Read);
  if (!read_memory(reader, range, bytes, marks.data())) return;
  for (unsigned at = 0; at < size && !has_lane(tainted_, lane); at += format.channel_bytes) {
    const Taint taint = taint_from(&marks[at], format.channel_bytes).spread();
    origins_[lane] = taint.origin;
    tainted_ |= taint ? lane_bit(lane) : 0;
  }
}

void TexelReader::read(const Texture& texture, const Image& image, LaneMask lanes,
                       const Lanes<s32>& x, const Lanes<s32>& y, const Lanes<s32>& z,
                       Texels& texels) {
  LaneMask in_border = 0;
  for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes) {
    in_border |= sign_bits(load_vector(&x[lane]) | load_vector(&y[lane]) | load_vector(&z[lane]))
                 << lane;
  }
  const LaneMask reading = lanes & ~in_border;
  const u32 size = texture.format.bytes(), height = static_cast<u32>(image.size[1]),
            pitch = static_cast<u32>(image.row_pitch);
  Lanes<u64> offsets;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u32 reads = (reading & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
    const u32 row = (static_cast<u32>(z[lane]) * height + static_cast<u32>(y[lane])) & reads;
    offsets[lane] = u64{row} * pitch + u64{static_cast<u32>(x[lane]) & reads} * size;
  }
  const u64 start = image.address;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u64 kept = addresses[lane];
    addresses[lane] = (reading & kLaneBits[lane]) != 0 ? start + offsets[lane] : kept;
  }
  if (const std::byte* bytes =
          reading != 0 ? settled_bytes(texture, image, reading, offsets) : nullptr) {
    unpack(texture.format, bytes, offsets, texels);
  } else {
    std::array<std::byte, kWarpSize * kWidestTexel> copies{};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = lane * kWidestTexel;
    for (const unsigned lane : EachLane{reading})
      read_lane(texture.format, lane, &copies[offsets[lane]]);
    unpack(texture.format, copies.data(), offsets, texels);
  }
  for (const unsigned lane : EachLane{lanes & in_border}) {
    for (unsigned channel = 0; channel < texels.size(); ++channel)
      texels[channel][lane] = texture.border[channel];
  }
}

void TexelReader::pass_on_taints() const {
  RegisterTaints& taints = warp_.frame->taints;
  for (const Operand channel : fetch_.destinations) {
    taints.define(channel, warp_.active & ~tainted_);
    for (const unsigned lane : EachLane{tainted_})
      taints.set(channel, lane, {Taint::kWhole, origins_[lane]});
  }
}

}  // namespace cudasim::texture
