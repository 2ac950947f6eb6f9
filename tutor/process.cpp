#include "process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace {

[[noreturn]] void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// A file with no name. Unlike a pipe, it never blocks its writer and obeys the limit on size.
class MemoryFile {
 public:
  MemoryFile() {
    const int first = memfd_create("tutor", MFD_CLOEXEC);
    // Above the numbers that the child will give to these files.
    descriptor_ = fcntl(first, F_DUPFD_CLOEXEC, 10);
    if (descriptor_ < 0) throw_errno("cannot make a temporary file");
    close(first);
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  int descriptor() const { return descriptor_; }

  void fill(const std::string& text) const {
    if (pwrite(descriptor_, text.data(), text.size(), 0) != static_cast<ssize_t>(text.size())) {
      throw_errno("cannot write a temporary file");
    }
  }

  std::string text() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(0, pread(descriptor_, text.data(), text.size(), 0)));
    return text;
  }

 private:
  int descriptor_;
};

// Leaves the child unreaped, so that its number still names its process group.
bool ends_within(pid_t child, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  do {
    siginfo_t info{};
    waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == child) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

Words limited(const Limits& limits) {
  const auto bytes = [](long mib) { return std::to_string(mib << 20); };
  Words words = {"prlimit", "--core=0", "--fsize=" + bytes(limits.file_mib)};
  if (limits.memory_mib > 0) words.push_back("--data=" + bytes(limits.memory_mib));
  return words;
}

Finished run_process(const Words& command, const fs::path& folder, const std::string& input,
                     int seconds) {
  const MemoryFile files[4];
  files[0].fill(input);
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start a process");
  if (child == 0) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < 4; ++i) dup2(files[i].descriptor(), i);
    // Another thread may have another student's answer open.
    for (int descriptor = 4; descriptor < 4096; ++descriptor) close(descriptor);
    if (chdir(folder.c_str()) == 0) execvp(argv[0], argv.data());
    _exit(127);
  }

  Finished finished;
  finished.timed_out = !ends_within(child, seconds);
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  finished.code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  finished.out = files[1].text();
  finished.err = files[2].text();
  finished.reply = files[3].text();
  return finished;
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::canonical(fs::temp_directory_path()) / "tutor-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make a temporary folder");
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}
