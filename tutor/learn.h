// The commands of scripts/learn. Each returns the exit code. An empty lesson means the next one.
#pragma once

#include "judge.h"

struct Learner {
  fs::path answers = project_folder() / "answers";
  Conditions conditions;

  int show_progress() const;
  int check(const std::string& lesson, const fs::path& file) const;
  int watch(const std::string& lesson) const;
  int hint(const std::string& lesson) const;
  int reset(const std::string& lesson) const;
};
