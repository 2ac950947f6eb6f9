// wgmma. Each warp of the warpgroup works out its own 16 rows at once, but as an engine that has to
// be waited for: until then its reads of shared memory race with writes, and its sums are
// undefined.
#include <algorithm>

#include "exec/access/access.h"
#include "exec/explain/explain.h"
#include "exec/instructions/async_copy.h"
#include "exec/instructions/matrix/decoding.h"
#include "exec/instructions/matrix/swizzle.h"
#include "exec/sync.h"

namespace cudasim::matrix {
namespace {

constexpr unsigned kWarpsInGroup = 4;
constexpr unsigned kRowsPerWarp = 16;

// The sources are these, then A's descriptor or registers, then the old sums.
constexpr size_t kKeepsSums = 0, kDescriptorOfB = 1, kFirstOfA = 2;

struct GroupProduct {
  Product product;
  Fragment a, sums;
  bool a_in_registers;
  bool a_transposed = false, b_transposed = false;
};

// A line is a row of A or a column of B. Transposed, neighbours in memory are in neighbouring
// lines.
struct SharedOperand {
  SharedOperand(u64 descriptor, Type element, bool is_transposed)
      : start(field(descriptor)),
        leading_bytes(field(descriptor >> 16)),
        stride_bytes(field(descriptor >> 32)),
        first_row((descriptor >> 49) & 7),
        span_bytes(descriptor >> 62 == 0 ? kChunkBytes : 256U >> (descriptor >> 62)),
        element_bytes(element.bytes()),
        transposed(is_transposed) {}

  static u32 field(u64 bits) { return static_cast<u32>(bits & 0x3fff) * kChunkBytes; }

  // Of the chunk that starts with this element.
  u32 offset(u32 line, u32 k) const {
    const bool plain = span_bytes == kChunkBytes;
    const u32 row = transposed ? k : line, along = (transposed ? line : k) * element_bytes;
    // Tiles are 8 rows of one span. The two distances in the descriptor are between tiles.
    const u32 tile_down = transposed && plain ? leading_bytes : stride_bytes;
    const u32 tile_along = transposed && plain ? stride_bytes : leading_bytes;
    const u32 offset = row / 8 * tile_down + row % 8 * span_bytes +
                       (along >> std::countr_zero(span_bytes)) * tile_along +
                       (along & (span_bytes - 1));
    return swizzled(start + offset, span_bytes, first_row);
  }

