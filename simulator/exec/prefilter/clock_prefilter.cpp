#include "exec/prefilter/clock_prefilter.h"

#include "base/exemptions.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

// Enough for a pipeline of many stages. A longer past is merged, which can only raise a doubt.
constexpr size_t kLongestPast = 16;

class ClockObserver final : public Observer {
 public:
  explicit ClockObserver(Worker& worker) : Observer({.syncs = true}), worker_(worker) {}

  void on_block_start(BlockId block) override {
    Cluster& cluster = cluster_at(block.slot);
    if (block.slot != cluster.blocks.front().slot) return;
    if (!cluster.clocks) cluster.clocks = std::make_unique<ClockPrefilter>(cluster);
    cluster.clocks->start();
  }
  void on_block_end(BlockId block) override { cluster_at(block.slot).clocks->finish(); }
  void on_sync(const Sync& sync) override {
    if (sync.is_flag() && sync.object.slot == kNoSlot) return;
    cluster_at(sync.object.slot != kNoSlot ? sync.object.slot : sync.warp.block.slot)
        .clocks->follow(sync);
  }
  void on_abort() override {
    for (const Block* block : worker_.blocks) block->cluster->clocks->finish();
  }

 private:
  Cluster& cluster_at(u32 slot) const { return *worker_.blocks[slot]->cluster; }

  Worker& worker_;
};

}  // namespace

std::unique_ptr<Observer> ClockPrefilter::observe(Worker& worker) {
  const Launch& launch = worker.launch;
  const bool is_needed =
      launch.checked && std::ranges::count(launch.kernel.shared_levels, CheckLevel::Clocks) != 0;
  return is_needed ? std::make_unique<ClockObserver>(worker) : nullptr;
}

ClockPrefilter::ClockPrefilter(const Cluster& cluster)
    : launch_(cluster.blocks.front().worker.launch),
      word_shift_(std::countr_zero(launch_.kernel.narrowest_shared_store)),
      first_slot_(cluster.blocks.front().slot),
      block_words_((launch_.shared_bytes >> word_shift_) + 1),
      words_(block_words_ * static_cast<u32>(cluster.blocks.size())),
      clocks_(cluster),
      by_warps_(cluster.blocks.size() * launch_.warps, Stretch(words_)),
      by_engine_(words_),
      mbarriers_(words_) {
  if (launch_.kernel.clocks_follow_lanes)
    lane_uses_ = std::make_unique<LaneUses>(words_, by_warps_.size());
  const auto scratch = std::ranges::find(launch_.shared_arrays, true, &SharedArray::starts_zeroed);
  if (scratch == launch_.shared_arrays.end()) return;
  scratch_ = {scratch->offset, scratch->bytes};
  in_scratch_ = by_warps_;
}

void ClockPrefilter::admit(const Instruction& instruction, const MemoryRange& range) const {
  if (is_in_scratch(range.offset) &&
      !(exempt::kToolkitProtocol && (instruction.traits & kFromLibrary) != 0))
    raise_shared_level(launch_.kernel, range.array, CheckLevel::Exact);
}

void ClockPrefilter::start() {
  clocks_.start();
  for (std::array<Past, kKinds>& of_agent : pasts_) {
    for (Past& past : of_agent) {
      for (const Ended& ended : past) {
        ended.words->clear();
        spare_sets_.push_back(ended.words);
      }
      past.clear();
    }
  }
  for (FlatClock& ends : past_ends_) ends.clear();
  mbarriers_.clear();
}

void ClockPrefilter::finish() {
  end_engines_stretch();
  for (u32 warp = 0; warp < by_warps_.size(); ++warp) end_warps_stretch(warp);
}

// Following lanes is tried first, since it also tells just which words a request reads.
void ClockPrefilter::doubt(u32 word) const {
  Kernel& kernel = launch_.kernel;
  if (!lane_uses_) throw Retry{.adjust = [&kernel] { kernel.clocks_follow_lanes = true; }};
  const u32 offset = word % block_words_ << word_shift_;
  const std::vector<SharedArray>& arrays = launch_.shared_arrays;
  u32 array = static_cast<u32>(arrays.size()) - 1;
  while (array != 0 && offset - arrays[array].offset >= arrays[array].bytes) --array;
  raise_shared_level(kernel, array, CheckLevel::Exact);
}

