#include "exec/prefilter/global_prefilter.h"

#include <mutex>
#include <utility>

#include "base/suppressions.h"
#include "exec/worker.h"

namespace cudasim {

// All that matters of eight tags once their blocks have ended: a bit for each.
struct PackedTags {
  u8 used, written, plain;
};

struct AllocationShadow {
  struct Plan {
    CheckLevel level = CheckLevel::Writes;
    unsigned word_shift = 4;
    bool compares_values = false;
  };
  struct TaggedPage {
    u32* tags = nullptr;
    u64* bits = nullptr;           // in place of tags, for an allocation that is only written
    PackedTags* packed = nullptr;  // stands for the tags while they are null
    u32 users = 0, last_user = 0;  // resident blocks
    u32 bytes_used = 0;            // since the tags were made; some count twice
    bool is_idle = false;          // it waits its turn to be packed
  };

  std::map<const Kernel*, Plan> plans;  // learnt from earlier passes
  std::atomic<u64> first_use{0};        // four times the pass's number, plus a FirstUse
  std::vector<TaggedPage> pages;
  std::pair<u64, u32> least_floor;  // in that pass, tags below this number have been dropped
};

namespace {

// Above the uses: one bit for several blocks, and 27 for a number.
constexpr unsigned kNumberShift = 5;
constexpr u32 kStranger = 1, kForEver = ~u32{0} >> kNumberShift;

constexpr u64 kSmallAllocation = 64 << 10;
constexpr size_t kIdlePages = 32;  // kept as they are, since the next blocks may well use them

// What the first access of a pass suggests that the rest will be.
enum FirstUse : u8 { kOnlyReads, kOnlyWrites, kOnlyAtomics, kBoth };

// Returns whether there are any. A race comes out the same every time only on one core.
bool find_accepted_races(Kernel& kernel) {
  kernel.accepts_races.resize(kernel.instructions.size());
  std::map<u32, bool> by_line;
  bool found = false;
  // In another function, a finding's line may depend on the caller.
  for (const Instruction& instruction : kernel.functions.front().code) {
    if (!instruction.has_site()) continue;
    const auto [line, is_new] = by_line.try_emplace(instruction.line);
    if (is_new) line->second = is_suppressed("race", kernel.lines[instruction.line]);
    kernel.accepts_races[instruction.number] = line->second;
    found = found || line->second;
  }
  if (found) kernel.traits |= kNeedsOneCore;
  return found;
}

u64 words_in_page(const AllocationUse& use, u64 number) {
  return ((std::min(kPageBytes, use.allocation->size - number * kPageBytes) - 1) >>
          use.word_shift) +
         1;
}

}  // namespace

struct GlobalPrefilter::Rule {
  static constexpr u32 kLaneStep = 1 << kNumberShift, kSeveralGroups = 16;

  u32 first, floor, group_first, current, several;

