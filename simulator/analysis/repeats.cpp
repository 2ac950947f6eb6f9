#include "analysis/repeats.h"

#include <cstring>
#include <list>

#include "memory/device_memory.h"

namespace cudasim {

struct EarlierLaunch {
  struct Used {
    u64 address, serial;
    bool was_read, was_written;
    u64 version, layout_version;  // when the launch ended
    bool kept_layout;             // the launch wrote nothing for the first time
    // Kept only for an allocation whose version does not tell. The second is empty if they are
    // alike.
    std::vector<std::byte> before{}, after{};
  };

  std::string identity;
  std::vector<Used> used{};
  std::optional<LaunchReport> report{};
  std::string output{};
  u64 misses = 0;
};

namespace {

using Used = EarlierLaunch::Used;

constexpr size_t kMostLaunchesOfAKernel = 16;
constexpr u64 kFewestInstructions = 10'000;  // a smaller launch is not worth remembering
// To compare so many bytes takes about as long as to run one warp instruction.
constexpr u64 kBytesForAnInstruction = 16;
constexpr u64 kLeastRoom = 4 << 20;

std::string identity_of(const LaunchRequest& request) {
  const std::array<u64, 15> numbers{request.grid.x,
                                    request.grid.y,
                                    request.grid.z,
                                    request.block.x,
                                    request.block.y,
                                    request.block.z,
                                    request.cluster.x,
                                    request.cluster.y,
                                    request.cluster.z,
                                    request.dynamic_shared_bytes,
                                    request.cooperative,
                                    request.peer_devices,
                                    request.stack_bytes,
                                    request.printf_bytes,
                                    request.footprint != nullptr};
  std::string identity(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  return identity.append(reinterpret_cast<const char*>(request.parameters.data()),
                         request.parameters.size());
}

Allocation* still_there(const Used& used) {
  Allocation* const allocation = device_memory().find(used.address);
  return allocation != nullptr && allocation->serial == used.serial ? allocation : nullptr;
}

// It is as the launch left it, and the launch did not both read and change it.
bool is_steady(const Used& used, const Allocation& now) {
  return !now.host_visible() && now.written.version() == used.version &&
         !(used.was_read && used.was_written);
}

bool is_as_before(const Used& used, const Allocation& now) {
  return !used.before.empty() && used.kept_layout &&
         now.written.layout_version() == used.layout_version &&
         std::memcmp(now.data, used.before.data(), now.size) == 0;
}

// The copies of all launches together take no more room than the device's own memory does.
void make_room(const std::shared_ptr<EarlierLaunch>& launch, int device) {
  static auto* const holders = new std::list<std::weak_ptr<EarlierLaunch>>;
  holders->remove_if([&](const auto& one) { return one.expired() || one.lock() == launch; });
  holders->push_front(launch);
  u64 bytes = 0;
  for (auto holder = holders->begin(); holder != holders->end();) {
    const std::shared_ptr<EarlierLaunch> one = holder->lock();
    for (const Used& used : one->used) bytes += used.before.size() + used.after.size();
    const bool fits = bytes <= std::max(kLeastRoom, device_memory().used_bytes(device));
    if (!fits) *one = {.identity = one->identity, .misses = one->misses};
    holder = fits ? std::next(holder) : holders->erase(holder);
  }
}

}  // namespace

RepeatedLaunch::RepeatedLaunch(const Launch& launch) : launch_(launch) {
  using Launches = std::list<std::shared_ptr<EarlierLaunch>>;
  Kernel& kernel = launch.kernel;
  if (kernel.earlier_launches == nullptr) kernel.earlier_launches = std::make_shared<Launches>();
  auto& launches = *static_cast<Launches*>(kernel.earlier_launches.get());
  std::string identity = identity_of(launch.request);
  const auto same =
      std::ranges::find_if(launches, [&](const auto& one) { return one->identity == identity; });
  if (same != launches.end()) {
    launches.splice(launches.begin(), launches, same);
  } else {
    launches.push_front(std::make_shared<EarlierLaunch>(EarlierLaunch{std::move(identity)}));
    if (launches.size() > kMostLaunchesOfAKernel) launches.pop_back();
  }
  earlier_ = launches.front();
}

bool RepeatedLaunch::replay(LaunchReport& report, std::string& output) {
  EarlierLaunch& earlier = *earlier_;
  if (!earlier.report || !std::ranges::all_of(earlier.used, still_there)) return false;
  const auto is_unchanged = [](const Used& used) {
    const Allocation& now = *still_there(used);
    return is_steady(used, now) || is_as_before(used, now);
  };
  if (!std::ranges::all_of(earlier.used, is_unchanged)) {
    // Data that changes every time, as in a solver, is copied ever more seldom.
    if (!std::has_single_bit(++earlier.misses)) return false;
    // What is both read and written needs a second copy, for after the launch.
    u64 all_bytes = 0, compared = 0, copied = 0;
    for (const Used& used : earlier.used) {
      const Allocation& now = *still_there(used);
      all_bytes += now.size;
      if (is_steady(used, now)) continue;
      compared += now.size;
      copied += now.size * (used.was_read && used.was_written ? 2 : 1);
    }
    if (copied >
            std::max({kLeastRoom, all_bytes, device_memory().used_bytes(launch_.kernel.device)}) ||
        compared > kBytesForAnInstruction * earlier.report->total.warp_instructions)
      return false;
    for (const Used& used : earlier.used) {
      const Allocation& now = *still_there(used);
      if (!is_steady(used, now)) before_[now.serial].assign(now.data, now.data + now.size);
    }
    return false;
  }
  bool changes = false;
  for (Used& used : earlier.used) {
    Allocation& now = *still_there(used);
    if (is_steady(used, now)) continue;
    if (!used.after.empty()) {
      std::memcpy(now.data, used.after.data(), now.size);
      now.written.note_change();
      changes = true;
    }
    used.version = now.written.version();
  }
  earlier.misses = 0;
  report.total = earlier.report->total;
  report.lines = earlier.report->lines;
  report.samples = earlier.report->samples;
  report.footprint = earlier.report->footprint;
  for (UsedBytes& bytes : report.footprint) {
    if (bytes.use == Use::Write && !changes) bytes.use = Use::Rewrite;
  }
  output += earlier.output;
  return true;
}

void RepeatedLaunch::remember(const WorkerPool& pool, const LaunchReport& report,
                              const std::string& output) {
  EarlierLaunch& earlier = *earlier_;
  std::map<u64, Used> all;
  std::map<u64, u64> layouts_before;
  for (const Used& used : earlier.used) layouts_before[used.serial] = used.layout_version;
  earlier = {.identity = std::move(earlier.identity), .misses = earlier.misses};
  if (report.total.warp_instructions < kFewestInstructions) return;
  for (const Worker& worker : pool.workers) {
    for (const auto& [allocation, use] : worker.prefilter.uses()) {
      if (allocation == launch_.parameters || allocation == launch_.grid_workspace) continue;
      const WrittenBytes& written = allocation->written;
      Used& used =
          all.try_emplace(allocation->serial,
                          Used{allocation->address, allocation->serial, false, false,
                               written.version(), written.layout_version(),
                               layouts_before[allocation->serial] == written.layout_version()})
              .first->second;
      used.was_read = used.was_read || use.was_read;
      used.was_written = used.was_written || use.was_written;
    }
  }
  for (auto& [serial, used] : all) {
    const Allocation& now = *still_there(used);
    used.before = std::move(before_[serial]);
    if (!used.before.empty() && std::memcmp(now.data, used.before.data(), now.size) != 0)
      used.after.assign(now.data, now.data + now.size);
    earlier.used.push_back(std::move(used));
  }
  earlier.report = report;
  earlier.output = output;
  make_room(earlier_, launch_.kernel.device);
}

}  // namespace cudasim
