// Fences. The simulator never reorders accesses, so they only tell the race checks what is ordered.
#include "exec/instructions/modifiers.h"
#include "exec/instructions/move.h"
#include "exec/instructions/opcodes.h"
#include "exec/sync.h"

namespace cudasim {
namespace {

template <Sync::Kind kKind>
const Instruction* fence(Warp& warp, const Instruction* instruction) {
  if (kKind == Sync::Kind::Fence) warp.block->has_fenced = true;
  notify(warp, kKind, warp.active, {}, instruction->semantics);
  return instruction + 1;
}

// A fence that is restricted to shared memory is taken for a whole one.
void decode_fence(Decoder& decoder) {
  decoder.take_starting("sync_restrict");
  take_semantics(decoder, {Strength::Atomic, Scope::Device, true, true});
  decoder.emit(fence<Sync::Kind::Fence>, Flow::Handled, 0);
}

void decode_init_fence(Decoder& decoder) {
  take_everything(decoder);
  decoder.emit(fence<Sync::Kind::InitFence>, Flow::Handled, 0);
}

// Only shared memory is checked for a missing proxy fence.
void decode_proxy_fence(Decoder& decoder) {
  if (decoder.take_starting("async").empty() || decoder.take("global"))
    return emit_nothing(decoder);
  take_everything(decoder);
  decoder.emit(fence<Sync::Kind::ProxyFence>, Flow::Handled, 0);
}

}  // namespace

void add_fence_opcodes(OpcodeTable& table) {
  table["fence"] = table["membar"] = decode_fence;
  table["fence.proxy"] = table["membar.proxy"] = decode_proxy_fence;
  table["fence.mbarrier_init"] = decode_init_fence;
}

}  // namespace cudasim
