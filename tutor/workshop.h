// Compiles one answer and runs it, in a folder of its own.
#pragma once

#include "checker.h"
#include "sandbox.h"

struct Conditions {
  std::uint64_t seed = 1;
  bool on_gpu = false;
  const Sandbox* sandbox = nullptr;
};

class Workshop {
 public:
  // Messages call the answer `shown_name`. nvcc never sees that name: it would give it to a shell.
  Workshop(const Conditions& conditions, std::string shown_name)
      : conditions_(conditions), shown_name_(std::move(shown_name)) {}

  // The answer must have a solve() that takes these arguments.
  Finished compile(const std::string& answer, const std::vector<Argument>& arguments) const;
  Finished run(const std::vector<Trial>& trials) const;

  Limits compile_limits() const { return {60, 2048, 256}; }
  // A GPU's driver may take seconds to start.
  Limits run_limits() const { return conditions_.on_gpu ? Limits{30, 0, 8} : Limits{5, 1024, 8}; }

  // A compiler's or the simulator's messages, fit to show and naming the user's file.
  std::string for_user(const std::string& messages) const;

 private:
  Finished execute(const Words& command, const Limits& limits, bool writes,
                   const std::string& input) const;

  Conditions conditions_;
  std::string shown_name_;
  ScratchFolder folder_;
};
