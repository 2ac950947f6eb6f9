#include "analysis/time/recorder.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/time/request_cost.h"

namespace cudasim::timing {
namespace {

// The sample starts with the first blocks, which show what neighbours share in the caches. Then it
// takes blocks from all over the grid, which show how the work varies.
constexpr double kEffortForNeighbours = 16e6, kEffortForSpread = 8e6;
constexpr u64 kMostSpread = 1000;
constexpr double kUneven = 5, kMostEffortForSurvey = 1e9;
constexpr double kEffortOfRequest = 10, kEffortOfLine = 4, kEffortOfLaneAccess = 2;

// Of a block's warps together, and of all the blocks of a launch that must all run.
constexpr double kMostRecordedOfBlock = 4e6, kMostRecordedAtOnce = 60e6;

bool has(const ptx::Statement& statement, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (statement.mnemonic.find(part) != std::string_view::npos) return true;
  }
  return false;
}

// nvcc puts even a constant in a register, just before.
u32 nanoseconds_of(const ptx::Statement& sleep) {
  const ptx::Operand* time = sleep.operands.data();
  if (time->kind == ptx::Operand::Kind::Register) {
    const ptx::Statement& before = (&sleep)[-1];
    if (before.mnemonic.starts_with("mov.") && before.operands[0].value == time->value)
      time = &before.operands[1];
  }
  return time->kind == ptx::Operand::Kind::Integer ? static_cast<u32>(time->value) : 0;
}

}  // namespace

class Recorder::Watcher : public Observer {
 public:
  explicit Watcher(Recorder& recorder)
      : Observer({.runs = true, .requests = true, .accesses = true, .syncs = true}),
        owner_(recorder),
        origins_(recorder.code_.origins),
        wave_(u64{card().sms} * recorder.shape_.resident) {
    const bool all_run = recorder.may_wait_for_others_ && recorder.shape_.blocks <= wave_;
    const double blocks = all_run ? static_cast<double>(recorder.shape_.blocks) : 1;
    most_work_ =
        std::min(kMostRecordedOfBlock, kMostRecordedAtOnce / blocks) / recorder.grid_.warps;
  }

  void on_block_start(BlockId block) override {
    if (slots_.size() <= block.slot) slots_.resize(block.slot + 1);
    Running& running = slots_[block.slot] = {};
    running.trace.number = block.number;
    running.trace.warps.resize(owner_.grid_.warps);
  }

  void on_block_end(BlockId block) override {
    swap_.event = nullptr;
    Running& running = slots_[block.slot];
    for (const Watched& warp : std::span(running.warps).first(owner_.grid_.warps)) {
      const double work = warp.work;
      running.trace.work += work;
      running.trace.recorded_work += std::min(work, most_work_);
      running.trace.longest_warp = std::max(running.trace.longest_warp, work);
    }
    running.trace.recorded_of_longest = std::min(running.trace.longest_warp, most_work_);
    owner_.effort_ += kEffortOfRequest * owner_.grid_.warps;
    owner_.keep(std::move(running.trace));
  }

  void on_run(const Run& run) override {
    if (Event* const event = std::exchange(swap_.event, nullptr))
      event->changes_value = std::memcmp(swap_.before.data(), swap_.word, swap_.bytes) != 0;
    const u32 first = run.first->number, end = first + static_cast<u32>(run.end - run.first);
    const std::vector<Role>& roles = owner_.roles_;
    add_work(run.warp, end - first);
    owner_.effort_ += roles[end - 1].effort;
    Watched& warp = watched(run.warp);
    warp.has_open_event = warp.has_request = false;
    warp.has_other_lanes |= (run.lanes & ~std::exchange(warp.lanes, run.lanes)) != 0;
    WarpTrace* const trace = trace_of(run.warp);
    if (trace == nullptr) return;
    for (u32 at = roles[first].next_of_note; at < end; at = roles[at + 1].next_of_note) {
      if (roles[at].landmark != 0) add_event(run.warp, roles[at].landmark);
      if (!roles[at].is_event) continue;
      const PtxOrigin& origin = origins_[roles[at].origin];
      Event& event = add_event(run.warp, roles[at].origin);
      if (origin.event_op == Op::Sleep) event.value = nanoseconds_of(*origin.statement);
      event.follows_copies = origin.statement->mnemonic.starts_with("cp.async.mbarrier");
      warp.has_open_event = true;
    }
  }

