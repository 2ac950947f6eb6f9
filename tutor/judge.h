// Decides whether an answer passes. It trusts nothing that the answer's process prints.
#pragma once

#include "course.h"
#include "workshop.h"

struct Verdict {
  bool passed = false;
  std::string reason;   // one line
  std::string details;  // what the compiler, the simulator and the answer printed
};

Verdict judge(const Exercise& exercise, const fs::path& answer, const std::string& shown_name,
              const Conditions& conditions);
