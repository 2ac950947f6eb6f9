// Confines a command with bubblewrap: it sees the compilers and one folder, and nothing else.
#pragma once

#include "process.h"

class Sandbox {
 public:
  static constexpr const char* kWorkFolder = "/sandbox";

  // The project, the build, home and `secret` stay hidden even if they lie under /usr.
  explicit Sandbox(const fs::path& secret);

  // The words to put before a command, which then runs in `folder` under the name kWorkFolder.
  Words around(const fs::path& folder, bool writable) const;

  // Why bubblewrap does not work here, or "".
  std::string problem() const;

 private:
  Words common_;
};
