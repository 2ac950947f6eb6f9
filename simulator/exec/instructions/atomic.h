// How atomic and volatile accesses order threads.
#pragma once

#include "exec/access/accessor.h"

namespace cudasim {

// After such a read: learns what was released there, and notes the value in case a loop is polling.
void acquire_from(const Accessor& accessor, const MemoryRange& range, const std::byte* value,
                  bool has_changed_it = false, bool is_ticket = false);

// Before such a write. If true, the lanes have given way, and will run the instruction later.
bool defers_signal(Warp& warp, const Instruction& instruction);

// After such a write: leaves there what the thread has released.
void release_to(const Accessor& accessor, const MemoryRange& range);

// Both, for the active lanes, which lie at the offsets of the site's shape from `lowest`. `seen` is
// null if nothing depends on what was read, and `counts` says that an atomic counts rather than
// waits.
void pass_signals(Warp& warp, const Instruction& instruction, const MemoryRange& lowest,
                  const Lanes<u64>* seen, LaneMask writing, bool counts = false);

}  // namespace cudasim
