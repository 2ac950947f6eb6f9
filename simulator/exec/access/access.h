// Checked reads and writes, one lane at a time. Every instruction that touches memory can be built
// from these; plain loads and stores also have a quicker way, for whole requests.
#pragma once

#include "exec/access/accessor.h"
#include "exec/undefined/taint.h"
#include "exec/warp.h"
#include "memory/page.h"

namespace cudasim {

// The address of each active lane: the instruction's source at `index`, plus `offset`.
Lanes<u64> lane_addresses(Warp& warp, const Instruction& instruction, size_t index, s64 offset);

inline u64 indexed_address(const Warp& warp, const Instruction& instruction, u32 index) {
  const auto& access = instruction.access;
  const u64 extended = access.index_is_signed ? static_cast<u64>(static_cast<s32>(index)) : index;
  return warp.read<u64>(access.base)[0] + extended * access.scale;
}

// Finds the array that an address belongs to, without judging the access.
MemoryRange find_range(Warp& warp, unsigned lane, Space space, u64 address, u64 bytes);

// As find_range, but reports a bad address. One that would stop a GPU ends the launch; after any
// other the range's data is null, and reading or writing it does no harm.
MemoryRange locate(const Accessor& accessor, Space space, u64 address, u64 bytes, u64 alignment,
                   AccessKind touch);

// Returns whether any byte is undefined. If so, `marks` has been filled, one for each byte; if not,
// it may not have been.
bool read_memory(const Accessor& accessor, const MemoryRange& range, std::byte* bytes, Mark* marks);

// `marks` is null if every byte is defined.
void write_memory(const Accessor& accessor, const MemoryRange& range, const std::byte* bytes,
                  const Mark* marks);

// As a tag has them. See exec/prefilter/tags.h.
u32 uses_of(const Accessor& accessor, Space space, bool writes);

void note_store_width(Allocation& allocation, const Instruction& store, u64 bytes);

}  // namespace cudasim
