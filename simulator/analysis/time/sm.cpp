#include "analysis/time/sm.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/time/fetch_cache.h"
#include "analysis/time/load_store_unit.h"

namespace cudasim::timing {
namespace {

// Code is fetched in pieces of this many instructions, and this many cycles ahead of their use.
constexpr unsigned kCodePiece = 16, kCodePieceBytes = kCodePiece * kInstructionBytes;
constexpr double kFetchingAhead = 100;

class Sm {
 public:
  Sm(const Card& card, const MachineCode& code, std::span<const RoutedBlock> blocks,
     unsigned resident, u64 l1_bytes, const Prices& prices)
      : rates_(card.rates),
        cycles_per_ns_(card.clock_khz / 1e6),
        code_(code),
        blocks_(blocks),
        block_interval_(card.rates.block_interval * prices.sharers),
        memory_(card, l1_bytes, prices),
        outgrows_code_cache_(code.instructions.size() * kInstructionBytes > rates_.near_code_cache),
        code_cache_(rates_.near_code_cache / kCodePieceBytes,
                    rates_.far_code_cache / kCodePieceBytes),
        constant_cache_(rates_.near_constant_cache / kConstantLineBytes, card.constant_memory),
        slots_(std::min<size_t>(resident, blocks.size())),
        schedulers_(card.schedulers_per_sm) {
    replay_.cycles_by_origin.resize(code.origins.size());
    replay_.clock_readings.resize(blocks.size());
  }

  Replay run() {
    for (BlockSlot& slot : slots_) start_block(slot, rates_.first_instruction_latency);
    for (;;) {
      Scheduler* first = schedulers_.data();
      for (Scheduler& scheduler : schedulers_) {
        if (scheduler.next_look < first->next_look) first = &scheduler;
      }
      if (first->next_look != kNever) {
        look(*first);
      } else if (!release_a_stuck_warp()) {
        return sum_up();
      }
    }
  }

 private:
  void start_block(BlockSlot& slot, double earliest) {
    const RoutedBlock& block = blocks_[started_];
    auto& clock_readings = replay_.clock_readings[started_++];
    double now = starts_.serve(earliest, block_interval_) - block_interval_;
    slot.meetings.assign(block.trace->meetings, {});
    slot.warps.assign(slot.running = block.routes.size(), {});
    clock_readings.resize(slot.running);
    slot.ends = now + block.trace->most_retried_at_one_word * rates_.shared_retry_interval;
    // Blocks start at different schedulers, so that those share the warps, and the first warps,
    // evenly.
    const size_t first_scheduler =
        slot.running % schedulers_.size() == 0 ? started_ : (&slot - slots_.data()) * slot.running;
    for (size_t index = 0; index < slot.warps.size(); ++index) {
      SmWarp& warp = slot.warps[index];
      warp.route = &block.routes[index];
      warp.trace = &block.trace->warps[index];
      for (const u32 event : warp.route->events) {
        if (event >= Route::kPredicatedOff || !warp.trace->events[event].signals) continue;
        ++slot.meetings[warp.trace->events[event].value].missing;
      }
      warp.slot = &slot;
      warp.clock_readings = &clock_readings[index];
      warp.scheduler = (first_scheduler + index) % schedulers_.size();
      warp.place = (&slot - slots_.data()) * kWarpSize + index;
      std::vector<SmWarp*>& others = schedulers_[warp.scheduler].warps;
      others.insert(std::ranges::upper_bound(others, warp.place, std::greater{}, &SmWarp::place),
                    &warp);
      warp.last_issue = now += rates_.warp_start_interval;
    }
    for (SmWarp& warp : slot.warps) {
      if (!prepare(warp, warp.last_issue) && retire(warp, now)) return;
    }
  }

  // Returns whether that ended its block, and so the warp itself may be gone.
  bool retire(SmWarp& warp, double now) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    std::erase(scheduler.warps, &warp);
    if (scheduler.last_issued == &warp) scheduler.last_issued = nullptr;
    BlockSlot& slot = *warp.slot;
    slot.ends = std::max({slot.ends, now, warp.stores_done});
    if (--slot.running != 0) return false;
    if (started_ < blocks_.size()) start_block(slot, slot.ends + rates_.block_turnaround);
    return true;
  }

