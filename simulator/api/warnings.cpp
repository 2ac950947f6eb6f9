#include "api/warnings.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <set>
#include <utility>
#include <vector>

namespace cudasim::runtime {
namespace {

struct FailedLaunch {
  CallStack where;
  const ThreadState* thread;
  std::string what, fix;
};

std::vector<FailedLaunch>& failed_launches() {
  static auto* const launches = new std::vector<FailedLaunch>;
  return *launches;
}

// The wrong result often trips an assert, and the program then has no ordinary end.
void report_before_abort() {
  struct sigaction action = {};
  if (sigaction(SIGABRT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int signal) {
    report_failed_launches();
    raise(signal);
  };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGABRT, &action, nullptr);
}

std::string_view without_comment(std::string_view line) { return line.substr(0, line.find("//")); }

bool starts_a_statement(const std::vector<std::string>& lines, size_t index, size_t column) {
  constexpr const char* kBlank = " \t\r";
  std::string_view before = std::string_view(lines[index]).substr(0, column);
  if (before.ends_with(')')) return false;  // a cast; a space follows the condition of an if
  while (before.find_last_not_of(kBlank) == before.npos) {
    if (index == 0) return false;
    before = without_comment(lines[--index]);
  }
  before = before.substr(0, before.find_last_not_of(kBlank) + 1);
  return before.ends_with("else") || std::strchr(";{})", before.back()) != nullptr;
}

}  // namespace

bool caller_drops_result(std::string_view prefix) {
  const SourceLine line = CallStack::here().users_line();
  const std::vector<std::string>& lines = lines_of(line.file);
  if (line.number == 0 || line.number > lines.size()) return false;
  const std::string_view code = without_comment(lines[line.number - 1]);
  bool has_call = false;
  for (size_t start = code.find(prefix); start != code.npos; start = code.find(prefix, start + 1)) {
    const size_t end = code.find_first_of("(),;=&*[.", start);
    if (end == code.npos || code[end] != '(') continue;  // a type or a constant
    if (!starts_a_statement(lines, line.number - 1, start)) return false;
    has_call = true;
  }
  return has_call;
}

void warn(const CallStack& where, const std::string& what) {
  static auto* const warned = new std::set<std::string>;
  const SourceLine line = where.users_line();
  const bool known = !line.file.empty();
  const std::string place = known ? line.file + ":" + std::to_string(line.number) : "simulator";
  if (!warned->insert(known ? place : what).second) return;
  std::fprintf(stderr, "%s: warning: %s\n", place.c_str(), what.c_str());
}

void publish_at(const CallStack& where, FindingKind kind, const std::string& what,
                const std::string& fix) {
  Finding finding;
  finding.kind = kind;
  finding.where.line = where.users_line();
  finding.what = what;
  finding.fix = fix;
  publish(finding);
}

void hold_failed_launch(const std::string& what, const std::string& fix) {
  const CallStack where = CallStack::here();
  auto& held = failed_launches();
  const auto same_place = [&](const FailedLaunch& launch) { return launch.where == where; };
  if (std::any_of(held.begin(), held.end(), same_place)) return;
  held.push_back({where, &this_thread(), what, fix});
  report_before_abort();
}

void forget_failed_launches() {
  std::erase_if(failed_launches(),
                [](const FailedLaunch& launch) { return launch.thread == &this_thread(); });
}

void report_failed_launches() {
  for (const FailedLaunch& launch : std::exchange(failed_launches(), {})) {
    publish_at(launch.where, FindingKind::Launch, launch.what,
               launch.fix + ", and call cudaGetLastError() after each launch to see such errors.");
  }
}

}  // namespace cudasim::runtime
