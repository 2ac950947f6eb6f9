// scripts/grade: judges every student's answers, and writes the reports.
#pragma once

#include <optional>

#include "files.h"

struct Grading {
  fs::path submissions;
  fs::path output = "grades";
  std::vector<std::string> lessons;  // none means all
  std::optional<std::uint64_t> seed;
  unsigned jobs = 1;
  bool without_sandbox = false;
  bool require_pass = false;

  // Returns the exit code.
  int run() const;
};
