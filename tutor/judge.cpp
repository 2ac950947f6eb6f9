#include "judge.h"

#include <algorithm>
#include <csignal>

#include "arguments.h"
#include "driver/wire.h"
#include "host_share.h"

namespace {

constexpr size_t kMostShownBytes = 6000;

struct Undecided {
  std::string reason;
};

bool has(const std::string& text, const char* part) { return text.find(part) != text.npos; }

std::string first_error(const std::string& messages, const std::string& fallback) {
  for (const std::string& line : split(messages, "\n")) {
    if (has(line, "error")) return line;
  }
  return fallback;
}

// The lessons use these on every page, so a beginner takes them for a part of CUDA.
std::string note_on_helper_in(const std::string& error) {
  const std::pair<std::string, const char*> helpers[] = {
      {"CHECK", "Make the call without it: the checker looks for CUDA errors itself"},
      {"CHECK_LAUNCH", "Leave it out, or call cudaDeviceSynchronize() if you need to wait"},
      {"blocks_for", "Write (count + size - 1) / size"},
      {"sm_count", "Ask cudaDeviceGetAttribute for cudaDevAttrMultiProcessorCount"},
      {"DeviceBuffer", "Use cudaMalloc and cudaFree"}};
  for (const auto& [name, advice] : helpers) {
    if (!has(error, ("identifier \"" + name + "\" is undefined").c_str())) continue;
    return formatted(". It is one of the lessons' helpers, which an exercise lacks. %s", advice);
  }
  return "";
}

std::string warnings_in(const std::string& messages) {
  std::string warnings;
  for (const std::string& line : split(messages, "\n")) {
    if (has(line, ": warning: ")) warnings += line + "\n";
  }
  return warnings;
}

std::string cut_short(const std::string& text) {
  return text.size() > kMostShownBytes ? text.substr(0, kMostShownBytes) + "\n[cut short]\n" : text;
}

void check_machine(const Finished& run) {
  if (run.stop == Finished::kInterrupted) {
    throw Undecided{"something else on this machine killed or suspended the program"};
  }
  if (run.code == 0) return;
  if (run.err.starts_with("bwrap: ")) throw Undecided{split(run.err, "\n")[0]};
  for (const char* trouble : {"No space left on device", "Disk quota exceeded", "Killed signal",
                              "died due to signal 9"}) {
    if (has(run.err, trouble)) throw Undecided{formatted("this machine reports: %s", trouble)};
  }
}

void check_limits(const Finished& run, const Limits& limits, const char* doing) {
  require(
      run.stop != Finished::kOutOfCpuTime,
      formatted("still %s after %d s of CPU time. Is a loop endless?", doing, limits.cpu_seconds));
  require(run.stop != Finished::kAsleep,
          formatted("still %s after %d s of waiting for nothing", doing, limits.asleep_seconds));
  require(run.stop != Finished::kOutOfMemory && !has(run.err, "std::bad_alloc"),
          "ran out of memory");
}

std::string sizes_of(const Trial& trial) {
  Words sizes;
  for (const Argument& argument : trial.arguments) {
    if (argument.place != Place::kNumber) continue;
    const int digits = argument.type == "int" ? 10 : 6;
    sizes.push_back(formatted("%s = %.*g", argument.name.c_str(), digits, argument.number));
  }
  return sizes.empty() ? "" : " [" + joined(sizes, ", ") + "]";
}

Outcome outcome_of(const Trial& trial, const Reply& reply, const std::string& printed) {
  Outcome outcome;
  outcome.counts = reply.header.counts;
  outcome.workers = reply.header.workers;
  outcome.printed = printed;
  outcome.printed_by_kernels = reply.out;
  for (WireReader calls(reply.calls); !calls.ended();) outcome.calls.push_back(calls.take<Call>());
  for (WireReader opcodes(reply.opcodes); !opcodes.ended();) {
    const std::string opcode(opcodes.take_bytes());
    outcome.opcodes.emplace_back(opcode, opcodes.take<std::uint64_t>());
  }
  outcome.arguments = trial.arguments;
  return outcome;
}

void check_outputs(const Trial& trial, const Reply& reply) {
  auto got = reply.outputs.begin();
  for (const Argument& argument : trial.arguments) {
    if (!argument.expected.empty()) check_output(argument, *got++);
  }
}

bool is_right(const Trial& trial, const Session& session, size_t number) try {
  if (number >= session.replies.size()) return false;
  const Reply& reply = session.replies[number];
  check_outputs(trial, reply);
  return reply.header.counts.findings == 0 && reply.header.error[0] == '\0';
} catch (const Failure&) {
  return false;
}

// Each step throws a Failure at the first fault.
class Hearing {
 public:
  Hearing(const Paper& paper, const SourceText& answer, const Conditions& conditions)
      : paper_(paper),
        answer_(answer),
        workshop_(conditions, answer.text, paper.trials[0].arguments) {
    for (const Trial& trial : paper.trials) trials_.push_back(&trial);
  }

