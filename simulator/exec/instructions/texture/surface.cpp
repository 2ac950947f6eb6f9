// suld and sust: reads and writes of an array's bytes, through a surface object.
#include <algorithm>
#include <cstring>
#include <optional>

#include "base/text.h"
#include "exec/access/count_request.h"
#include "exec/access/whole_request.h"
#include "exec/explain/explain.h"
#include "exec/instructions/texture/objects.h"
#include "exec/instructions/words.h"

namespace cudasim::texture {
namespace {

constexpr size_t kWidestSurfaceAccess = 16;

// In the order that the decoder looks for them.
enum class Boundary : s8 { Trap, Clamp, Zero };

struct SurfaceAccess {
  Geometry geometry;
  Boundary boundary;
  unsigned part_bytes, parts;

  unsigned bytes() const { return part_bytes * parts; }
};

// Nothing if it is outside, and is to be ignored.
std::optional<u64> surface_address(const Accessor& accessor) {
  const auto& access = accessor.instruction.detail<SurfaceAccess>();
  const Image& image = object_of(accessor, true).levels[0];
  const auto given = [&](size_t source) -> s64 {
    return accessor.warp.read<s32>(accessor.instruction.sources[source])[accessor.lane];
  };
  const s64 bytes = access.bytes();
  if (given(kCoordinates) % bytes != 0) {
    stop(accessor, FindingKind::Misaligned,
         text("x is ", given(kCoordinates), " in an access of ", bytes, " bytes to a surface"),
         "a surface counts x in bytes, so multiply it by the size of an element.");
  }
  std::array<s64, 3> place = {given(kCoordinates) / bytes, given(kCoordinates + 1),
                              given(access.geometry.dimensions == 3 ? kCoordinates + 2 : kLayer)};
  const std::array<u64, 3> size = {image.row_pitch / bytes, image.size[1], image.size[2]};
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (static_cast<u64>(place[axis]) < size[axis]) continue;
    if (access.boundary == Boundary::Zero) return std::nullopt;
    if (access.boundary == Boundary::Trap || size[axis] == 0) {
      const s64 unit = axis == 0 ? bytes : 1;
      stop(accessor, FindingKind::OutOfBounds,
           text("xyz"[axis], " is ", place[axis] * unit, ", but the surface has only ",
                size[axis] * unit, std::array{" bytes in a row", " rows", " slices"}[axis]),
           "guard the access, or give it cudaBoundaryModeZero or cudaBoundaryModeClamp.");
    }
    place[axis] = std::clamp<s64>(place[axis], 0, static_cast<s64>(size[axis]) - 1);
  }
  return image.row_at(place[1], place[2]) + place[0] * bytes;
}

void load_lane(const Accessor& reader, std::optional<u64> address) {
  const auto& access = reader.instruction.detail<SurfaceAccess>();
  std::array<std::byte, kWidestSurfaceAccess> data{};
  std::array<Mark, kWidestSurfaceAccess> marks;
  const bool undefined = address && read_memory(reader,
                                                locate(reader, Space::Global, *address,
                                                       access.bytes(), 1, AccessKind::Read),
                                                data.data(), marks.data());
  unsigned at = 0;
  for (const Operand part : reader.instruction.destinations) {
    u64 value = 0;
    std::memcpy(&value, &data[at], access.part_bytes);
    reader.warp.write_lane(part, reader.lane, value);
    reader.warp.frame->taints.set(part, reader.lane,
                                  undefined ? taint_from(&marks[at], access.part_bytes) : Taint{});
    at += access.part_bytes;
  }
}

void store_lane(const Accessor& writer, u64 address) {
  const auto& access = writer.instruction.detail<SurfaceAccess>();
  std::array<std::byte, kWidestSurfaceAccess> data{};
  std::array<Mark, kWidestSurfaceAccess> marks{};
  bool undefined = false;
  for (unsigned index = 0, at = 0; index < access.parts; ++index, at += access.part_bytes) {
    const Operand part = writer.instruction.sources[kAfterCoordinates + index];
    const u64 value = writer.warp.read_lane(part, writer.lane);
    std::memcpy(&data[at], &value, access.part_bytes);
    if (const Taint taint = writer.warp.frame->taints.get(part, writer.lane)) {
      marks_from(taint, &marks[at], access.part_bytes);
      undefined = true;
    }
  }
  const MemoryRange range =
      locate(writer, Space::Global, address, access.bytes(), 1, AccessKind::Write);
  write_memory(writer, range, data.data(), undefined ? marks.data() : nullptr);
}

// False unless the lanes name one surface, and all lie within it.
bool find_addresses(Warp& warp, const Instruction& instruction, Lanes<u64>& addresses) {
  const Operand handles = instruction.sources[kObject];
  if (!handles.wide || leading_alike(warp.read<u64>(handles), warp.active) != warp.active)
    return false;
  const auto& access = instruction.detail<SurfaceAccess>();
  const Image& image = object_of({warp, instruction, first_lane(warp.active)}, true).levels[0];
  const auto given = [&](size_t source) -> const Lanes<u32>& {
    return warp.read<u32>(instruction.sources[source]);
  };
  const Lanes<u32>&x = given(kCoordinates), &y = given(kCoordinates + 1),
        &z = given(access.geometry.dimensions == 3 ? kCoordinates + 2 : kLayer);
  const auto pitch = static_cast<u32>(image.row_pitch), height = static_cast<u32>(image.size[1]),
             depth = static_cast<u32>(image.size[2]), odd_bits = access.bytes() - 1;
  LaneMask astray = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool is_astray = (x[lane] >= (pitch & ~odd_bits)) | ((x[lane] & odd_bits) != 0) |
                           (y[lane] >= height) | (z[lane] >= depth);
    astray |= is_astray ? kLaneBits[lane] : 0;
  }
  const u64 start = image.address;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = start + u64{z[lane] * height + y[lane]} * pitch + x[lane];
  return (astray & warp.active) == 0;
}

