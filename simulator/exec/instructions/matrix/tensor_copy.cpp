// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor: copies of a box between a tensor in global
// memory and shared memory, a row at a time.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "exec/access/access.h"
#include "exec/explain/explain.h"
#include "exec/instructions/async_copy.h"
#include "exec/instructions/matrix/decoding.h"
#include "exec/instructions/matrix/swizzle.h"
#include "exec/instructions/matrix/tensor_map.h"
#include "exec/instructions/mbarrier.h"
#include "exec/instructions/modifiers.h"

namespace cudasim::matrix {
namespace {

constexpr u64 kMapAlignment = 64;
constexpr u64 kBoxAlignment = 128;
constexpr u16 kNanFill = 0x7ff7;

// In the order that the decoder looks for them.
enum class Reduction : s8 { None = -1, Add, Min, Max, Inc, Dec, And, Or, Xor };

// The sources are these, then the box's corner, then a load's mbarrier and any multicast mask.
constexpr size_t kBox = 0, kMap = 1, kCorner = 2;

struct TensorCopy {
  unsigned rank = 0;
  bool loads = false;
  bool multicast = false;
  Reduction reduction = Reduction::None;
  s64 box_offset = 0, map_offset = 0, mbarrier_offset = 0;
};

using Corner = std::array<s64, TensorMap::kMostDimensions>;

// One row of a box. Its bytes from `first` to `end` lie within the tensor.
struct Row {
  u32 in_shared;  // before swizzling
  u64 in_global;
  u64 first, end;
};

// A row's bytes, and which are undefined, while they are in transit.
struct Transit {
  explicit Transit(const TensorMap& map)
      : size(u32{map.box[0]} * map.element_bytes), bytes(size + sizeof(u64)), marks(size) {}

  void read(const Accessor& engine, Space space, u64 address, u64 at, u64 count) {
    const MemoryRange range = locate(engine, space, address, count, kChunkBytes, AccessKind::Read);
    if (!read_memory(engine, range, &bytes[at], &marks[at])) std::fill_n(&marks[at], count, Mark{});
  }
  void write(const Accessor& engine, Space space, u64 address, u64 at, u64 count) const {
    const MemoryRange range = locate(engine, space, address, count, kChunkBytes, AccessKind::Write);
    const bool undefined = std::any_of(&marks[at], &marks[at] + count,
                                       [](Mark mark) { return static_cast<bool>(mark); });
    write_memory(engine, range, &bytes[at], undefined ? &marks[at] : nullptr);
  }