  void on_division_of_zero(WarpId warp, const Instruction& division) override {
    constexpr double kWorkOfRoutine = 30;
    const u32 origin = owner_.roles_[division.number].origin;
    if (origins_[origin].call_block == 0) return;
    add_work(warp, kWorkOfRoutine);
    WarpTrace* const trace = trace_of(warp);
    if (trace == nullptr) return;
    // It goes before the event of the run's last instruction, which has to stay the last.
    const auto place = trace->events.end() - (watched(warp).has_open_event ? 1 : 0);
    trace->events.insert(place, {.origin = origin, .is_rare_case = true});
  }

  void on_request(const Request& request) override {
    const u32 index = owner_.roles_[request.instruction.number].origin;
    const PtxOrigin& origin = origins_[index];
    owner_.effort_ += kEffortOfRequest;
    if (request.kind != AccessKind::Write) note_read(request.range.allocation);
    WarpTrace* const trace = trace_of(request.warp);
    if (trace == nullptr || origin.event_op == Op::Uniform || request.lanes == 0) return;
    swap_.event = nullptr;
    Watched& warp = watched(request.warp);
    // An asynchronous copy writes to shared memory, and then says what it read, if anything. One
    // instruction may load a matrix for which the simulator makes several requests.
    const bool completes_copy =
        origin.event_op == Op::AsyncCopy && request.kind == AccessKind::Read;
    const bool continues_matrix =
        std::exchange(warp.has_request, true) && origin.is_matrix_load && request.bytes < 16;
    Event& event =
        completes_copy || continues_matrix ? trace->events.back() : add_event(request.warp, index);
    const u8 so_far = event.wavefronts;
    const u64 stack = request.warp.block.number % wave_ * owner_.grid_.warps + request.warp.index;
    describe_request(request, origin, {shift_for(request.range.allocation), stack}, event,
                     trace->lines);
    event.wavefronts =
        continues_matrix ? event.wavefronts + so_far : std::max(event.wavefronts, so_far);
    if (origin.is_retried && request.space == Space::Shared) count_retried(request);
    if (origin.is_retried && request.range.data != nullptr) {
      swap_ = {&event, request.range.data, request.bytes};
      std::memcpy(swap_.before.data(), swap_.word, swap_.bytes);
    }
    event.bypasses_l1 = origin.bypasses_l1;
    event.is_float = origin.is_float;
    event.returns_value = origin.statement->mnemonic.starts_with("atom.");
    owner_.source_lines_[index] = request.line;
    owner_.effort_ += kEffortOfLine * event.line_count;
  }

  void on_access(Access& access) override {
    owner_.effort_ += kEffortOfLaneAccess;
    if (access.engine == nullptr || access.range.allocation == nullptr) return;
    if (!access.writes) note_read(access.range.allocation);
    Event* const event = open_event(access.warp);
    if (event == nullptr || origins_[event->origin].event_op != Op::BulkCopy) return;
    std::vector<LineUse>& lines =
        slots_[access.warp.block.slot].trace.warps[access.warp.index].lines;
    const u64 address =
        access.range.allocation->address + shift_for(access.range.allocation) + access.range.offset;
    // A copy to several blocks reads its source once.
    is_repeat_ = event->line_count != 0 && (is_repeat_ || address == first_copied_);
    if (event->line_count == 0) first_copied_ = address;
    if (is_repeat_) return;
    event->kind = access.writes ? Event::Kind::Write : Event::Kind::Read;
    event->bypasses_l1 = true;
    add_bytes(address, access.range.bytes, *event, lines);
  }

  void on_sync(const Sync& sync) override {
    using enum Sync::Kind;
    if (sync.kind == BlockBarrier) return pass_block_barrier(sync.warp.block);
    if (sync.object.slot == kNoSlot || sync.object.id == SyncObject::kClusterBarrier) return;
    Running& running = slots_[sync.object.slot];
    const auto [entry, is_new] = running.phases.try_emplace(sync.object.id);
    Phases& phases = entry->second;
    if (is_new) phases.open = running.trace.meetings++;
    if (sync.kind == Complete)
      phases.completed = std::exchange(phases.open, running.trace.meetings++);
    if (sync.kind != Arrive && sync.kind != Wait && sync.kind != Use) return;
    // Another block's part in a meeting is left out. It is taken to keep the same pace as this.
    Event* const event = sync.warp.block.slot == sync.object.slot ? open_event(sync.warp) : nullptr;
    if (event == nullptr) return;
    const bool is_copy = origins_[event->origin].event_op == Op::BulkCopy || event->follows_copies;
    if (sync.kind == (is_copy ? Use : Arrive) && !event->signals) {
      event->signals = true;
      event->value = phases.open;
    } else if (sync.kind == Wait && phases.completed) {
      event->awaits = true;
      event->value = *phases.completed;
    }
  }