void ClockPrefilter::make_room_for_stamps() {
  if (!lane_uses_->is_full()) return;
  finish();
  lane_uses_->clear();
}

inline ClockPrefilter::Stretch& ClockPrefilter::stretch_for(u32 warp, LaneMask lanes, u64 offset,
                                                            const Epoch* engine) {
  if (engine == nullptr && is_in_scratch(offset)) {
    in_scratch_[warp].lanes |= lanes;
    return in_scratch_[warp];
  }
  if (engine == nullptr) {
    if (lane_uses_ && by_warps_[warp].lanes == 0) {
      make_room_for_stamps();
      lane_uses_->start_stretch(warp);
    }
    by_warps_[warp].lanes |= lanes;
    return by_warps_[warp];
  }
  if (warp != engines_warp_ || engine->block != engines_epoch_.block ||
      engine->agent != engines_epoch_.agent || engine->time != engines_epoch_.time) {
    end_engines_stretch();
  }
  engines_warp_ = warp;
  engines_epoch_ = *engine;
  by_engine_.lanes |= lanes;
  return by_engine_;
}

inline void ClockPrefilter::add(Stretch& stretch, Kind kind, u32 first, u32 last) {
  const bool is_repeat = stretch.sets[kind].add(first, last);
  if (kind != kWritten) return;
  if (is_repeat) stretch.written_twice = first;
  // Every later use of the mbarrier would have to be ordered after this write.
  if (mbarriers_.has_any(first, last)) doubt(first);
}

void ClockPrefilter::check(const Accessor& accessor, const MemoryRange& range, Uses uses) {
  const u32 warp = clocks_.warp_number(accessor.warp.block->slot, accessor.warp.index);
  const u32 first = word_at(range.slot, range.offset),
            last = word_at(range.slot, range.offset + range.bytes - 1);
  const Kind kind = kind_of(uses);
  const LaneMask lane = lane_bit(accessor.lane);
  admit(accessor.instruction, range);
  Stretch& stretch = stretch_for(warp, lane, range.offset, accessor.background);
  add(stretch, kind, first, last);
  if (lane_uses_ && &stretch == &by_warps_[warp] && kind != kAtomic &&
      lane_uses_->use_together(warp, kind == kWritten, lane, first, last)) {
    doubt(first);
  }
}

void ClockPrefilter::check_reads(const Warp& warp, u32 slot, u64 offset, u64 bytes) {
  Stretch& stretch =
      (is_in_scratch(offset) ? in_scratch_
                             : by_warps_)[clocks_.warp_number(warp.block->slot, warp.index)];
  stretch.lanes |= warp.active;
  stretch.sets[kRead].add(word_at(slot, offset), word_at(slot, offset + bytes - 1));
}

void ClockPrefilter::check_request(const Warp& warp, const Shape& shape, u32 slot, u64 lowest,
                                   Uses uses, const Epoch* engine) {
  const bool writes = uses == kPlainWrite;
  if (uses == kPlainRead && !lane_uses_) return check_reads(warp, slot, lowest, shape.span);
  const Kind kind = kind_of(uses);
  const u32 number = clocks_.warp_number(warp.block->slot, warp.index);
  Stretch& stretch = stretch_for(number, shape.lanes, lowest, engine);
  for (const Shape::Run& run : shape.runs()) {
    const u64 start = lowest + run.offset;
    const u32 first = word_at(slot, start), last = word_at(slot, start + shape.bytes_of(run) - 1);
    add(stretch, kind, first, last);
    if (writes && run.broadcast) stretch.written_twice = first;
    if (!lane_uses_ || &stretch != &by_warps_[number] || kind == kAtomic) continue;
    bool may_race = false;
    if (run.broadcast || run.lanes == 1) {
      const LaneMask lanes = kAllLanes >> (kWarpSize - run.lanes) << run.lane;
      may_race = lane_uses_->use_together(number, writes, lanes, first, last);
    } else if (shape.bytes >> word_shift_ == 1) {
      may_race = lane_uses_->use_side_by_side(number, writes, run.lane, run.lanes, first);
    } else {
      for (u32 at = 0; at < run.lanes; ++at) {
        may_race |= lane_uses_->use_together(number, writes, lane_bit(run.lane + at),
                                             word_at(slot, start + at * shape.bytes),
                                             word_at(slot, start + (at + 1) * shape.bytes - 1));
      }
    }
    if (may_race) doubt(first);
  }
}

