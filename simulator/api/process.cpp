#include "api/process.h"

#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "analysis/follow/follow.h"
#include "analysis/report/reports.h"
#include "api/backlog.h"
#include "api/device.h"
#include "api/estimated_timeline.h"
#include "api/warnings.h"
#include "base/findings.h"
#include "base/settings.h"
#include "base/suppressions.h"

namespace cudasim::runtime {
namespace {

pid_t first_process = 0;
pid_t device_user = 0;  // a forked child, if its parent had not used a device before the fork

void exit_if_failed(bool failed) {
  print_findings_summary();
  if (published_findings() == 0 && !failed) return;
  std::fflush(nullptr);
  _exit(1);
}

// A bad setting or an unwritable report should stop the program before it has done any work.
__attribute__((constructor)) void on_load() {
  first_process = getpid();
  open_reports();
  load_suppressions();
  read_watch_setting();
  read_trace_setting();
  if (settings().estimate) start_estimated_timeline();
}

// A library's destructor runs after the program's own, which may still call CUDA.
__attribute__((destructor)) void on_unload() {
  if (getpid() == first_process) {
    finish_process();
  } else if (getpid() == device_user) {
    // The files of counters and pictures are the parent's.
    report_held_back();
    exit_if_failed(false);
  }
}

}  // namespace

void note_use_of_device() {
  if (device_user == 0) device_user = getpid();
}

void report_held_back() {
  std::cout.flush();
  std::fflush(nullptr);
  report_backlog();
  report_failed_launches();
  warn_of_unshown_output();
}

void finish_process() {
  report_held_back();
  finish_watching();
  finish_tracing();
  exit_if_failed(!close_reports());
}

}  // namespace cudasim::runtime