 private:
  struct Phases {
    u32 open = 0;
    std::optional<u32> completed;
  };
  struct Watched {
    double work = 0;
    LaneMask lanes = 0;
    bool has_other_lanes = false;  // since its last landmark
    // The rest are about the instruction that it is at.
    bool has_open_event = false;  // its last event is that instruction's
    bool has_request = false;
  };
  // An atomic that has been announced. By the next instruction it has been done.
  struct Swap {
    Event* event = nullptr;
    const std::byte* word = nullptr;
    size_t bytes = 0;
    std::array<std::byte, 16> before{};
  };
  struct Running {
    BlockTrace trace;
    Lanes<Watched> warps{};
    std::map<u64, Phases> phases;
    std::unordered_map<u64, u32> retried_by_address;
  };

  Watched& watched(WarpId warp) { return slots_[warp.block.slot].warps[warp.index]; }

  Event& add_event(WarpId warp, u32 origin) {
    Event& event = slots_[warp.block.slot].trace.warps[warp.index].events.emplace_back();
    event.origin = origin;
    if (origins_[origin].is_landmark)
      event.has_other_lanes = std::exchange(watched(warp).has_other_lanes, false);
    return event;
  }

  void count_retried(const Request& request) {
    Running& running = slots_[request.warp.block.slot];
    u32& most = running.trace.most_retried_at_one_word;
    for (const unsigned lane : EachLane{request.lanes})
      most = std::max(most, ++running.retried_by_address[request.address(lane)]);
  }

  void add_work(WarpId warp, double work) {
    watched(warp).work += work;
    owner_.effort_ += work;
  }

  // Null once the warp has run for too long to keep.
  WarpTrace* trace_of(WarpId warp) {
    Running& running = slots_[warp.block.slot];
    return running.warps[warp.index].work <= most_work_ ? &running.trace.warps[warp.index]
                                                        : nullptr;
  }

  Event* open_event(WarpId warp) {
    Running& running = slots_[warp.block.slot];
    return running.warps[warp.index].has_open_event ? &running.trace.warps[warp.index].events.back()
                                                    : nullptr;
  }

  void pass_block_barrier(BlockId block) {
    const u32 meeting = slots_[block.slot].trace.meetings++;
    for (u32 index = 0; index < owner_.grid_.warps; ++index) {
      Event* const event = open_event({block, index});
      if (event == nullptr || origins_[event->origin].event_op != Op::Barrier) continue;
      event->signals = event->awaits = true;
      event->value = meeting;
    }
  }

  // Real addresses differ from run to run, and an estimate must not. So each allocation is moved
  // to a place of its own, in the order of first use.
  u64 shift_for(const Allocation* allocation) {
    constexpr u64 kAlignment = 512, kRoom = (u64{1} << 36) + 77 * kAlignment;
    if (allocation == nullptr) return 0;
    const u64 place = (places_.size() + 1) * kRoom;
    return places_.try_emplace(allocation, place).first->second -
           allocation->address / kAlignment * kAlignment;
  }

  void note_read(Allocation* allocation) {
    if (allocation != nullptr && allocation != last_read_)
      owner_.read_.insert(last_read_ = allocation);
  }

  Recorder& owner_;
  const std::vector<PtxOrigin>& origins_;
  const u64 wave_;
  double most_work_;  // that is recorded of one warp
  std::vector<Running> slots_;
  Swap swap_;
  Allocation* last_read_ = nullptr;
  std::map<const Allocation*, u64> places_;
  u64 first_copied_ = 0;
  bool is_repeat_ = false;
};

Recorder::Recorder(const Grid& grid, const MachineCode& code, const LaunchSize& shape)
    : grid_(grid),
      code_(code),
      shape_(shape),
      roles_(grid.kernel.instructions.size() + 1),
      source_lines_(code.origins.size(), Event::kNone),
      may_wait_for_others_(grid.request.cooperative) {
  std::vector<u8> has_marker(code.landmark_of_ptx_block.size());
  for (const Instruction* instruction : grid.kernel.instructions) {
    if (instruction->statement == nullptr) continue;
    const ptx::Statement& statement = *instruction->statement;
    Role& role = roles_[instruction->number];
    role.origin = code.origin_of(statement);
    role.effort = has(statement, {"wgmma.mma"}) ? 4000 : has(statement, {"mma."}) ? 200 : 0;
    may_wait_for_others_ |=
        !has(statement, {".shared"}) &&
        has(statement, {"ld.volatile", "ld.relaxed", "ld.acquire", "atom.cas", "atom.global.cas"});
    if (role.origin == 0) continue;
    const PtxOrigin& origin = code.origins[role.origin];
    source_lines_[role.origin] = instruction->line;
    role.is_event = origin.event_op >= Op::BulkCopy && origin.statement == &statement;
    const u32 landmark = code.landmark_of_ptx_block[origin.ptx_block];
    if (std::exchange(has_marker[origin.ptx_block], 1) == 0 &&
        code.origins[landmark].event_op == Op::Uniform) {
      role.landmark = landmark;
    }
  }
  for (auto at = static_cast<u32>(roles_.size()); at-- > 0;) {
    const bool is_of_note =
        roles_[at].landmark != 0 || roles_[at].is_event || at + 1 == roles_.size();
    roles_[at].next_of_note = is_of_note ? at : roles_[at + 1].next_of_note;
  }
}