  u32 size;
  std::vector<std::byte> bytes;
  std::vector<Mark> marks;
};

u32 span_of(const TensorMap& map) { return std::max<u32>(map.swizzle_bytes, kChunkBytes); }

// With a swizzle, every row takes a whole span of shared memory, however short it is.
std::vector<Row> rows_of(const TensorMap& map, const Corner& corner, u32 box) {
  const s64 size = map.element_bytes, width = map.box[0];
  const u32 pitch = std::max<u32>(map.swizzle_bytes, static_cast<u32>(width * size));
  const s64 first = std::clamp<s64>(-corner[0], 0, width);
  const s64 end = std::clamp<s64>(static_cast<s64>(map.sizes[0]) - corner[0], first, width);
  std::vector<Row> rows = {{0, map.address + corner[0] * size, static_cast<u64>(first * size),
                            static_cast<u64>(end * size)}};
  for (unsigned dimension = 1; dimension < map.rank; ++dimension) {
    const std::vector<Row> slice = std::exchange(rows, {});
    for (s64 place = corner[dimension]; place < corner[dimension] + map.box[dimension];
         place += map.steps[dimension]) {
      for (Row row : slice) {
        row.in_global += place * map.byte_strides[dimension];
        if (static_cast<u64>(place) >= map.sizes[dimension]) row.end = row.first;
        rows.push_back(row);
      }
    }
  }
  for (Row& row : rows) row.in_shared = std::exchange(box, box + pitch);
  return rows;
}

void round_to_tf32(Transit& transit, const Row& row) {
  for (u64 at = row.first; at < row.end; at += sizeof(u32)) {
    const double value = decode_float(kFloatFormat, element_at(&transit.bytes[at], sizeof(u32)));
    const auto rounded = static_cast<u32>(encode_float(kTf32Format, value) << 13);
    std::memcpy(&transit.bytes[at], &rounded, sizeof rounded);
  }
}

// Returns how many bytes the mbarrier is to be credited with.
s64 load_box(const Accessor& engine, const TensorMap& map, const Corner& corner, u32 box) {
  Transit transit(map);
  const u16 fill = map.fills_with_nan ? kNanFill : 0;
  const std::vector<Row> rows = rows_of(map, corner, box);
  for (const Row& row : rows) {
    if (row.end - row.first != transit.size) {
      for (u32 at = 0; at < transit.size; at += sizeof fill)
        std::memcpy(&transit.bytes[at], &fill, sizeof fill);
      std::ranges::fill(transit.marks, Mark{});
    }
    if (row.first != row.end)
      transit.read(engine, Space::Global, row.in_global + row.first, row.first,
                   row.end - row.first);
    if (map.data_type >= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32) round_to_tf32(transit, row);
    for (u32 at = 0; at < transit.size; at += kChunkBytes) {
      transit.write(engine, Space::Shared, swizzled(row.in_shared + at, span_of(map)), at,
                    kChunkBytes);
    }
  }
  return static_cast<s64>(rows.size() * transit.size);
}

Type element_type(const TensorMap& map) {
  const auto bits = static_cast<u8>(8 * map.element_bytes);
  if (map.data_type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16) return {Kind::BFloat, bits};
  if (map.data_type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16) return {Kind::Float, bits};
  const bool is_signed = map.data_type == CU_TENSOR_MAP_DATA_TYPE_INT32 ||
                         map.data_type == CU_TENSOR_MAP_DATA_TYPE_INT64;
  return {is_signed ? Kind::Signed : Kind::Unsigned, bits};
}

u64 reduced(Reduction reduction, const TensorMap& map, u64 old, u64 given) {
  const Type type = element_type(map);
  if (!type.is_integer() && reduction <= Reduction::Max) {
    const arithmetic::Form form{.type = type,
                                .flush = map.data_type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ ||
                                         map.data_type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ};
    const double a = float_value(form, old), b = float_value(form, given);
    return float_result(form, reduction == Reduction::Add   ? a + b
                              : reduction == Reduction::Min ? std::fmin(a, b)
                                                            : std::fmax(a, b));
  }
  const bool less = arithmetic::integer_value(given, type) < arithmetic::integer_value(old, type);
  const u64 results[] = {old + given,
                         less ? given : old,
                         less ? old : given,
                         old >= given ? 0 : old + 1,
                         old == 0 || old > given ? given : old - 1,
                         old & given,
                         old | given,
                         old ^ given};
  return results[static_cast<int>(reduction)];
}

void store_box(Accessor engine, const TensorMap& map, const Corner& corner, u32 box,
               Reduction reduction) {
  Transit transit(map), old(map);
  Accessor writer = engine;
  if (reduction != Reduction::None) writer.strength = Strength::Atomic;
  for (const Row& row : rows_of(map, corner, box)) {
    if (row.first == row.end) continue;
    // The engine writes whole chunks, even where the tensor's rows end partway through one. What
    // goes into that padding need not be defined.
    const u64 end = round_up(row.end, kChunkBytes);
    for (u32 at = 0; at < end; at += kChunkBytes) {
      transit.read(engine, Space::Shared, swizzled(row.in_shared + at, span_of(map)), at,
                   kChunkBytes);
    }
    std::fill_n(transit.marks.data() + row.end, end - row.end, Mark{});
    if (reduction != Reduction::None) {
      old.read(writer, Space::Global, row.in_global, 0, end);
      for (u64 at = 0; at < end; at += map.element_bytes) {
        if (at < row.end)
          require_defined(engine.warp, engine.instruction, taint_from(&old.marks[at], 1),
                          "an atomic");
        const u64 result = reduced(reduction, map, element_at(&old.bytes[at], map.element_bytes),
                                   element_at(&transit.bytes[at], map.element_bytes));
        std::memcpy(&transit.bytes[at], &result, map.element_bytes);
      }
    }
    // A row is not a struct, so no undefined byte of it may pass for padding.
    for (Mark& mark : transit.marks) mark.origin |= mark ? origin_id::kComputed : 0;
    transit.write(writer, Space::Global, row.in_global, 0, end);
  }
}

TensorMap read_map(const Accessor& issuer, u64 address, unsigned rank) {
  std::array<std::byte, sizeof(TensorMap)> bytes;
  std::array<Mark, sizeof(TensorMap)> marks;
  const MemoryRange range =
      locate(issuer, Space::Generic, address, bytes.size(), kMapAlignment, AccessKind::Read);
  const bool undefined = read_memory(issuer, range, bytes.data(), marks.data());
  const auto map = std::bit_cast<TensorMap>(bytes);
  if (undefined || range.space != Space::Global || !map.is_intact() || map.rank != rank) {
    fail(issuer, FindingKind::InvalidPointer, Fault::IllegalAddress,
         "this is not a tensor map with as many dimensions as the copy has, in global or parameter "
         "memory",
         "check that cuTensorMapEncodeTiled succeeds, and pass the map as a `const "
         "__grid_constant__` parameter.");
  }
  if (map.interleaved != 0)
    report_unsupported(issuer.warp, issuer.instruction, "an interleaved tensor map");
  return map;
}

void copy_for_lane(const Accessor& issuer, u64 box, u64 map_address) {
  auto& [warp, instruction, lane, strength, background] = issuer;
  const auto& copy = instruction.detail<TensorCopy>();
  const TensorMap map = read_map(issuer, map_address, copy.rank);
  const Operand* source = &instruction.sources[kCorner];
  Corner corner{};
  for (unsigned i = 0; i < copy.rank; ++i)
    corner[i] = static_cast<s32>(warp.read_lane(*source++, lane));
  if (box % kBoxAlignment != 0 || corner[0] * map.element_bytes % kChunkBytes != 0) {
    fail(issuer, FindingKind::Misaligned, Fault::MisalignedAddress,
         "a tensor copy's box must start at a multiple of 128 bytes in shared memory, and of 16 "
         "bytes along the tensor's row",
         "declare the shared array with __align__(128), and round the innermost coordinate down.");
  }
  if (!copy.loads) {
    if (std::ranges::min(corner) < 0) {
      fail(issuer, FindingKind::OutOfBounds, Fault::IllegalAddress,
           "a tensor store starts at a negative coordinate",
           "only loads may start outside the tensor, so start the box at 0.");
    }
    const Epoch epoch = issue_in_group(warp, Engine::Bulk, lane);
    return store_box({warp, instruction, lane, strength, &epoch}, map, corner,
                     static_cast<u32>(box), copy.reduction);
  }
  const u64 mbarrier = warp.read_lane(source[0], lane) + copy.mbarrier_offset;
  const u16 blocks = copy.multicast ? static_cast<u16>(warp.read_lane(source[1], lane)) : 1;
  for (const unsigned rank : EachLane{blocks}) {
    const auto in_block = [&](u64 address) {
      const SharedAddress own{static_cast<u32>(address)};
      return copy.multicast ? own.in_block(rank).bits : own.bits;
    };
    const MbarrierAt completion = find_mbarrier(issuer, Space::Shared, in_block(mbarrier));
    const Epoch epoch = completion.epoch();
    completion.complete_bytes(
        load_box({warp, instruction, lane, strength, &epoch}, map, corner, in_block(box)));
  }
}

const Instruction* run_copy(Warp& warp, const Instruction* instruction) {
  const auto& copy = instruction->detail<TensorCopy>();
  for (const Operand source : instruction->sources)
    require_defined(warp, *instruction, source, "an address");
  for (const unsigned lane : EachLane{warp.active}) {
    copy_for_lane({warp, *instruction, lane},
                  warp.read_lane(instruction->sources[kBox], lane) + copy.box_offset,
                  warp.read_lane(instruction->sources[kMap], lane) + copy.map_offset);
  }
  return instruction + 1;
}

template <bool Reduces>
void decode_copy(Decoder& decoder) {
  TensorCopy copy;
  copy.rank = decoder.take_one_of({"1d", "2d", "3d", "4d", "5d"}) + 1;
  copy.loads = take_space(decoder) == Space::Shared;
  take_space(decoder);
  decoder.take("tile");
  take_cache_hints(decoder);
  if (Reduces) {
    copy.reduction = static_cast<Reduction>(
        decoder.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor"}));
  }
  const size_t tensor = copy.loads ? 1 : 0;
  copy.box_offset = decoder.address(1 - tensor);
  copy.map_offset = decoder.address(tensor);
  const std::vector<ptx::Operand>& items = decoder.operand(tensor).items;
  require(copy.rank != 0 && items.size() == 2 && items[1].items.size() == copy.rank,
          "coordinates of this form");
  for (const ptx::Operand& coordinate : items[1].items) decoder.source(coordinate, ptx::kB32);
  require(decoder.take(copy.loads ? "mbarrier::complete_tx::bytes" : "bulk_group"),
          "this way of completing");
  if (copy.loads) copy.mbarrier_offset = decoder.address(2);
  copy.multicast = copy.loads && decoder.take("multicast::cluster");
  if (copy.multicast) decoder.source(3, ptx::kB32);
  decoder.attach(copy);
  decoder.emit(run_copy, Flow::Handled, Reduces ? kNeedsOneCore : 0);
}

}  // namespace

void add_tensor_copy_opcodes(OpcodeTable& table) {
  table["cp.async.bulk.tensor"] = decode_copy<false>;
  table["cp.reduce.async.bulk.tensor"] = decode_copy<true>;
}

}  // namespace cudasim::matrix