  // Finds the warp's next instruction, and when its inputs are ready. False if it has no more.
  bool prepare(SmWarp& warp, double earliest) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    if (warp.next == warp.block_end) {
      if (warp.step == warp.route->blocks.size()) return false;
      const u32 marked = warp.route->blocks[warp.step++];
      const SassBlock& block = code_.blocks[marked & ~Route::kDiverged];
      const SassInstruction* const first = &code_.instructions[block.first];
      if (warp.next != nullptr && warp.next != first) {
        earliest += rates_.jump_latency;
        scheduler.next_look =
            std::max(scheduler.next_look, scheduler.free_at += rates_.jump_interval);
        busy(Resource::Issue) += rates_.jump_interval;
      }
      if (marked >= Route::kDiverged) earliest += rates_.divergence_latency;
      warp.next = first;
      warp.block_end = first + (block.end - block.first);
    }
    const SassInstruction& sass = *warp.next;
    if (outgrows_code_cache_) earliest = fetch(sass, earliest);
    for (const unsigned index : EachLane{sass.waits_for}) {
      if (warp.scoreboards[index].latest.at > earliest) {
        warp.cause = warp.scoreboards[index].latest;
        earliest = warp.cause.at;
      }
    }
    warp.pipe = pipe_of(sass.op);
    warp.ready = earliest;
    scheduler.next_look = std::min(scheduler.next_look, std::max(earliest, scheduler.free_at));
    return true;
  }

  // Returns when the instruction is there. The first time round, fetching ahead keeps up.
  double fetch(const SassInstruction& sass, double now) {
    using enum FetchCache::Found;
    const auto found = code_cache_.fetch((&sass - code_.instructions.data()) / kCodePiece);
    if (found == Near || found == NeverFetched) return now;
    return code_fetches_.serve(
        now, kCodePiece * (found == Far ? rates_.far_code_interval : rates_.evicted_code_interval));
  }

  // Issues from the same warp as last time if that can go, or else from the first that can, or
  // else notes when one will be able to.
  void look(Scheduler& scheduler) {
    const double now = scheduler.next_look;
    const auto can_go_at = [&](const SmWarp& warp) {
      return std::max(warp.ready, scheduler.pipe_free_at[static_cast<u8>(warp.pipe)]);
    };
    if (scheduler.last_issued != nullptr && can_go_at(*scheduler.last_issued) <= now)
      return issue(scheduler, *scheduler.last_issued, now);
    SmWarp* chosen = nullptr;
    double soonest = kNever;
    for (SmWarp* warp : scheduler.warps) {
      const double at = can_go_at(*warp);
      if (at >= soonest) continue;
      soonest = at;
      chosen = warp;
      if (at <= now) break;
    }
    scheduler.next_look = std::max(soonest, now);
    if (soonest <= now) issue(scheduler, *chosen, now);
  }

  void issue(Scheduler& scheduler, SmWarp& warp, double now) {
    const SassInstruction& sass = *warp.next++;
    // A bank gives one register a cycle. The scheduler stops once one is over a cycle behind.
    const bool goes_on = std::exchange(scheduler.last_issued, &warp) == &warp;
    scheduler.free_at = now + 1;
    for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
      double& free_at = scheduler.bank_free_at[bank];
      free_at = std::max(free_at, now) + (goes_on ? sass.reads_unless_kept : sass.reads)[bank];
      scheduler.free_at = std::max(scheduler.free_at, free_at - 1);
    }
    scheduler.next_look = scheduler.free_at;
    busy(Resource::Issue) += scheduler.free_at - now;
    // A wait for inputs is the fault of what makes them, and a wait for a pipe the waiter's own.
    replay_.cycles_by_origin[warp.cause.origin] += warp.ready - warp.last_issue;
    replay_.waited[static_cast<u8>(warp.cause.wait)] += warp.ready - warp.last_issue;
    replay_.cycles_by_origin[sass.origin] += now - warp.ready;
    warp.last_issue = now;
    warp.cause = {now + sass.stall, Wait::Arithmetic, sass.origin};