std::unique_ptr<Observer> Recorder::observe(FindingLog& /*findings*/) {
  traces_.clear();
  read_.clear();
  spread_.clear();
  surveyed_ = 0;
  longest_.reset();
  effort_ = effort_of_neighbours_ = total_work_ = 0;
  chosen_ = neighbours_ = 0;
  return std::make_unique<Watcher>(*this);
}

std::optional<u64> Recorder::next_cluster(bool is_needed) {
  const u64 total = grid_.clusters.volume(), size = grid_.cluster.volume();
  if (chosen_ == total) return std::nullopt;
  if (surveyed_ != 0) return survey_next();
  const u64 least = std::max<u64>(shape_.resident, 2);
  if (spread_.empty() && (is_needed || effort_ < kEffortForNeighbours || chosen_ * size < least ||
                          whole_effort() < kEffortForNeighbours + kEffortForSpread)) {
    effort_of_neighbours_ = effort_;
    ++chosen_;
    return neighbours_++;
  }
  // A block that waits for the one before it cannot run without it.
  if (may_wait_for_others_ || spread_.size() == kMostSpread ||
      (effort_ - effort_of_neighbours_ > kEffortForSpread &&
       spread_.size() * size >= shape_.resident)) {
    if (!is_uneven() || whole_effort() > kMostEffortForSurvey) return std::nullopt;
    surveyed_ = neighbours_;
    return survey_next();
  }
  // Multiples of the golden ratio fill a range evenly, whenever they stop, and follow no period.
  const double place = std::fmod(static_cast<double>(spread_.size() + 1) * 0.6180339887498949, 1);
  const u64 others = total - neighbours_;
  u64 step = static_cast<u64>(place * static_cast<double>(others));
  while (!spread_.insert(neighbours_ + step % others).second) ++step;
  ++chosen_;
  return neighbours_ + step % others;
}

// A launch lasts at least as long as its longest warp. Where a few are far longer than the rest, as
// with the rows of a sparse matrix, a sample would most likely miss the longest.
bool Recorder::is_uneven() const {
  double sum = 0, most = 0;
  for (const BlockTrace& block : traces_) {
    sum += block.longest_warp;
    most = std::max(most, block.longest_warp);
  }
  return most * static_cast<double>(traces_.size()) > kUneven * sum;
}

u64 Recorder::survey_next() {
  while (spread_.contains(surveyed_)) ++surveyed_;
  ++chosen_;
  return surveyed_++;
}

void Recorder::keep(BlockTrace trace) {
  total_work_ += trace.work;
  if (surveyed_ == 0) {
    traces_.push_back(std::move(trace));
  } else if (!longest_ || trace.longest_warp > longest_->longest_warp) {
    longest_ = std::move(trace);
  }
}

Sample Recorder::take_sample() {
  Sample sample{std::move(traces_), neighbours_ * grid_.cluster.volume(),
                surveyed_ != 0 ? total_work_ : 0, std::move(longest_)};
  // Blocks start a cluster at a time, so that is their order here.
  for (BlockTrace& block : sample.blocks) {
    const Dim3 at = grid_.request.grid.position(block.number), size = grid_.cluster;
    block.number =
        grid_.clusters.index_of({at.x / size.x, at.y / size.y, at.z / size.z}) * size.volume() +
        size.index_of({at.x % size.x, at.y % size.y, at.z % size.z});
  }
  std::sort(sample.blocks.begin(), sample.blocks.end(),
            [](const BlockTrace& a, const BlockTrace& b) { return a.number < b.number; });
  // Each resident thread's stack counts too.
  sample.array_bytes = static_cast<double>(grid_.kernel.functions.front().stack_bytes) *
                       shape_.threads * shape_.resident * card().sms;
  for (const Allocation* allocation : read_)
    sample.array_bytes += static_cast<double>(allocation->size);
  return sample;
}

}  // namespace cudasim::timing
