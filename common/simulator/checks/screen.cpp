#include "checks/screen.h"

#include "machine/worker.h"

namespace cudasim {
namespace {

using Tags = std::array<u32*, kTouchCount>;

constexpr u32 kSeveralBlocks = ~u32{0};
constexpr auto kWrite = static_cast<unsigned>(Touch::Write);

[[noreturn]] void doubt(Space space) {
  throw Retry{.rigor = space == Space::Shared ? Rigor::ExactShared : Rigor::Exact};
}

// Checks and tags words for one warp's request.
class Tagger {
 public:
  Tagger(const Tags& tags, const Stamps& stamps, Touch touch, u32 first_thread)
      : tags_(tags),
        stamps_(stamps),
        touch_(static_cast<unsigned>(touch)),
        first_tag_(stamps.epoch + first_thread) {}

  // Word i belongs to `lane` + i * LaneStep.
  template <unsigned Words, unsigned LaneStep>
  void visit(u64 word, unsigned lane) {
    const u32 tag = first_tag_ + lane;
    for (unsigned other = 0; other < kTouchCount; ++other) {
      if (tags_[other] == nullptr || (other == touch_ && other != kWrite)) continue;
      const u32* const old = tags_[other] + word;
      u32 clashing = 0, blank = 0;
      for (unsigned i = 0; i < Words; ++i) {
        clashing |= unordered(old[i], tag + i * LaneStep);
        blank += old[i] == 0 ? 1 : 0;
      }
      clashes |= clashing;
      if (other == kWrite) unwritten_words += blank;
    }
    if (!leaves_tags) return;
    u32* __restrict const own = tags_[touch_] + word;
    const Stamps stamps = stamps_;
    for (unsigned i = 0; i < Words; ++i) {
      const u32 mine = tag + i * LaneStep;
      const u32 several =
          own[i] - stamps.epoch <= stamps.threads ? stamps.epoch + stamps.threads : kSeveralBlocks;
      own[i] = unordered(own[i], mine) != 0 ? several : mine;
    }
  }

  void visit_lane(u64 offset, u64 bytes, unsigned word_shift, unsigned lane) {
    u64 word = offset >> word_shift;
    const u64 end = ((offset + bytes - 1) >> word_shift) + 1;
    for (; word + 4 <= end; word += 4) visit<4, 0>(word, lane);
    for (; word < end; ++word) visit<1, 0>(word, lane);
  }

  void visit_request(u64 offset, const Shape& shape, unsigned word_shift) {
    if (shape.bytes != 1U << word_shift || shape.layout > Shape::Layout::Runs) {
      for (const unsigned lane : EachLane{shape.lanes}) {
        visit_lane(offset + shape.offsets[lane], shape.bytes, word_shift, lane);
      }
    } else if (shape.layout == Shape::Layout::Contiguous) {
      visit<kWarpSize, 1>(offset >> word_shift, 0);
    } else {
      for (unsigned lane = 0; lane < kWarpSize; lane += Shape::kGroup) {
        visit<Shape::kGroup, 1>((offset + shape.offsets[lane]) >> word_shift, lane);
      }
    }
  }

  bool leaves_tags = true;
  u32 clashes = 0;
  u32 unwritten_words = 0;

 private:
  u32 unordered(u32 old, u32 mine) const {
    return static_cast<u32>(old != 0) & static_cast<u32>(old != mine) &
           static_cast<u32>(old - stamps_.first >= stamps_.epoch - stamps_.first);
  }

