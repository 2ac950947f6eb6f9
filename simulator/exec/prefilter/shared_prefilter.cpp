#include "exec/prefilter/shared_prefilter.h"

#include <utility>

#include "exec/worker.h"

namespace cudasim {

struct SharedPrefilter::Rule {
  static constexpr u32 kLaneStep = SharedPrefilter::kLaneStep, kSeveralGroups = 1 << 15;

  u32 first, barrier_stamp;

  template <class Tag>
  Tag is_past(const Tag& old) const {
    return truth(old < barrier_stamp);
  }
  template <class Tag>
  Tag is_in_group(const Tag& old) const {
    return truth(((old ^ first) & (kStampStep - kWarpStep)) == 0);
  }
  template <class Tag>
  Tag is_before_barrier(const Tag& old) const {
    return truth(old < first - first % kStampStep);
  }
  u32 several_threads() const { return first | kSeveralLanes; }
};

SharedPrefilter::SharedPrefilter(Block& block)
    : block_(block),
      word_shift_(std::countr_zero(block.worker.launch.kernel.shared_tag_bytes)),
      tags_((block.worker.launch.shared_bytes >> word_shift_) + 1 + kVectorLanes),
      copies_(block.worker.launch.warps) {}

void raise_shared_level(Kernel& kernel, u32 array, CheckLevel level) {
  throw Retry{.adjust = [&kernel, array, level] {
    kernel.shared_levels[array] = std::max(kernel.shared_levels[array], level);
    kernel.follows_order = kernel.follows_order || level == CheckLevel::Exact;
  }};
}

void SharedPrefilter::raise_level(u32 array, CheckLevel level) const {
  raise_shared_level(block_.worker.launch.kernel, array, level);
}

// A kernel that sets one bool should not pay for a tag on every byte of its tiles.
void SharedPrefilter::doubt(u32 array) const {
  Kernel& kernel = block_.worker.launch.kernel;
  if (kernel.shared_tag_bytes == kernel.narrowest_shared_store)
    raise_level(array, CheckLevel::Clocks);
  throw Retry{.adjust = [&kernel] { kernel.shared_tag_bytes = kernel.narrowest_shared_store; }};
}

void SharedPrefilter::start_block() {
  if (std::exchange(copies_in_flight_, 0) != 0) {
    std::ranges::fill(tags_, 0);
    for (std::vector<Copy>& own : copies_) own.clear();
  }
  pass_block_barrier();
}

void SharedPrefilter::pass_block_barrier() {
  ++interval_;
  if (latest_stamp_ > kLastWarpStamp / 2) [[unlikely]] {
    for (u32& tag : tags_) tag = tag == kInFlight ? tag : 0;
    latest_stamp_ = 0;
  }
  barrier_stamp_ = latest_stamp_ += kStampStep;
  warp_stamps_.fill(barrier_stamp_);
}

// Once the stamps run out it is ignored, which can only raise a doubt.
void SharedPrefilter::pass_warp_barrier(u32 warp) {
  if (warp_stamps_[warp] > kLastWarpStamp - kStampStep) return;
  latest_stamp_ = std::max(latest_stamp_, warp_stamps_[warp] += kStampStep);
}

bool SharedPrefilter::atomics_need_no_tags(u32 array) {
  SharedArrayState& state = block_.arrays[array];
  if (state.only_updated_in == interval_) return true;
  if (state.read_in == interval_ || state.written_in == interval_ || state.copies_in_flight != 0)
    return false;
  // That sends any other access to rule_for.
  state.only_updated_in = state.read_in = state.written_in = interval_;
  return true;
}

inline SharedPrefilter::Rule SharedPrefilter::rule_for(const Warp& warp, u32 array, Uses uses) {
  SharedArrayState& state = block_.arrays[array];
  if (state.only_updated_in == interval_) raise_level(array, CheckLevel::Prefilter);
  // A write must meet the tags of the reads before it, and these left none.
  if ((uses & kStrongWrite) != 0) {
    state.written_in = interval_;
    if (state.read_in == interval_ &&
        block_.worker.launch.kernel.shared_levels[array] == CheckLevel::Writes) {
      raise_level(array, CheckLevel::Prefilter);
    }
  }
  return {first_tag(warp.index, uses), barrier_stamp_};
}

bool SharedPrefilter::check(const Accessor& accessor, const MemoryRange& range, Uses uses) {
  const CheckLevel level = block_.worker.launch.kernel.shared_levels[range.array];
  if (level == CheckLevel::Exact) return false;
  if (level == CheckLevel::Clocks) {
    block_.cluster->clocks->check(accessor, range, uses);
    return true;
  }
  const Epoch* const engine = accessor.background;
  if (range.slot != block_.slot || (engine != nullptr && is_async_proxy(engine->agent))) {
    raise_level(range.array, CheckLevel::Clocks);
  }
  if ((uses & kStrongWrite) == 0 && block_.reads_need_no_tags(range.array, level)) return true;
  if (uses == kStrongWrite && level == CheckLevel::Writes && atomics_need_no_tags(range.array))
    return true;
  if (tag_run(rule_for(accessor.warp, range.array, uses), tags_.data(), word_shift_, range.offset,
              range.bytes, accessor.lane, 1, false)) {
    doubt(range.array);
  }
  return true;
}

[[gnu::flatten]] void SharedPrefilter::check_request(const Warp& warp, const AccessCache& site,
                                                     u64 into, Uses uses, const Epoch* engine) {
  if (site.level == CheckLevel::Clocks)
    return block_.cluster->clocks->check_request(warp, site.shape, block_.slot,
                                                 site.array_offset + into, uses, engine);
  if (uses == kStrongWrite && site.level == CheckLevel::Writes &&
      atomics_need_no_tags(site.shared_array)) {
    return;
  }
  const Rule rule = rule_for(warp, site.shared_array, uses);
  const Shape& shape = site.shape;
  bool clashes = false;
  for (const Shape::Run& run : shape.runs()) {
    clashes |= tag_run(rule, tags_.data(), word_shift_, site.array_offset + into + run.offset,
                       shape.bytes, run.lane, run.lanes, run.broadcast);
  }
  if (clashes) doubt(site.shared_array);
}

void SharedPrefilter::retag(const Copy& copy, LaneMask lanes, u32 first, u32 lane_step) {
  for (const unsigned lane : EachLane{lanes}) {
    u32* const tags = &tags_[copy.words[lane]];
    tags[0] = first + lane * lane_step;
    for (u32 word = 1; word < copy.words_each; ++word) tags[word] = tags[0];
  }
}

void SharedPrefilter::start_copy(const Warp& warp, const Lanes<u64>& addresses, LaneMask lanes,
                                 u32 bytes, const Lanes<u32>& groups) {
  if (lanes == 0) return;
  const unsigned leader = first_lane(lanes);
  Copy copy{{},
            lanes,
            bytes >> word_shift_,
            SharedAddress{static_cast<u32>(addresses[leader])}.array(),
            groups[leader]};
  u32 differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const SharedAddress address{static_cast<u32>(addresses[lane])};
    copy.words[lane] = static_cast<u32>(address.offset()) >> word_shift_;
    differences |= (lanes & kLaneBits[lane]) != 0
                       ? (address.array() ^ copy.array) | (groups[lane] ^ copy.group)
                       : 0;
  }
  if (differences != 0) {
    for (const unsigned lane : EachLane{lanes})
      start_copy(warp, addresses, lane_bit(lane), bytes, groups);
    return;
  }
  if (block_.worker.launch.kernel.shared_levels[copy.array] >= CheckLevel::Clocks) return;
  retag(copy, lanes, kInFlight, 0);
  ++block_.arrays[copy.array].copies_in_flight;
  ++copies_in_flight_;
  copies_[warp.index].push_back(copy);
}

void SharedPrefilter::finish_copies(const Warp& warp, const Lanes<u32>& groups) {
  std::vector<Copy>& copies = copies_[warp.index];
  for (Copy& copy : copies) {
    LaneMask finished = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      finished |= groups[lane] > copy.group ? kLaneBits[lane] & copy.lanes : 0;
    if (finished == 0) continue;
    retag(copy, finished, rule_for(warp, copy.array, kPlainWrite).first, Rule::kLaneStep);
    copy.lanes &= ~finished;
    if (copy.lanes != 0) continue;
    --block_.arrays[copy.array].copies_in_flight;
    --copies_in_flight_;
  }
  std::erase_if(copies, [](const Copy& copy) { return copy.lanes == 0; });
}

}  // namespace cudasim
