#include "exec/block.h"

#include <utility>

#include "exec/frames.h"
#include "exec/operand_files.h"
#include "exec/worker.h"

namespace cudasim {

Block::Block(Worker& owner, u32 own_slot)
    : worker(owner),
      slot(own_slot),
      warps(owner.launch.warps),
      extras(owner.launch.warps),
      file(owner.launch.kernel.invariants.bytes(OperandFile::Block) / sizeof(Slot)),
      shared_storage(owner.launch.shared_bytes / sizeof(Slot) + 1),
      shared(bytes_of(shared_storage)),
      arrays(owner.launch.shared_arrays.size()),
      prefilter(*this) {
  shared_marks.resize(owner.launch.shared_bytes);
  for (u32 index = 0; index < warps.size(); ++index) {
    Warp& warp = warps[index];
    warp.files = {nullptr, bytes_of(worker.launch.launch_file), bytes_of(file),
                  bytes_of(worker.launch.thread_files[index])};
    warp.sites = worker.sites.data();
    warp.block = this;
    warp.worker = &worker;
    warp.index = index;
    warp.extras = &extras[index];
  }
}

void Block::start(Cluster& within, Dim3 at) {
  const Launch& launch = worker.launch;
  cluster = &within;
  position = at;
  number = static_cast<u32>(launch.request.grid.index_of(at));
  alive_threads = launch.threads;
  has_ready_warps = true;
  has_fenced = has_polled = false;
  ticks = 0;
  split_barrier.reset();
  for (const unsigned id : EachLane{std::exchange(barriers_in_use, 0)}) barriers[id] = {};
  fill_operand_file(OperandFile::Block, {launch, at}, bytes_of(file));
  prefilter.start_block();
  worker.prefilter.start_block(*this);
  mbarriers.clear();
  // So that what an undefined value happens to be does not depend on the block before.
  std::memset(shared, 0, launch.shared_bytes);
  for (size_t index = 0; index < arrays.size(); ++index) {
    const SharedArray& array = launch.shared_arrays[index];
    const bool unwritten = launch.checked && !array.starts_zeroed;
    arrays[index] = {unwritten ? array.bytes : 0};
    unwritten ? shared_marks.reset(array.offset, array.bytes)
              : shared_marks.define(array.offset, array.bytes);
  }
  for (const auto& observer : worker.observers.all) observer->on_block_start(id());

  const Function& entry = launch.kernel.functions.front();
  for (Warp& warp : warps) {
    warp.extras->reset();
    warp.alive = kAllLanes >> (kWarpSize - std::min(kWarpSize, launch.threads - warp.thread(0)));
    warp.frame = nullptr;
    Frame* const frame = open_frame(warp, entry, warp.alive, nullptr);
    warp.paths.push_back({entry.code.data(), frame, warp.alive, Path::State::Ready});
  }
}

}  // namespace cudasim
