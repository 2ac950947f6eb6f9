// Runs a command within limits, and collects what it wrote.
#pragma once

#include "files.h"

using Words = std::vector<std::string>;

struct Limits {
  int seconds;
  int memory_mib;  // 0 is no limit, which NVIDIA's driver needs
  int file_mib;    // for each file written, standard output included
};

struct Finished {
  bool timed_out = false;
  int code = 0;  // as a shell gives it: 128 + N for signal N
  std::string out, err, reply;
};

// The words that put a command within the limits, apart from the one on time.
Words limited(const Limits& limits);

// `reply` is what the command wrote to file descriptor 3. No shell sees the words.
Finished run_process(const Words& command, const fs::path& folder, const std::string& input,
                     int seconds);

// A new private folder, removed with its contents at the end.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}