  u32 start, leading_bytes, stride_bytes, first_row, span_bytes, element_bytes;
  bool transposed;
};

// A descriptor has no room for the identity of its array, so that is found from the offset.
u32 array_at(const Warp& warp, u32 offset) {
  const std::vector<SharedArray>& arrays = warp.worker->launch.shared_arrays;
  for (u32 array = 1; array < arrays.size(); ++array) {
    if (offset - arrays[array].offset < arrays[array].bytes) return array;
  }
  return 0;
}

void read_operand(const Accessor& engine, const SharedOperand& operand, Role role, u32 first_line,
                  Matrix& matrix) {
  const bool is_a = role == Role::A;
  const u32 lines = is_a ? matrix.rows : matrix.columns,
            depth = is_a ? matrix.columns : matrix.rows;
  const u32 line_cells = is_a ? depth : 1, k_cells = is_a ? 1 : lines;
  const u32 size = operand.element_bytes, per_chunk = kChunkBytes / size;
  const u32 cell_step = operand.transposed ? line_cells : k_cells;
  const u32 array = array_at(engine.warp, operand.start);
  std::array<std::byte, kChunkBytes + sizeof(u64)> data{};
  std::array<Mark, kChunkBytes> marks;
  for (u32 line = 0; line < lines; line += operand.transposed ? per_chunk : 1) {
    for (u32 k = 0; k < depth; k += operand.transposed ? 1 : per_chunk) {
      const u32 address = SharedAddress::of(array, operand.offset(first_line + line, k)).bits;
      const MemoryRange range =
          locate(engine, Space::Shared, address, kChunkBytes, kChunkBytes, AccessKind::Read);
      const bool undefined = read_memory(engine, range, data.data(), marks.data());
      u32 cell = line * line_cells + k * k_cells;
      for (u32 at = 0; at < kChunkBytes; at += size, cell += cell_step) {
        matrix.bits[cell] = element_at(&data[at], size);
        if (undefined) matrix.mark_undefined(cell, taint_from(&marks[at], size));
      }
    }
  }
}

// The four warps share one engine. Lane 0 keeps each warp's count of its groups.
u32 open_group(const Warp& warp) { return issue_in_group(warp, Engine::Matrix, 0).time; }

// Whether this is the origin of a sum that has only been copied since a wgmma before `time` made
// it.
bool is_pending_sum(Worker& worker, u32 id, u32 time) {
  if (id == 0 || (id & origin_id::kComputed) != 0) return false;
  const Origin& origin = worker.origins[id];
  return origin.cause == Origin::Cause::PendingSum && origin.detail < time;
}

u64 uniform_value(Warp& warp, const Instruction& instruction, size_t index) {
  require_defined(warp, instruction, instruction.sources[index], "a wgmma");
  return warp.read_lane(instruction.sources[index], 0);
}

// On a GPU a shared address fits its field as it is, so some programs do not mask it. Here that
// adds the address's bias to a reserved bit, and the array's number to the next field.
u64 descriptor_in(Warp& warp, const Instruction& instruction, size_t index) {
  const u64 descriptor = uniform_value(warp, instruction, index);
  if ((descriptor & SharedAddress::kBias / kChunkBytes) == 0) return descriptor;
  return descriptor -
         SharedAddress::of(array_at(warp, SharedOperand::field(descriptor)), 0).bits / kChunkBytes;
}

// The PTX ISA also wants a fence whenever the sums' registers have been touched. That cannot be
// judged from PTX, since nvcc moves the setting of a register past the fence in correct programs.
void require_fence(const Accessor& engine) {
  if (engine.warp.extras->has_fenced_wgmma) return;
  if (Finding* finding = add_finding(engine, FindingKind::Race)) {
    finding->what =
        "this wgmma starts with no wgmma.fence before it, to put its registers in order";
    finding->fix = "have all four warps run wgmma.fence before each batch of wgmmas.";
  }
}

const Instruction* run_warpgroup_product(Warp& warp, const Instruction* instruction) {
  require_whole_warp(warp, *instruction);
  const auto& [product, a, sums, a_in_registers, a_transposed, b_transposed] =
      instruction->detail<GroupProduct>();
  const Epoch epoch = issue_in_group(warp, Engine::Matrix, 0);
  const Accessor engine{warp, *instruction, 0, Strength::Plain, &epoch};
  if ((warp.index | (kWarpsInGroup - 1)) >= warp.block->warps.size()) {
    fail(engine, FindingKind::Barrier, Fault::Trap,
         "wgmma needs a warpgroup of four warps, and this block ends before it does",
         "launch a multiple of 128 threads in each block.");
  }
  require_fence(engine);
  synchronise_lanes(warp, kAllLanes);

  Operands& operands = scratch_operands();
  if (a_in_registers) {
    a.gather(warp, &instruction->sources[kFirstOfA], operands.a);
  } else {
    operands.a.reshape(a.rows(), a.columns());
    read_operand(engine, {descriptor_in(warp, *instruction, kFirstOfA), product.a, a_transposed},
                 Role::A, warp.index % kWarpsInGroup * kRowsPerWarp, operands.a);
  }
  operands.b.reshape(a.columns(), sums.columns());
  read_operand(engine, {descriptor_in(warp, *instruction, kDescriptorOfB), product.b, b_transposed},
               Role::B, 0, operands.b);

  Matrix& results = operands.sums;
  if (uniform_value(warp, *instruction, kKeepsSums) != 0) {
    // One wgmma may take its sums straight from another.
    sums.gather(warp, &instruction->sources.back() + 1 - sums.register_count(), results);
    bool undefined = false;
    for (Taint& taint : results.taints) {
      if (taint && is_pending_sum(*warp.worker, taint.origin, epoch.time + 1)) taint = {};
      undefined = undefined || taint;
    }
    if (!undefined) results.taints.clear();
  } else {
    results.reshape(sums.rows(), sums.columns());
    std::ranges::fill(results.bits, 0);
  }
  multiply_add(product, operands);

  const Taint pending =
      new_origin(engine, {.cause = Origin::Cause::PendingSum, .detail = epoch.time});
  sums.scatter(results, instruction->destinations.data(), warp, pending);
  return instruction + 1;
}

const Instruction* run_fence(Warp& warp, const Instruction* instruction) {
  require_whole_warp(warp, *instruction);
  warp.extras->has_fenced_wgmma = true;
  return instruction + 1;
}

const Instruction* run_commit(Warp& warp, const Instruction* instruction) {
  require_whole_warp(warp, *instruction);
  commit_group(warp, Engine::Matrix);
  warp.worker->progressed = true;
  return instruction + 1;
}

void define_finished_sums(Warp& warp, u32 time) {
  const auto is_finished = [&](u32 id) { return is_pending_sum(*warp.worker, id, time); };
  for (Frame* frame = warp.frame; frame != nullptr; frame = frame->caller)
    frame->taints.define_where(is_finished);
  // Debug builds keep their variables on the stack.
  warp.extras->stacks.marks.define_where(is_finished);
}

const Instruction* run_wait(Warp& warp, const Instruction* instruction) {
  require_whole_warp(warp, *instruction);
  const u64 left_pending = instruction->detail<u64>();
  if (open_group(warp) <= left_pending) return instruction + 1;
  const auto time = static_cast<u32>(open_group(warp) - left_pending);
  // Programs let one warp's wait speak for all four, so the others must have read their operands.
  for (const Warp& other : warp.block->warps) {
    if (other.index / kWarpsInGroup != warp.index / kWarpsInGroup || other.alive == 0 ||
        open_group(other) >= time)
      continue;
    warp.block->has_spinning_warps = true;
    warp.park(kAllLanes, instruction, Path::State::Spinning);
    return instruction + 1;
  }
  warp.active = lane_bit(0);
  wait_for_groups(warp, Engine::Matrix, left_pending);
  warp.active = kAllLanes;
  synchronise_lanes(warp, kAllLanes);
  define_finished_sums(warp, time);
  return instruction + 1;
}

void decode_product(Decoder& decoder) {
  take_sync_aligned(decoder);
  Shape shape = take_shape(decoder);
  const Type sum = decoder.take_type();
  Product product{decoder.take_type(), decoder.take_type(), sum, shape.k};
  require(shape.m == kWarpsInGroup * kRowsPerWarp && shape.k * product.a.bits == 256,
          "a matrix of this shape");
  shape.m = kRowsPerWarp;
  check_product(product, shape);
  GroupProduct detail{product,
                      {Role::A, shape, product.a},
                      {Role::Sums, shape, sum},
                      decoder.operand(1).kind == ptx::Operand::Kind::Vector};
  if (sum.is_integer()) {
    detail.product.saturate = decoder.take("satfinite");
  } else {
    detail.product.negated = decoder.integer(4) != decoder.integer(5);
    if (product.a.bits == 8) detail.product.fraction_bits = 13;
  }
  if (product.a.bits == 16) {
    detail.a_transposed = !detail.a_in_registers && decoder.integer(6) != 0;
    detail.b_transposed = decoder.integer(detail.a_in_registers ? 6 : 7) != 0;
  }
  decoder.source(3, ptx::kPredicate);
  decoder.source(2, ptx::kB64);
  if (detail.a_in_registers) {
    take_sources(decoder, 1, detail.a);
  } else {
    decoder.source(1, ptx::kB64);
  }
  take_sources(decoder, 0, detail.sums);
  take_destinations(decoder, 0, detail.sums);
  decoder.attach(std::move(detail));
  decoder.emit(run_warpgroup_product, Flow::Handled, 0);
}

template <Handler Run>
void decode_without_operands(Decoder& decoder) {
  take_sync_aligned(decoder);
  decoder.emit(Run, Flow::Handled, 0);
}

void decode_wait(Decoder& decoder) {
  take_sync_aligned(decoder);
  decoder.attach<u64>(decoder.integer(0));
  decoder.emit(run_wait, Flow::Handled, 0);
}

// Every simulated thread has as many registers as it needs.
void decode_register_limit(Decoder& decoder) {
  decoder.take_one_of({"inc", "dec"});
  decoder.take("u32");
  take_sync_aligned(decoder);
}

}  // namespace

void add_wgmma_opcodes(OpcodeTable& table) {
  table["wgmma.mma_async.sync"] = decode_product;
  table["wgmma.fence"] = decode_without_operands<run_fence>;
  table["wgmma.commit_group"] = decode_without_operands<run_commit>;
  table["wgmma.wait_group"] = decode_wait;
  table["setmaxnreg"] = decode_register_limit;
}

}  // namespace cudasim::matrix