// As a plain load or store. False means that it has to go lane by lane.
bool move_whole_request(Warp& warp, const Instruction& instruction, AccessKind kind) {
  Lanes<u64> addresses;
  if (warp.reads_undefined || !find_addresses(warp, instruction, addresses)) return false;
  AccessCache& site = warp.sites[instruction.site];
  const u64 into = find_place(warp, instruction, site, Space::Global, addresses, kind);
  if (into == kUnfamiliar) return false;
  if (kind == AccessKind::Write) {
    check_write(warp, site, into);
  } else if (!site.settled && !check_read(warp, site, into)) {
    return false;
  }
  if (site.is_noted) note_request(warp, site, into);
  count_request(warp, instruction, site, into, kind);
  const auto& access = instruction.detail<SurfaceAccess>();
  with_word_of(access.part_bytes, [&]<class Word>(Word) {
    for (unsigned part = 0; part < access.parts; ++part) {
      std::byte* const lowest = data_of(warp, site, into) + part * sizeof(Word);
      const auto word_of = [&](unsigned lane) -> Word& {
        return *reinterpret_cast<Word*>(lowest + site.shape.offsets[lane]);
      };
      if (kind == AccessKind::Read) {
        Lanes<u64> words;
        for (unsigned lane = 0; lane < kWarpSize; ++lane) words[lane] = word_of(lane);
        write_words(warp, instruction.destinations[part], words);
      } else {
        const Lanes<u64> words = read_words(warp, instruction.sources[kAfterCoordinates + part]);
        for (const unsigned lane : EachLane{warp.active})
          word_of(lane) = static_cast<Word>(words[lane]);
      }
    }
  });
  return true;
}

const Instruction* run_surface(Warp& warp, const Instruction* instruction) {
  require_defined_place(warp, *instruction);
  const bool loads = !instruction->destinations.empty();
  const AccessKind kind = loads ? AccessKind::Read : AccessKind::Write;
  if (move_whole_request(warp, *instruction, kind)) return instruction + 1;
  Lanes<u64> addresses{};
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor accessor{warp, *instruction, lane};
    const std::optional<u64> address = surface_address(accessor);
    addresses[lane] = address ? *address : object_of(accessor, true).levels[0].address;
    if (loads) {
      load_lane(accessor, address);
    } else if (address) {
      store_lane(accessor, *address);
    }
  }
  count_request(warp, *instruction, Space::Global, addresses,
                instruction->detail<SurfaceAccess>().bytes(), kind);
  return instruction + 1;
}

void decode_surface(Decoder& decoder) {
  const bool loads = decoder.opcode() == "suld";
  decoder.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  decoder.take_one_of({"v2", "v4"});
  const int boundary = std::max(decoder.take_one_of({"trap", "clamp", "zero"}), 0);
  const ptx::Type type = decoder.take_type();
  const std::vector<ptx::Operand> parts = decoder.elements(loads ? 0 : 1);
  const SurfaceAccess access{take_place(decoder, loads ? 1 : 0, ptx::kB32),
                             static_cast<Boundary>(boundary), type.bytes(),
                             static_cast<unsigned>(parts.size())};
  if (access.bytes() > kWidestSurfaceAccess) throw Unsupported("an access of over 16 bytes");
  for (const ptx::Operand& part : parts)
    loads ? decoder.destination(part, type) : decoder.source(part, type);
  if (!loads) decoder.note_store_bytes(Space::Global, access.bytes());
  decoder.pending().access.bytes = static_cast<u8>(access.bytes());
  decoder.attach(access);
  decoder.emit(run_surface, Flow::Handled, 0);
}

}  // namespace

void add_surface_opcodes(OpcodeTable& table) { table["suld.b"] = table["sust.b"] = decode_surface; }

}  // namespace cudasim::texture