  void compile() {
    const Finished build = workshop_.compile();
    compiler_said_ = workshop_.without_paths(build.err);
    check_machine(build);
    check_limits(build, workshop_.limits(Stage::kCompile), "compiling");
    if (build.code == 0) return;
    std::string cause = foreign_character_in(answer_);
    if (cause.empty()) cause = first_error(compiler_said_, "nvcc failed");
    if (cause.starts_with("caller.cu")) {
      cause = tokens_of(answer_.text).empty()
                  ? "the file has no code"
                  : "solve() is missing, unfinished or not as exercise.cu declares it: " + cause;
    }
    throw Failure{"does not compile: " + cause + note_on_helper_in(cause)};
  }

  void check_results() {
    run_ = workshop_.run(trials_);
    warnings_ = warnings_in(workshop_.without_paths(run_.process.err));
    for (size_t i = 0; i < trials_.size(); ++i) {
      const Reply& reply = sound_reply(run_, Stage::kRun, i);
      check_outputs(*trials_[i], reply);
      if (trials_[i]->result) trials_[i]->result(outcome_of(*trials_[i], reply, reply.out));
    }
    sizes_ = "";
    printed_ = workshop_.without_paths(run_.last_err);
    if (run_.process.code != 0) fail_for_ending(run_, Stage::kRun);
    printed_ = workshop_.without_paths(run_.process.err);
  }

  // The recording is first given inputs that the answer's host code never saw. If the results are
  // right for those too, kernels computed them.
  void replay() {
    std::vector<const Trial*> unseen = trials_;
    for (size_t i = 0; i < trials_.size(); ++i) {
      if (const std::optional<Trial>& twin = paper_.twins[i]) unseen[i] = &*twin;
    }
    Session replayed = workshop_.replay(unseen, run_);
    check_machine(replayed.process);
    std::vector<bool> held_up(trials_.size());
    for (size_t i = 0; i < trials_.size(); ++i) held_up[i] = is_right(*unseen[i], replayed, i);
    const bool all_held_up = std::ranges::count(held_up, false) == 0;
    if (!all_held_up) replayed = workshop_.replay(trials_, run_);

    const std::string printed = printed_;
    for (size_t i = 0; i < trials_.size(); ++i) {
      const Reply& reply = all_held_up ? replayed.replies[i] : confirmed_reply(replayed, i);
      sizes_ = sizes_of(*trials_[i]);
      printed_ = printed;
      const Twin twin = !paper_.twins[i] ? Twin::kNone : held_up[i] ? Twin::kRight : Twin::kWrong;
      check_work_is_on_gpu(*trials_[i], reply.header, twin);
      outcomes_.push_back(
          outcome_of(all_held_up ? *unseen[i] : *trials_[i], reply, run_.replies[i].out));
    }
    sizes_ = "";
  }

  void check_technique() {
    for (size_t i = 0; i < trials_.size(); ++i) {
      sizes_ = sizes_of(*trials_[i]);
      if (trials_[i]->technique) trials_[i]->technique(outcomes_[i]);
    }
    sizes_ = "";
  }

  const std::string& sizes() const { return sizes_; }

  std::string details() const {
    const std::string printed = cut_short(printed_);
    std::string unshown;
    for (const std::string& warning : split(cut_short(warnings_), "\n")) {
      if (!has(printed, warning.c_str())) unshown += warning + "\n";
    }
    return answer_.warning + cut_short(compiler_said_) + unshown + printed;
  }

