// A class's marks, as CSV and as JUnit XML.
#pragma once

#include "judge.h"

struct Mark {
  bool submitted = false;
  Verdict verdict;

  const char* status() const { return verdict.passed ? "pass" : submitted ? "fail" : "missing"; }
};

struct Gradebook {
  std::uint64_t seed;
  std::vector<std::string> students, exercises;
  std::vector<Mark> marks;  // each student's in turn

  std::string csv() const;
  std::string junit() const;
};
