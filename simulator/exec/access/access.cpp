#include "exec/access/access.h"

#include "exec/explain/explain.h"
#include "exec/undefined/memory_marks.h"
#include "exec/worker.h"
#include "memory/device_memory.h"

namespace cudasim {
namespace {

bool within_array(const MemoryRange& range) {
  const auto into = static_cast<u64>(range.offset - range.array_offset);
  return into <= range.array_bytes && range.bytes <= range.array_bytes - into;
}

void find_global(Warp& warp, u64 address, MemoryRange& range) {
  Worker& worker = *warp.worker;
  Allocation* allocation = worker.last_allocation;
  if (allocation == nullptr || !allocation->holds(address, range.bytes)) {
    allocation = device_memory().find(address);
    if (allocation == nullptr) return;
    worker.last_allocation = allocation;
  }
  range.allocation = allocation;
  range.offset = static_cast<s64>(address - allocation->address);
  range.array_bytes = allocation->size;
  const Launch& launch = worker.launch;
  const bool reachable = allocation->host_visible() || allocation->device == launch.kernel.device ||
                         (launch.request.peer_devices >> allocation->device & 1) != 0;
  const bool freed =
      allocation->kind == MemoryKind::Heap && worker.pass.heap_freed.contains(allocation->address);
  if (reachable && !freed && within_array(range)) range.data = allocation->data + range.offset;
}

void find_shared(Warp& warp, SharedAddress address, MemoryRange& range) {
  const std::vector<SharedArray>& arrays = warp.worker->launch.shared_arrays;
  Block* block = warp.block;
  if (address.names_a_block()) {
    std::deque<Block>& blocks = warp.block->cluster->blocks;
    const bool present =
        address.block_rank() < blocks.size() && blocks[address.block_rank()].alive_threads != 0;
    block = present ? &blocks[address.block_rank()] : nullptr;
  }
  if (block != nullptr) range.slot = block->slot;
  range.offset = address.offset();
  range.array = address.array();
  if (range.array >= arrays.size()) return;
  range.array_offset = arrays[range.array].offset;
  range.array_bytes = arrays[range.array].bytes;
  if (block != nullptr && within_array(range)) range.data = block->shared + range.offset;
}

void find_local(Warp& warp, unsigned lane, LocalAddress address, MemoryRange& range) {
  WarpExtras& extras = *warp.extras;
  range.offset = address.offset();
  range.array_offset = address.start();
  range.array_bytes = address.size();
  const u32 in_use = warp.frame->stack_offset + warp.frame->function->stack_bytes;
  if (space_of(address.bits) == Space::Local && within_array(range) &&
      address.start() + address.size() <= in_use) {
    range.data = extras.stacks.bytes() + extras.stacks.place(lane, static_cast<u32>(range.offset));
  }
}

// Saves what a write will change, and has the prefilter look at the access. Returns the size of a
// word if the array is left to the exact check, and else 0.
unsigned check_access(const Accessor& accessor, const MemoryRange& range, bool writes) {
  Warp& warp = accessor.warp;
  Worker& worker = *warp.worker;
  if (range.space == Space::Local) return 0;
  // An atomic is tagged once, at its read.
  const bool is_atomic = accessor.instruction.kind == InstructionClass::Atomic;
  const bool needs_tags = worker.launch.checked && !(is_atomic && writes);
  const u32 uses = uses_of(accessor, range.space, writes || is_atomic);
  if (range.space == Space::Shared) {
    const Kernel& kernel = worker.launch.kernel;
    const bool passes = needs_tags ? warp.block->prefilter.check(accessor, range,
                                                                 static_cast<Uses>(uses & kOwnUses))
                                   : kernel.shared_levels[range.array] != CheckLevel::Exact;
    return passes ? 0 : kernel.narrowest_shared_store;
  }
  Allocation& allocation = *range.allocation;
  AllocationUse& use = worker.prefilter.prepare(
      allocation, range.offset, range.bytes, writes || is_atomic,
      accessor.strength == Strength::Atomic, std::has_single_bit(warp.active));
  const bool tags = needs_tags && use.is_tracked();
  if (writes) note_store_width(allocation, accessor.instruction, range.bytes);
  for_each_page(range.offset, writes || tags ? range.bytes : 0, [&](u64 from, u64 count) {
    const PageLock lock(worker.undo_log, allocation, from);
    if (writes) worker.undo_log.will_write(allocation, from, count);
    const Shape::Run run{0, static_cast<u8>(accessor.lane), 1, false};
    if (tags)
      worker.prefilter.check(warp, use, from, count, {&run, 1}, uses,
                             accessor.background != nullptr);
  });
  return use.level == CheckLevel::Exact ? 1U << use.word_shift : 0;
}

Suspicion report_access(const Accessor& accessor, const MemoryRange& range, const std::byte* value,
                        bool writes, unsigned exact_word_bytes, bool undefined) {
  const Warp& warp = accessor.warp;
  const Worker& worker = *warp.worker;
  warp.worker->was_exact = exact_word_bytes != 0;
  if (worker.observers.of_accesses.empty()) return {};
  Access access{id_of(warp),
                accessor.lane,
                accessor.instruction,
                user_line(warp, accessor.instruction),
                writes,
                accessor.strength,
                accessor.background,
                range,
                value,
                exact_word_bytes,
                undefined};
  for (Observer* observer : worker.observers.of_accesses) observer->on_access(access);
  return access.suspicion;
}

}  // namespace

Lanes<u64> lane_addresses(Warp& warp, const Instruction& instruction, size_t index, s64 offset) {
  const Operand base = instruction.sources[index];
  if (warp.reads_undefined) require_defined(warp, instruction, base, "an address");
  Lanes<u64> addresses;
  if (instruction.access.scale != 0) {
    const Lanes<u32>& indices = warp.read<u32>(base);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] =
          indexed_address(warp, instruction, indices[lane]) + static_cast<u64>(offset);
    }
    return addresses;
  }
  if (base.wide) {
    const Lanes<u64>& given = warp.read<u64>(base);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      addresses[lane] = given[lane] + static_cast<u64>(offset);
    return addresses;
  }
  const Lanes<u32>& given = warp.read<u32>(base);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = given[lane] + static_cast<u32>(offset);
  return addresses;
}