 private:
  [[noreturn]] void fail_for_ending(const Session& session, Stage stage) const {
    const Finished& run = session.process;
    const Limits limits = workshop_.limits(stage);
    check_machine(run);
    require(std::max(run.out.size(), run.err.size()) >> 20 < static_cast<size_t>(limits.file_mib),
            formatted("printed more than %d MiB", limits.file_mib));
    check_limits(run, limits, "running");
    require(run.code != 128 + SIGXFSZ,
            formatted("sent more than %d MiB of its own data to the GPU", limits.file_mib));
    if (run.code > 128) throw Failure{formatted("crashed: %s", strsignal(run.code - 128))};
    throw Failure{first_error(workshop_.without_paths(session.last_err),
                              formatted("exited with code %d before solve() returned", run.code))};
  }

  const Reply& sound_reply(const Session& session, Stage stage, size_t number) {
    sizes_ = sizes_of(*trials_[number]);
    if (number >= session.replies.size()) {
      printed_ = cut_short(session.last_out) + workshop_.without_paths(session.last_err);
      fail_for_ending(session, stage);
    }
    const Reply& reply = session.replies[number];
    const std::string err = workshop_.without_paths(reply.err);
    printed_ = reply.out.substr(0, kMostShownBytes / 2) + err;
    require(reply.header.counts.findings == 0, first_error(err, "the simulator found a mistake"));
    require(reply.header.error[0] == '\0', reply.header.error);
    return reply;
  }

  // A finding that only the replay makes was hidden. Any other difference may be the tutor's fault.
  const Reply& confirmed_reply(const Session& replayed, size_t number) {
    try {
      const Reply& reply = sound_reply(replayed, Stage::kReplay, number);
      check_outputs(*trials_[number], reply);
      return reply;
    } catch (const Failure& failure) {
      const bool has_ended = number < replayed.replies.size();
      const bool has_finding = has_ended && replayed.replies[number].header.counts.findings > 0;
      const bool uses_textures =
          has(answer_.text, "cudaTextureObject_t");  // which are not recorded
      if (has_finding && !uses_textures) throw;
      throw Undecided{
          "the results are right, but a replay of what it asked of the GPU does not "
          "give them: " +
          failure.reason};
    }
  }

  const Paper& paper_;
  const SourceText& answer_;
  Workshop workshop_;
  std::vector<const Trial*> trials_;
  Session run_;
  std::vector<Outcome> outcomes_;
  std::string compiler_said_, printed_, warnings_, sizes_;
};

}  // namespace

Verdict judge(const Paper& paper, const SourceText& answer, const std::string& shown_name,
              const Conditions& conditions) {
  Hearing hearing(paper, answer, conditions);
  Verdict verdict;
  try {
    hearing.compile();
    hearing.check_results();
    if (!conditions.on_gpu) {
      hearing.replay();
      // Some exercises start from a kernel that is right but slow. That has earned nothing yet.
      if (bare_code(answer.text) != paper.handed_out) verdict.result = Verdict::kPartial;
      hearing.check_technique();
    }
    verdict.result = Verdict::kPass;
  } catch (const Failure& failure) {
    verdict.reason = failure.reason;
  } catch (const BadWire& error) {
    verdict.reason = error.what();
  } catch (const Undecided& undecided) {
    verdict = {Verdict::kUndecided, undecided.reason, ""};
  } catch (const std::logic_error& error) {
    verdict = {Verdict::kUndecided, formatted("the checker is broken: %s", error.what()), ""};
  }
  const auto shown = [&](const std::string& text) {
    return printable(replaced(text, "answer.cu", shown_name));
  };
  verdict.reason = replaced(shown(verdict.reason.substr(0, 500)), "\n", " ") + hearing.sizes();
  verdict.details = shown(hearing.details());
  return verdict;
}

Verdict judge(const Paper& paper, const fs::path& answer, const std::string& shown_name,
              const Conditions& conditions) try {
  return judge(paper, read_source(answer), shown_name, conditions);
} catch (const Failure& failure) {
  return {Verdict::kFail, failure.reason, ""};
}