  const Tags tags_;
  const Stamps stamps_;
  const unsigned touch_;
  const u32 first_tag_;
};

template <class Visit>
void screen_shared(Warp& warp, const Spot& spot, Touch touch, Visit visit) {
  Worker& worker = *warp.worker;
  BlockScreen& state = warp.block->screen;
  if (spot.block != warp.block) doubt(Space::Shared);
  BlockScreen::Array& array = state.arrays[spot.array];
  const bool tracked = worker.launch.kernel.shared_updated_in_place[spot.array];
  if (touch == Touch::Read) {
    array.read_in = state.shared.epoch;
  } else {
    array.written_in = state.shared.epoch;
    if (!tracked && array.read_in == array.written_in) throw Retry{.shared_array = spot.array};
  }
  const bool leaves_tags = tracked || touch != Touch::Read;
  for (const unsigned kind : {kWrite, leaves_tags ? static_cast<unsigned>(touch) : kWrite}) {
    if (state.tags[kind] != nullptr) continue;
    state.storage[kind].assign((worker.launch.shared_bytes >> worker.word_shift) + 1, 0);
    state.tags[kind] = state.storage[kind].data();
  }
  Tagger tagger(state.tags, state.shared, touch, warp.thread(0));
  tagger.leaves_tags = leaves_tags;
  visit(tagger);
  if (tagger.clashes != 0) doubt(Space::Shared);
  if (touch != Touch::Write && tagger.unwritten_words != 0) doubt(Space::Shared);
  array.unwritten_words -= tagger.unwritten_words;
}

const Stamps& global_stamps(Block& block) {
  BlockScreen& state = block.screen;
  if (!state.global_is_stale) return state.global;
  Worker& worker = block.worker;
  const u32 needed = state.global.threads + 1;
  if (worker.stamps_end - worker.next_stamp < needed) doubt(Space::Global);
  // If another block took stamps in between, this one's earlier tags count as a stranger's.
  const bool follows_on =
      state.global.epoch != 0 && state.global.epoch + needed == worker.next_stamp;
  if (!follows_on) state.global.first = worker.next_stamp;
  state.global.epoch = worker.next_stamp;
  worker.next_stamp += needed;
  state.global_is_stale = false;
  return state.global;
}

// The bytes lie within one page.
template <class Visit>
void screen_page(Warp& warp, Allocation& allocation, u64 offset, Touch touch, Visit visit) {
  Worker& worker = *warp.worker;
  const HeldPage held(worker.journal, allocation, offset / kPageBytes, touch != Touch::Read);
  u32*& own = held.page.tags[static_cast<unsigned>(touch)];
  if (own == nullptr) own = worker.journal.take_zeroed<u32>(held.words(worker.word_shift));
  Tagger tagger(held.page.tags, global_stamps(*warp.block), touch, warp.thread(0));
  visit(tagger);
  if (tagger.clashes != 0) doubt(Space::Global);
}

void screen_global(Warp& warp, unsigned lane, Allocation& allocation, u64 offset, u64 bytes,
                   Touch touch) {
  for_each_page(offset, bytes, [&](u64 from, u64 count) {
    screen_page(warp, allocation, from, touch, [&](Tagger& tagger) {
      tagger.visit_lane(from % kPageBytes, count, warp.worker->word_shift, lane);
    });
  });
}

}  // namespace

void BlockScreen::reset(const Block& block) {
  const Launch& launch = block.worker.launch;
  const unsigned shift = block.worker.word_shift;
  shared = {1, 1, launch.threads};
  global = {0, 0, launch.threads};
  global_is_stale = true;
  tags = {};
  arrays.resize(launch.shared_arrays.size());
  for (size_t index = 0; index < arrays.size(); ++index) {
    arrays[index] = {(launch.shared_arrays[index].bytes + (1U << shift) - 1) >> shift, 0, 0};
  }
}

void BlockScreen::start_epoch() {
  global_is_stale = true;
  if (shared.epoch < kSeveralBlocks - 2 * (shared.threads + 1)) {
    shared.epoch += shared.threads + 1;
  } else if (tags[kWrite] != nullptr) {
    doubt(Space::Shared);
  }
}

void screen(const Accessor& accessor, const Spot& spot, Touch touch) {
  Warp& warp = accessor.warp;
  if (spot.space == Space::Global) {
    return screen_global(warp, accessor.lane, *spot.allocation, spot.offset, spot.bytes, touch);
  }
  screen_shared(warp, spot, touch, [&](Tagger& tagger) {
    tagger.visit_lane(spot.offset, spot.bytes, warp.worker->word_shift, accessor.lane);
  });
}

void screen(Warp& warp, const Spot& spot, const Shape& shape, Touch touch) {
  const unsigned shift = warp.worker->word_shift;
  const auto offset = static_cast<u64>(spot.offset);
  if (spot.space == Space::Shared) {
    screen_shared(warp, spot, touch,
                  [&](Tagger& tagger) { tagger.visit_request(offset, shape, shift); });
  } else if (offset % kPageBytes + spot.bytes <= kPageBytes) {
    screen_page(warp, *spot.allocation, offset, touch,
                [&](Tagger& tagger) { tagger.visit_request(offset % kPageBytes, shape, shift); });
  } else {
    for (const unsigned lane : EachLane{shape.lanes}) {
      screen_global(warp, lane, *spot.allocation, offset + shape.offsets[lane], shape.bytes, touch);
    }
  }
}

}  // namespace cudasim