MemoryRange find_range(Warp& warp, unsigned lane, Space space, u64 address, u64 bytes) {
  MemoryRange range;
  range.space = space == Space::Generic ? space_of(address) : space;
  range.bytes = bytes;
  if (range.space == Space::Global) {
    find_global(warp, address, range);
  } else if (range.space == Space::Shared) {
    find_shared(warp, {static_cast<u32>(address)}, range);
  } else {
    find_local(warp, lane, {address}, range);
  }
  return range;
}

MemoryRange locate(const Accessor& accessor, Space space, u64 address, u64 bytes, u64 alignment,
                   AccessKind touch) {
  MemoryRange range = find_range(accessor.warp, accessor.lane, space, address, bytes);
  range.element_bytes = accessor.instruction.access.element_bytes;
  if (range.data == nullptr) [[unlikely]] {
    // A read past a shared array is judged later, by what becomes of the value.
    const bool deferred =
        range.space == Space::Shared && range.slot != kNoSlot && touch == AccessKind::Read;
    if (!deferred) report_bad_address(accessor, range, address, touch);
  } else if ((address & (alignment - 1)) != 0) [[unlikely]] {
    report_misaligned(accessor, range, alignment, touch);
  } else if (touch != AccessKind::Read && range.allocation != nullptr &&
             range.allocation->read_only()) {
    report_read_only(accessor, range);
  }
  return range;
}

// An atomic for one block is as bad as a plain write to any other.
u32 uses_of(const Accessor& accessor, Space space, bool writes) {
  // A volatile store may be data that needs a fence, or half of an update, which only the exact
  // check can tell.
  const bool is_strong =
      accessor.strength == Strength::Atomic ||
      (accessor.strength == Strength::Volatile && space == Space::Global && !writes);
  if (!is_strong) return in_both_fields(writes ? kPlainWrite : kPlainRead);
  const Scope scope = accessor.instruction.semantics.scope;
  if (space == Space::Shared && scope == Scope::Block &&
      accessor.warp.block->cluster->blocks.size() > 1)
    return in_both_fields(kPlainWrite);
  const bool is_narrow = space == Space::Global && scope != Scope::Device;
  return in_both_fields(writes ? kStrongWrite : kStrongRead) | (is_narrow ? kGroupUses : 0);
}

void note_store_width(Allocation& allocation, const Instruction& store, u64 bytes) {
  constexpr u64 kWidestPadding = 16;
  const auto raise = [](std::atomic<u8>& widest, u64 width) {
    for (u8 old = widest.load(std::memory_order_relaxed);
         old < width && !widest.compare_exchange_weak(old, static_cast<u8>(width));) {
    }
  };
  // The toolkit moves structs word by word.
  raise(allocation.widest_store,
        (store.traits & kFromLibrary) != 0 ? kWidestPadding : std::min(bytes, kWidestPadding));
  raise(allocation.widest_element, store.access.element_bytes);
}

bool read_memory(const Accessor& accessor, const MemoryRange& range, std::byte* bytes,
                 Mark* marks) {
  const auto mark = [&](u64 first, u64 end, const Origin& origin) {
    const Taint taint = new_origin(accessor, origin);
    std::fill(marks + first, marks + end, Mark{taint.origin, static_cast<u8>(taint.bits)});
    return true;
  };
  if (range.data == nullptr) [[unlikely]] {
    std::fill_n(bytes, range.bytes, std::byte{});
    return range.space == Space::Shared && mark(0, range.bytes, {Origin::Cause::PastArray, range});
  }
  const unsigned exact_word_bytes = check_access(accessor, range, false);
  std::memcpy(bytes, range.data, range.bytes);
  const bool undefined = read_marks(accessor, range, marks);
  const Suspicion suspicion =
      report_access(accessor, range, bytes, false, exact_word_bytes, undefined);
  if (suspicion.observer == nullptr) return undefined;
  if (!undefined) std::fill_n(marks, range.bytes, Mark{});
  return mark(suspicion.first, suspicion.end, {Origin::Cause::Suspected, range, suspicion});
}

void write_memory(const Accessor& accessor, const MemoryRange& range, const std::byte* bytes,
                  const Mark* marks) {
  if (range.data == nullptr) return;
  report_access(accessor, range, bytes, true, check_access(accessor, range, true),
                marks != nullptr && std::any_of(marks, marks + range.bytes, [](Mark mark) {
                  return (mark.origin & origin_id::kUndefined) != 0;
                }));
  std::memcpy(range.data, bytes, range.bytes);
  write_marks(accessor, range, marks);
}

}  // namespace cudasim
