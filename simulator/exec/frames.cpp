#include "exec/frames.h"

#include <utility>

#include "exec/explain/explain.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

constexpr u32 kDeepestCalls = 1 << 15;
constexpr u32 kReturnBytes = 16;  // what a call takes even if it saves no register

u64 frame_bytes_on_gpu(Worker& worker, const Function& function) {
  const std::scoped_lock held(worker.pass.shadows_lock);
  const auto& assemble = worker.launch.request.assembly;
  if (const ptx::Assembly* assembly = assemble ? assemble() : nullptr) {
    const auto found = assembly->frame_bytes.find(function.source->name);
    if (found != assembly->frame_bytes.end()) return found->second;
  }
  return function.unwritten_bytes;
}

u64 stack_bytes_on_gpu(Worker& worker, Frame& frame) {
  if (frame.caller != nullptr && frame.gpu_stack_bytes == 0) {
    frame.gpu_stack_bytes =
        frame_bytes_on_gpu(worker, *frame.function) + stack_bytes_on_gpu(worker, *frame.caller);
  }
  return frame.gpu_stack_bytes;
}

// The driver gives a kernel whatever stack its calls need, unless they recur.
void check_stack_limit(Warp& warp, Frame& frame) {
  const Frame* same = frame.caller;
  while (same != nullptr && same->function != frame.function) same = same->caller;
  if (same == nullptr) return;
  const u64 bytes = stack_bytes_on_gpu(*warp.worker, frame);
  if (bytes > warp.worker->launch.request.stack_bytes) report_stack_limit(warp, frame, bytes);
}

[[gnu::noinline]] void prepare_stack(Warp& warp, Frame& frame) {
  const Function& function = *frame.function;
  const Launch& launch = warp.worker->launch;
  if (frame.depth > kDeepestCalls ||
      frame.stack_offset + function.stack_bytes > LocalAddress::kLargestStack) {
    report_stack_overflow(warp, frame.call != nullptr ? *frame.call : function.code.front(),
                          frame.lanes, frame.depth);
  }
  if (frame.caller != nullptr) {
    frame.stack_bound = frame.caller->stack_bound + function.stack_bytes +
                        function.register_bytes / kWarpSize + kReturnBytes;
    if (frame.stack_bound > launch.request.stack_bytes) check_stack_limit(warp, frame);
  }
  warp.extras->stacks.open_frame(frame.lanes, frame.stack_offset, function.stack_bytes,
                                 launch.checked ? function.unwritten_bytes : 0);
}

[[gnu::noinline]] void fit_to(const Function& function, Frame& frame) {
  frame.function = &function;
  frame.end = &function.code.back();
  frame.registers.resize(std::max(frame.registers.size(), function.register_bytes / sizeof(Slot)));
}

[[gnu::noinline]] void unset_registers(const Worker& worker, Frame& frame) {
  frame.taints.clear();
  for (const Operand unset : frame.function->read_before_written) {
    std::fill_n(&frame.registers[unset.offset / sizeof(Slot)], unset.wide ? 2 : 1, Slot{});
    if (worker.launch.checked) frame.taints.set_whole(unset, frame.lanes, {}, frame.lanes);
  }
}

[[gnu::noinline]] Frame* new_frame(Worker& worker) { return &worker.frames.emplace_back(); }

}  // namespace

Frame* open_frame(Warp& warp, const Function& function, LaneMask lanes, const Instruction* call) {
  Worker& worker = *warp.worker;
  Frame& frame = worker.spare_frame != nullptr ? *worker.spare_frame : *new_frame(worker);
  worker.spare_frame = frame.next_spare;
  if (frame.function != &function) [[unlikely]]
    fit_to(function, frame);
  Frame* const caller = call != nullptr ? warp.frame : nullptr;
  frame.caller = caller;
  frame.call = call;
  frame.lanes = lanes;
  frame.depth = caller != nullptr ? caller->depth + 1 : 0;
  frame.stack_offset = caller != nullptr ? caller->stack_offset + caller->function->stack_bytes : 0;
  frame.stack_bound = frame.gpu_stack_bytes = 0;
  if (!frame.taints.unused() || !function.read_before_written.empty())
    unset_registers(worker, frame);
  if (function.stack_bytes != 0 || call != nullptr) prepare_stack(warp, frame);
  return &frame;
}

void leave_frame(Warp& warp, Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) frame.next_spare = std::exchange(warp.worker->spare_frame, &frame);
}

}  // namespace cudasim