    const u32 event = takes_event(sass.op) ? warp.route->events[warp.event++] : Route::kNoEvent;
    Result result{now, Wait::Arithmetic, sass.origin}, sources_read = result;
    const Event* const found = event < Route::kPredicatedOff ? &warp.trace->events[event] : nullptr;
    if (event == Route::kPredicatedOff) {
      if (warp.pipe == Resource::L1)
        result.at = sources_read.at = memory_.pass_through(scheduler, now);
    } else if (warp.pipe == Resource::L1) {
      const LoadStoreUnit::Outcome outcome = memory_.access(scheduler, warp, sass, found, now);
      result = outcome.result;
      sources_read.at = outcome.sources_read;
    } else {
      compute(scheduler, warp, sass, found, result);
      sources_read.at = sass.op == Op::CommitCopies ? result.at : (now + result.at) / 2;
    }
    sources_read.wait = warp.pipe == Resource::L1 ? Wait::Cache : result.wait;
    if (sass.result_scoreboard != kNoScoreboard)
      warp.scoreboards[sass.result_scoreboard].add(result);
    if (sass.sources_scoreboard != kNoScoreboard) {
      warp.scoreboards[sass.sources_scoreboard].add(sources_read);
    }
    warp.ready = kNever;
    if (warp.awaited == nullptr && !prepare(warp, warp.cause.at)) retire(warp, now);
  }

  void compute(Scheduler& scheduler, SmWarp& warp, const SassInstruction& sass, const Event* event,
               Result& result) {
    const double now = result.at;
    const auto use_pipe = [&](double interval, double latency) {
      scheduler.pipe_free_at[static_cast<u8>(warp.pipe)] = now + interval;
      busy(warp.pipe) += interval;
      result.at = now + latency;
    };
    const double slow = rates_.special_latency;
    switch (sass.op) {
      case Op::Float:
        return use_pipe(rates_.float_interval, slow);
      case Op::Logic:
      case Op::Vote:
        return use_pipe(rates_.logic_interval, slow);
      case Op::Multiply:
        return use_pipe(rates_.multiply_interval, slow);
      case Op::WideMultiply:
        return use_pipe(2 * rates_.multiply_interval, slow);
      case Op::Half:
        return use_pipe(rates_.half_interval, slow);
      case Op::Double:
        return use_pipe(rates_.double_interval, slow + rates_.double_interval);
      case Op::Special:
        return use_pipe(rates_.special_interval, slow);
      case Op::WideConversion:
        return use_pipe(rates_.wide_conversion_interval, slow);
      case Op::Reduce:
        return use_pipe(rates_.reduce_interval, rates_.reduce_latency);
      case Op::Match:
        return use_pipe(rates_.match_interval, rates_.match_interval + rates_.reduce_latency);
      case Op::Tensor:
        return use_pipe(sass.flops / rates_.tensor_flops, rates_.tensor_latency);
      case Op::DoubleTensor:
        return use_pipe(sass.flops / rates_.double_tensor_flops, rates_.tensor_latency);
      case Op::Constant: {
        const double cycles =
            rates_.constant_interval * (event != nullptr ? event->wavefronts : 0.25);
        return use_pipe(cycles, rates_.constant_latency + cycles + constant_delay(event));
      }
      case Op::WarpgroupTensor: {  // it runs by itself, and reads its operands from shared memory
        const double cycles = sass.flops / rates_.warpgroup_tensor_flops;
        const double read = memory_.l1.serve(now, sass.shared_wavefronts);
        const double done = scheduler.warpgroup_tensor.serve(now, cycles);
        result.at = std::max(read, done) + rates_.warpgroup_tensor_latency;
        busy(Resource::Tensor) += cycles;
        return;
      }
      case Op::WarpgroupWait:
      case Op::WaitForOlder: {
        const Scoreboard& scoreboard =
            warp.scoreboards[std::min(sass.awaited, kWarpgroupScoreboard)];
        return hold(warp, {scoreboard.all_but(sass.may_remain), scoreboard.latest.wait,
                           scoreboard.latest.origin});
      }
      case Op::CommitCopies:
        result = {std::max(now + rates_.shared_latency, warp.copies_done), Wait::Memory,
                  sass.origin};
        return;
      case Op::Fence:
        return hold(warp, {std::max(now, warp.stores_done) + rates_.fence_latency, Wait::Memory,
                           sass.origin});
      case Op::Sleep:
        return hold(warp, {now + (event != nullptr ? event->value * cycles_per_ns_ : 0),
                           Wait::Barrier, sass.origin});
      case Op::Clock:
        if (event != nullptr) read_clock(warp, *event, now);
        return;
      case Op::BulkCopy:
        if (event == nullptr) return;
        warp.copies_done = std::max(warp.copies_done, memory_.to_global(warp, *event, now).at);
        memory_.l1.serve(now, event->line_count);
        if (event->signals) signal(warp, *event, warp.copies_done + rates_.bulk_copy_latency);
        return;
      case Op::Barrier:
      case Op::Mbarrier:
        result.at = now + rates_.shared_latency;
        if (event != nullptr) meet(warp, *event, sass.op == Op::Barrier, now);
        return;
      default:
        result.at = now + rates_.special_register_latency;
    }
  }

  double constant_delay(const Event* event) {
    using enum FetchCache::Found;
    const auto found = event != nullptr ? constant_cache_.fetch(event->value) : Near;
    return found == Near  ? 0
           : found == Far ? rates_.far_constant_latency
                          : rates_.new_constant_latency;
  }

  // A loop that does nothing but read the clock made as many trips as the provisional one needed.
  static void read_clock(SmWarp& warp, const Event& event, double now) {
    std::vector<double>& readings = *warp.clock_readings;
    if (!readings.empty() && (&event)[-1].origin == event.origin) {
      const double step =
          provisional_clock(readings.size() + 1) - provisional_clock(readings.size());
      now = std::max(now, readings.back() + step);
      hold(warp, {now, Wait::Barrier, event.origin});
    }
    readings.push_back(now);
  }

  static void hold(SmWarp& warp, const Result& until) {
    if (until.at > warp.cause.at) warp.cause = until;
  }

  void meet(SmWarp& warp, const Event& event, bool is_barrier, double now) {
    // A barrier goes through L1's queue, behind the warp's own loads and stores.
    double at = std::max(now, memory_.l1.free_at);
    if (is_barrier) at = barriers_.serve(at, rates_.barrier_interval);
    if (event.signals)
      signal(warp, event, event.follows_copies ? std::max(at, warp.copies_done) : at);
    if (!event.awaits) return;
    const Meeting& meeting = warp.slot->meetings[event.value];
    warp.cause.wait = Wait::Barrier;
    warp.cause.at = std::max(warp.cause.at, meeting.at + rates_.barrier_latency);
    if (meeting.missing != 0) warp.awaited = &event;
  }

  void signal(SmWarp& warp, const Event& event, double at) {
    Meeting& meeting = warp.slot->meetings[event.value];
    meeting.at = std::max(meeting.at, at);
    if (--meeting.missing != 0) return;
    for (SmWarp& other : warp.slot->warps) {
      if (other.awaited != nullptr && other.awaited->value == event.value) release(other);
    }
  }

  void release(SmWarp& warp) {
    const double at = warp.slot->meetings[std::exchange(warp.awaited, nullptr)->value].at;
    if (!prepare(warp, std::max(warp.cause.at, at + rates_.barrier_latency))) retire(warp, at);
  }

  // The routes of a block's warps may disagree about its barriers, as when some were cut short.
  bool release_a_stuck_warp() {
    SmWarp* first = nullptr;
    for (const Scheduler& scheduler : schedulers_) {
      for (SmWarp* warp : scheduler.warps) {
        if (first == nullptr || warp->awaited->value < first->awaited->value) first = warp;
      }
    }
    if (first != nullptr) release(*first);
    return first != nullptr;
  }

  double& busy(Resource resource) { return replay_.busy[static_cast<u8>(resource)]; }

  Replay sum_up() {
    for (unsigned pipe = 0; pipe < kPipes; ++pipe)
      replay_.busy[pipe] /= static_cast<double>(schedulers_.size());
    const MemoryPath& path = memory_.path;
    replay_.conflict_cycles = memory_.conflict_cycles;
    busy(Resource::L1) = memory_.l1.busy;
    busy(Resource::Textures) = memory_.textures.busy;
    busy(Resource::L2) = std::max(path.port.busy - path.atomic_cycles, path.l2.busy);
    busy(Resource::Atomics) = path.atomic_cycles;
    busy(Resource::Memory) = path.memory.busy;
    busy(Resource::BlockStarts) = starts_.busy;
    replay_.cycles = std::max(path.port.free_at, path.memory.free_at);
    for (const BlockSlot& slot : slots_) {
      replay_.cycles = std::max(replay_.cycles, slot.ends);
      replay_.steady_cycles += slot.ends / static_cast<double>(slots_.size());
    }
    replay_.steady_cycles = std::max(replay_.steady_cycles, path.port.busy);
    for (const double cycles : replay_.busy)
      replay_.steady_cycles = std::max(replay_.steady_cycles, cycles);
    return std::move(replay_);
  }

  const Rates& rates_;
  const double cycles_per_ns_;
  const MachineCode& code_;
  const std::span<const RoutedBlock> blocks_;
  const double block_interval_;
  LoadStoreUnit memory_;
  const bool outgrows_code_cache_;
  FetchCache code_cache_, constant_cache_;
  std::vector<BlockSlot> slots_;
  std::vector<Scheduler> schedulers_;
  Server barriers_, starts_, code_fetches_{kFetchingAhead};
  size_t started_ = 0;
  Replay replay_;
};

}  // namespace

double provisional_clock(u64 readings) {
  constexpr double kFirstStep = 50, kReadingsToSpeedUp = 4096, kLatest = 1e18;
  const double speed_up = std::expm1(static_cast<double>(readings) / kReadingsToSpeedUp);
  return std::min(kFirstStep * kReadingsToSpeedUp * speed_up, kLatest);
}

Replay replay_on_sm(const Card& card, const MachineCode& code, std::span<const RoutedBlock> blocks,
                    unsigned resident, u64 l1_bytes, const Prices& prices) {
  return Sm(card, code, blocks, resident, l1_bytes, prices).run();
}

}  // namespace cudasim::timing