// The accesses of a stretch are in no order among themselves, unless one lane made them all.
void ClockPrefilter::compare_within(const Stretch& stretch, bool reads_and_writes) const {
  const auto keep_apart = [&](Kind one, Kind other) {
    if (stretch.sets[one].meets(stretch.sets[other]))
      doubt(stretch.sets[one].first_in_common(stretch.sets[other]));
  };
  if (!stretch.sets[kAtomic].empty()) {
    keep_apart(kAtomic, kRead);
    keep_apart(kAtomic, kWritten);
  }
  if (!reads_and_writes) return;
  keep_apart(kRead, kWritten);
  if (stretch.written_twice) doubt(*stretch.written_twice);
}

// Order is not enough to see a write: one by another block must also have been released to the
// cluster, and the async proxy sees only those that came before a fence.proxy.async.
const FlatClock& ClockPrefilter::writes_seen(const FlatClock& known, u32 warp,
                                             bool by_async_proxy) {
  writes_seen_ = known;
  for (u32 index = 0; index < pasts_.size(); ++index) {
    const WarpClocks::Agent& agent = clocks_.agent(index);
    if (is_warp(agent.id) && agent.rank != clocks_.agent(warp).rank)
      writes_seen_.lower(index, clocks_.visible_to(warp)[index]);
    if (by_async_proxy && !is_async_proxy(agent.id))
      writes_seen_.lower(index, clocks_.proxy_fenced()[index]);
  }
  return writes_seen_;
}

// A lane that has been alone at work follows all that its warp has done.
const FlatClock& ClockPrefilter::known_to(u32 warp, LaneMask lanes) {
  const FlatClock& known = clocks_.known_to(warp, lanes);
  if (!std::has_single_bit(lanes) || !clocks_.are_all_users(warp, lanes)) return known;
  known_to_lanes_ = known;
  known_to_lanes_.set(warp, clocks_.now(warp) + 1);
  return known_to_lanes_;
}

void ClockPrefilter::compare_with_pasts(const Stretch& stretch, const FlatClock& known, u32 warp,
                                        bool by_async_proxy) {
  const bool reads_by_proxy = by_async_proxy && !stretch.sets[kRead].empty();
  const bool has_several_blocks = words_ != block_words_;
  const FlatClock& seen =
      has_several_blocks || reads_by_proxy ? writes_seen(known, warp, reads_by_proxy) : known;
  for (const Kind kind : {kRead, kWritten, kAtomic}) {
    const WordSet& words = stretch.sets[kind];
    if (words.empty()) continue;
    const auto compare_with = [&](Kind earlier, const FlatClock& finished) {
      past_ends_[earlier].for_each_ahead_of(finished, [&](u32 agent) {
        const Past& past = pasts_[agent][earlier];
        const u32 time = finished[agent];
        for (auto ended = past.rbegin(); ended != past.rend() && ended->time >= time; ++ended) {
          if (words.meets(*ended->words)) doubt(words.first_in_common(*ended->words));
        }
      });
    };
    compare_with(kWritten, seen);
    if (kind != kRead) compare_with(kRead, known);
    if (kind != kAtomic) compare_with(kAtomic, seen);
  }
}