  template <class Tag>
  Tag is_past(const Tag& old) const {
    return truth(old < floor);
  }
  template <class Tag>
  Tag is_in_group(const Tag& old) const {
    return truth(old - group_first <= (several | 15) - group_first) &
           truth((old & kSeveralGroups) == 0);
  }
  template <class Tag>
  Tag is_before_barrier(const Tag& old) const {
    return truth(old < current);
  }
  u32 several_threads() const { return several; }
};

GlobalPrefilter::GlobalPrefilter(Worker& worker, Arena& arena, unsigned index, unsigned workers)
    : worker_(worker),
      arena_(arena),
      first_number_(kStranger + 1 + index * ((kForEver - 2) / workers)),
      next_number_(first_number_),
      numbers_end_(first_number_ + (kForEver - 2) / workers) {
  arena_.clear();
  for (const auto& observer : worker.observers.all) {
    if (ordering_ == nullptr && worker.launch.one_core) ordering_ = observer->block_ordering();
  }
}

GlobalPrefilter::~GlobalPrefilter() {
  for (const auto& [shadow, number] : opened_) shadow->pages[number] = {};
}

Retry GlobalPrefilter::retry_at(const AllocationUse& use, CheckLevel level,
                                unsigned word_shift) const {
  Kernel& kernel = worker_.launch.kernel;
  const bool is_exact = level == CheckLevel::Exact,
             in_heap = use.allocation->kind == MemoryKind::Heap;
  return {is_exact, [=, &kernel, shadow = use.shadow] {
            AllocationShadow::Plan& plan = shadow->plans[&kernel];
            plan.level = std::max(plan.level, level);
            plan.word_shift = std::min(plan.word_shift, word_shift);
            // What a pass took from the heap is gone by the next.
            if (in_heap) {
              kernel.heap_level = std::max(kernel.heap_level, level);
              kernel.narrowest_global_store =
                  std::min(kernel.narrowest_global_store, 1U << word_shift);
            }
            kernel.follows_order = kernel.follows_order || is_exact;
          }};
}

void GlobalPrefilter::raise_level(const AllocationUse& use, CheckLevel level,
                                  unsigned word_shift) const {
  throw retry_at(use, level, word_shift);
}

// The exact check is the last resort. Many threads may set one flag, which is no race if they store
// the same value and none reads it. And what a line with an accepted race does needs no tags.
void GlobalPrefilter::doubt(const AllocationUse& use) const {
  Kernel& kernel = worker_.launch.kernel;
  if (!use.was_read && !use.compares_values && use.allocation->kind != MemoryKind::Heap &&
      (kernel.traits & kOrdersBlocks) == 0) {
    throw Retry{.adjust = [&kernel, shadow = use.shadow, word_shift = use.word_shift] {
      shadow->plans[&kernel] = {CheckLevel::Writes, word_shift, true};
    }};
  }
  if (!kernel.accepts_races.empty()) raise_level(use, CheckLevel::Exact, use.word_shift);
  throw Retry{true, [&kernel, exact = retry_at(use, CheckLevel::Exact, use.word_shift)] {
                if (!find_accepted_races(kernel)) exact.adjust();
              }};
}

AllocationUse& GlobalPrefilter::first_use(Allocation& allocation) {
  const Kernel& kernel = worker_.launch.kernel;
  AllocationUse use{&allocation, nullptr};
  {
    const std::scoped_lock held(worker_.pass.shadows_lock);
    if (allocation.shadow == nullptr) {
      auto made = std::make_shared<AllocationShadow>();
      made->pages.resize(allocation.pages.size());
      allocation.shadow = std::move(made);
    }
  }
  use.shadow = std::static_pointer_cast<AllocationShadow>(allocation.shadow);
  const auto known = use.shadow->plans.find(&kernel);
  const AllocationShadow::Plan plan =
      known != use.shadow->plans.end() ? known->second : AllocationShadow::Plan{};
  const bool in_heap = allocation.kind == MemoryKind::Heap;
  use.level = std::max(
      {plan.level, kernel.least_global_level, in_heap ? kernel.heap_level : CheckLevel::Writes});
  // A kernel that sets one bool should not pay for a tag on every byte of its large arrays.
  const unsigned least = in_heap || allocation.size <= kSmallAllocation ? 1 : 4;
  use.word_shift = std::min<unsigned>(
      plan.word_shift, std::countr_zero(std::max(kernel.narrowest_global_store, least)));
  use.compares_values = plan.compares_values;
  if (!worker_.launch.checked) use.level = CheckLevel::Writes;
  if (use.level == CheckLevel::Exact && !worker_.launch.one_core) throw Retry{.one_core = true};
  return uses_.emplace(&allocation, std::move(use)).first->second;
}

// Flags, tickets and the blocks' partial results are small, or written by one lane, and are bound
// to raise a doubt, most often at the very end of the launch.
void GlobalPrefilter::start_tracking(AllocationUse& use, bool is_atomic, bool by_one_lane) const {
  const Launch& launch = worker_.launch;
  const u64 small = is_atomic ? 256 : std::max<u64>(4096, 16 * launch.request.grid.volume());
  const bool signals =
      (launch.kernel.traits & kOrdersBlocks) != 0 && launch.kernel.follows_order && launch.one_core;
  const bool is_bound_to = use.allocation->size <= small || (by_one_lane && !is_atomic);
  use.level = signals && is_bound_to ? CheckLevel::Exact : CheckLevel::Prefilter;
}

AllocationUse& GlobalPrefilter::prepare(Allocation& allocation, u64 offset, u64 bytes, bool writes,
                                        bool is_atomic, bool by_one_lane) {
  if (last_use_ == nullptr || last_use_->allocation != &allocation) {
    const auto known = uses_.find(&allocation);
    last_use_ = known != uses_.end() ? &known->second : &first_use(allocation);
  }
  AllocationUse& use = *last_use_;
  use.was_written = use.was_written || writes;
  use.was_read = use.was_read || !writes || is_atomic;
  if (!worker_.launch.checked) return use;
  if (writes && ((offset | bytes) & lowest_bits(use.word_shift)) != 0) {
    raise_level(use, CheckLevel::Writes, std::countr_zero(offset | bytes));
  }
  if (use.level != CheckLevel::Writes) return use;
  // Where blocks signal each other, what is written first may be read much later.
  const Kernel& kernel = worker_.launch.kernel;
  const bool signals = (kernel.traits & kOrdersBlocks) != 0;
  const bool fills_output = writes && !is_atomic && !signals &&
                            (allocation.size > kSmallAllocation || use.compares_values);
  const FirstUse guess = is_atomic && !signals && !kernel.has_narrow_atomics ? kOnlyAtomics
                         : fills_output                                      ? kOnlyWrites
                         : writes                                            ? kBoth
                                                                             : kOnlyReads;
  const u64 pass = worker_.pass.number, own = 4 * pass + guess;
  u64 first = use.shadow->first_use.load(std::memory_order_relaxed);
  if (first / 4 != pass && use.shadow->first_use.compare_exchange_strong(first, own)) first = own;
  if (first % 4 == kBoth) {
    start_tracking(use, is_atomic, by_one_lane);
  } else if (first != own) {
    AllocationUse wanted = use;
    start_tracking(wanted, is_atomic, by_one_lane);
    raise_level(use, wanted.level, use.word_shift);
  }
  use.is_only_written = first % 4 == kOnlyWrites;
  return use;
}

u64* GlobalPrefilter::open_bits(AllocationUse& use, u64 number) {
  opened_.emplace_back(use.shadow.get(), number);
  const u64 count = words_in_page(use, number) / 64 + 1;
  u64* const bits = use.shadow->pages[number].bits = arena_.take<u64>(count);
  std::fill_n(bits, count, 0);
  return bits;
}

void GlobalPrefilter::check_first_writes(AllocationUse& use, u64 base, u64 lane_bytes,
                                         std::span<const Shape::Run> runs, bool changes) {
  u64* bits = use.shadow->pages[base / kPageBytes].bits;
  if (bits == nullptr) [[unlikely]]
    bits = open_bits(use, base / kPageBytes);
  u64 written_twice = 0;
  for (const Shape::Run& run : runs) {
    written_twice |= run.broadcast ? 1 : 0;
    for_each_word((base % kPageBytes + run.offset) >> use.word_shift,
                  run.bytes(lane_bytes) >> use.word_shift, [&](u64 word, u64 mask) {
                    written_twice |= bits[word] & mask;
                    bits[word] |= mask;
                  });
  }
  if (written_twice != 0 && changes) raise_level(use, CheckLevel::Prefilter, use.word_shift);
}

u32* GlobalPrefilter::open_page(AllocationUse& use, u64 number) {
  AllocationShadow::TaggedPage& page = use.shadow->pages[number];
  if (page.packed == nullptr) opened_.emplace_back(use.shadow.get(), number);
  const u64 words = words_in_page(use, number);
  std::vector<u32*>& spare = spare_tags_[use.word_shift];
  if (spare.empty()) {
    page.tags = arena_.take<u32>(words + kVectorLanes);
  } else {
    page.tags = spare.back();
    spare.pop_back();
  }
  page.bytes_used = 0;
  if (page.packed == nullptr) std::fill_n(page.tags, words, 0);
  for (u64 word = 0; page.packed != nullptr && word < words; word += kVectorLanes) {
    const PackedTags& packed = page.packed[word / kVectorLanes];
    const auto where = [](u32 lanes, u32 bits) { return (0 - (lanes >> kPlaces & 1)) & bits; };
    store_vector(page.tags + word,
                 where(packed.used, kForEver << kNumberShift | Rule::kSeveralGroups) |
                     where(packed.written, in_both_fields(kStrongWrite)) |
                     where(packed.plain, in_both_fields(kPlainRead)));
  }
  return page.tags;
}

// Every tag of this worker's becomes a stranger's, which can only raise a doubt.
void GlobalPrefilter::reuse_numbers() {
  for (auto& [allocation, use] : uses_) {
    for (u64 number = 0; number < use.shadow->pages.size(); ++number) {
      const PageLock lock(worker_.undo_log, *allocation, number * kPageBytes);
      u32* const tags = use.shadow->pages[number].tags;
      for (u32& tag : std::span(tags, tags != nullptr ? words_in_page(use, number) : 0)) {
        if ((tag >> kNumberShift) - first_number_ >= numbers_end_ - first_number_) continue;
        tag = kStranger << kNumberShift | Rule::kSeveralGroups | (tag & 15);
      }
    }
  }
  next_number_ = first_number_;
  ordering_ = nullptr;
  for (Block* block : worker_.blocks) {
    block->numbers.current = block->numbers.floor = 0;
    block->numbers.needs_more = true;
  }
}

void GlobalPrefilter::start_block(Block& block) {
  BlockNumbers& numbers = block.numbers;
  numbers.current = numbers.floor = 0;
  numbers.intervals_seen = 0;
  numbers.needs_more = true;
  if (numbers_end_ - next_number_ < (numbers_end_ - first_number_) / 4) reuse_numbers();
}

void GlobalPrefilter::take_numbers(Block& block) {
  BlockNumbers& numbers = block.numbers;
  const u32 needed = worker_.launch.threads + 1;
  // If another block took numbers in between, this one's earlier tags count as a stranger's.
  if (numbers.current == 0 || numbers.current + needed != next_number_)
    numbers.first = next_number_;
  numbers.current = next_number_;
  next_number_ += needed;
  numbers.needs_more = false;
  if (ordering_ == nullptr) return;
  ordering_->add_interval(block.id());
  intervals_.push_back(numbers.current);
  while (ordering_->has_seen(block.id(), numbers.intervals_seen))
    numbers.floor = intervals_[++numbers.intervals_seen];
}

void GlobalPrefilter::check_tags(const Warp& warp, AllocationUse& use, u64 base, u64 lane_bytes,
                                 std::span<const Shape::Run> runs, u32 uses, bool by_engine) {
  Block& block = *warp.block;
  BlockNumbers& numbers = block.numbers;
  if (numbers.needs_more) {
    // Reusing the numbers takes every page's lock, and one is held here.
    if (numbers_end_ - next_number_ <= worker_.launch.threads) {
      if (worker_.undo_log.contended) throw Retry{.one_core = true};
      reuse_numbers();
    }
    take_numbers(block);
  }
  AllocationShadow& shadow = *use.shadow;
  if (numbers.floor != 0)
    shadow.least_floor = std::max(shadow.least_floor, {worker_.pass.number, numbers.floor});
  const bool lags =
      shadow.least_floor.first == worker_.pass.number && shadow.least_floor.second > numbers.floor;

  const u64 number = base / kPageBytes;
  AllocationShadow::TaggedPage& page = shadow.pages[number];
  u32* const tags = page.tags != nullptr ? page.tags : open_page(use, number);
  if (page.last_user != block.number + 1 && use.allocation->size > kSmallAllocation &&
      numbers.floor == 0) {
    page.last_user = block.number + 1;
    ++page.users;
    numbers.pages.emplace_back(&use, number);
  }
  const Rule rule{(numbers.current + warp.thread(0)) << kNumberShift | uses,
                  std::max(numbers.floor, kStranger) << kNumberShift, numbers.first << kNumberShift,
                  numbers.current << kNumberShift,
                  (numbers.current + worker_.launch.threads) << kNumberShift};
  const u64 start = base % kPageBytes;
  const unsigned word_shift = use.word_shift;
  bool clashes = lags;
  u64 lanes = 0;
  for (const Shape::Run& run : runs) {
    clashes |= tag_run(rule, tags, word_shift, start + run.offset, lane_bytes, run.lane, run.lanes,
                       run.broadcast);
    lanes += run.lanes;
  }
  if (clashes) doubt(use);
  page.bytes_used += static_cast<u32>(lane_bytes * lanes);
  if (!by_engine) return;
  // No barrier covers what an engine does.
  for (const Shape::Run& run : runs) {
    const u64 first = start + run.offset, end = first + run.bytes(lane_bytes);
    for (u64 word = first >> word_shift; word << word_shift < end; ++word)
      tags[word] |= kForEver << kNumberShift | Rule::kSeveralGroups;
  }
}

// Tags take as much room as the data, so those of blocks that have ended are packed.
void GlobalPrefilter::pack_page(AllocationUse& use, u64 number) {
  const PageLock lock(worker_.undo_log, *use.allocation, number * kPageBytes);
  AllocationShadow::TaggedPage& page = use.shadow->pages[number];
  page.is_idle = false;
  const u64 words = kPageBytes >> use.word_shift;
  if (page.users != 0 || words != words_in_page(use, number)) return;
  // A packed tag no longer says when, so a block that is ordered after it would raise a doubt.
  if (ordering_ != nullptr && !std::all_of(page.tags, page.tags + words, [](u32 tag) {
        return (tag & kGroupUses) == kGroupUses;
      })) {
    page.bytes_used = 0;
    return;
  }
  if (page.packed == nullptr) page.packed = arena_.take<PackedTags>(words / kVectorLanes);
  PackedTags* const packed = page.packed;
  const u32* const tags = page.tags;
  for (u64 group = 0; group < words / kVectorLanes; ++group) {
    const Vector own = load_vector(tags + group * kVectorLanes);
    packed[group] = {static_cast<u8>(~sign_bits(truth(own == 0))),
                     static_cast<u8>(sign_bits(own << 29)), static_cast<u8>(sign_bits(own << 28))};
  }
  spare_tags_[use.word_shift].push_back(std::exchange(page.tags, nullptr));
}

void GlobalPrefilter::end_block(Block& block) {
  for (const auto& [use, number] : block.numbers.pages) {
    const PageLock lock(worker_.undo_log, *use->allocation, number * kPageBytes);
    AllocationShadow::TaggedPage& page = use->shadow->pages[number];
    page.last_user = 0;
    // Packing a page that is used now and then would cost more than the uses do.
    if (--page.users == 0 && page.bytes_used >= kPageBytes && !std::exchange(page.is_idle, true))
      idle_pages_.emplace_back(use, number);
  }
  block.numbers.pages.clear();
  for (; idle_pages_.size() > kIdlePages; idle_pages_.pop_front())
    pack_page(*idle_pages_.front().first, idle_pages_.front().second);
}

}  // namespace cudasim