void ClockPrefilter::keep(Stretch& stretch, u32 agent, u32 time, bool tells_others) {
  time = clocks_.note_use(agent, std::exchange(stretch.lanes, 0), time);
  stretch.written_twice.reset();
  if (agent >= pasts_.size()) pasts_.resize(agent + 1);
  for (const Kind kind : {kRead, kWritten, kAtomic}) {
    if (stretch.sets[kind].empty()) continue;
    past_ends_[kind].raise(agent, time + 1);
    Past& past = pasts_[agent][kind];
    // Stretches that only a __syncwarp lies between are all one to the other warps.
    if (!tells_others && !past.empty() && past.back().time >= clocks_.agent(agent).told)
      past.back().time = time;
    if (past.size() == kLongestPast) {
      past[1].words->take_from(*past[0].words);
      spare_sets_.push_back(past[0].words);
      past.erase(past.begin());
    }
    auto later = past.end();
    while (later != past.begin() && later[-1].time >= time) --later;
    if (later == past.end() || later->time != time) {
      if (spare_sets_.empty()) spare_sets_.push_back(&sets_.emplace_back(words_));
      later = past.insert(later, {time, spare_sets_.back()});
      spare_sets_.pop_back();
    }
    later->words->take_from(stretch.sets[kind]);
  }
}

void ClockPrefilter::end_warps_stretch(u32 warp, bool tells_others) {
  if (!in_scratch_.empty() && in_scratch_[warp].lanes != 0) {
    known_to_lanes_ = clocks_.known_to_any_lane(warp);
    known_to_lanes_.set(warp, clocks_.now(warp) + 1);
    compare_with_pasts(in_scratch_[warp], known_to_lanes_, warp, false);
    keep(in_scratch_[warp], warp, clocks_.now(warp), tells_others);
  }
  Stretch& stretch = by_warps_[warp];
  if (stretch.lanes == 0) return;
  if (!std::has_single_bit(stretch.lanes)) compare_within(stretch, !lane_uses_);
  compare_with_pasts(stretch, known_to(warp, stretch.lanes), warp, false);
  keep(stretch, warp, clocks_.now(warp), tells_others);
}

// Call before a warp's stretch ends, or its later accesses would pass for earlier ones.
void ClockPrefilter::end_engines_stretch() {
  if (by_engine_.lanes == 0) return;
  compare_within(by_engine_, true);
  compare_with_pasts(by_engine_, known_to(engines_warp_, by_engine_.lanes), engines_warp_,
                     is_async_proxy(engines_epoch_.agent));
  keep(by_engine_, clocks_.index_of(engines_epoch_), engines_epoch_.time, true);
}

void ClockPrefilter::follow_mbarrier(const Sync& sync) {
  const MemoryRange& range = *sync.range;
  if (launch_.kernel.shared_levels[range.array] != CheckLevel::Clocks) return;
  const u32 first = word_at(range.slot, range.offset),
            last = word_at(range.slot, range.offset + range.bytes - 1);
  if (sync.kind == Sync::Kind::Use) {
    if (!clocks_.follows_init(sync)) doubt(first);
  } else if (sync.lanes != 0) {
    mbarriers_.add(first, last);
  } else {
    mbarriers_.remove(first, last);
  }
}

void ClockPrefilter::follow(const Sync& sync) {
  using enum Sync::Kind;
  if (sync.range != nullptr) follow_mbarrier(sync);
  if (sync.kind == Use || (sync.is_flag() && !clocks_.carries_order(sync))) return;
  end_engines_stretch();
  if (sync.kind == BlockBarrier) {
    for (u32 index = 0; index < launch_.warps; ++index)
      end_warps_stretch(clocks_.warp_number(sync.warp.block.slot, index));
  } else if (sync.lanes != 0) {
    const u32 warp = clocks_.warp_number(sync.warp.block.slot, sync.warp.index);
    if (sync.kind == WarpBarrier && sync.lanes != kAllLanes) {
      if (!lane_uses_) return;
      make_room_for_stamps();
      return lane_uses_->synchronise(warp, sync.lanes);
    }
    end_warps_stretch(warp, sync.kind != WarpBarrier);
  }
  clocks_.follow(sync);
}

}  // namespace cudasim
