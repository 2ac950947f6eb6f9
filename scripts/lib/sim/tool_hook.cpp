// scripts/sim has every program load this library, through LD_PRELOAD. If the program is nvcc, a
// linker or a tool that needs a GPU, however it was named, a script beside this file takes over.
// It uses only the C library, so that loading it costs other programs next to nothing.
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr const char* kThisProgram = "/proc/self/exe";

bool matches(const char* pattern, const char* name) {
  return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

// A copy of the arguments, with room for so many more before them, and for one after.
char** with_room(int before, int count, char** arguments) {
  auto* words = static_cast<char**>(calloc(before + count + 2, sizeof(char*)));
  for (int i = 0; i < count; ++i) words[before + i] = arguments[i];
  return words;
}

// A script ends by becoming the real tool, with the same process number.
bool comes_from_script() {
  const char* process = getenv("CUDASIM_REWRITTEN");
  return process != nullptr && strtol(process, nullptr, 10) == getpid();
}

// Runs: SCRIPT PATH_OF_TOOL NAME_OF_TOOL ARGUMENTS...
void hand_over(const char* folder, const char* script, int count, char** arguments) {
  static char path[PATH_MAX], tool[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, script);
  if (readlink(kThisProgram, tool, sizeof tool - 1) < 0) return;
  char** words = with_room(2, count, arguments);
  words[0] = path;
  words[1] = tool;
  execv(path, words);
  perror(path);
  _exit(1);
}

// A finding in host code can name its line only if the compiler was asked to record lines.
void record_lines(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    if (matches("-g*", arguments[i]) || matches("-E", arguments[i])) return;
  }
  static char flag[] = "-gdwarf-4";
  char** words = with_room(0, count, arguments);
  words[count] = flag;
  execv(kThisProgram, words);
  free(static_cast<void*>(words));
}

bool has_kernels() {
  const int file = open(kThisProgram, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ElfW(Ehdr) header = {};
  ElfW(Shdr) table = {};
  char names[4096];
  ssize_t bytes = 0;
  if (pread(file, &header, sizeof header, 0) > 0 &&
      pread(file, &table, sizeof table, header.e_shoff + header.e_shstrndx * sizeof table) > 0) {
    bytes = pread(file, names, table.sh_size < sizeof names ? table.sh_size : sizeof names,
                  static_cast<off_t>(table.sh_offset));
  }
  close(file);
  return bytes > 0 && memmem(names, bytes, ".nv_fatbin", sizeof ".nv_fatbin") != nullptr;
}

bool has_simulator() {
  const auto is_it = [](dl_phdr_info* library, size_t, void*) -> int {
    return matches("*/libcudasim.so*", library->dlpi_name);
  };
  return dl_iterate_phdr(is_it, nullptr) != 0;
}

__attribute__((constructor)) void on_start(int count, char** arguments) {
  const char* folder = getenv("CUDASIM_TOOLS");
  if (folder == nullptr || count < 1 || comes_from_script()) return;
  const char* name = basename(arguments[0]);
  if (matches("nvcc", name)) {
    hand_over(folder, "nvcc", count, arguments);
  } else if (matches("?(*-)ld?(.bfd|.gold|.lld|.mold)", name)) {
    hand_over(folder, "ld", count, arguments);
  } else if (matches("@(compute-sanitizer|cuda-memcheck|nvprof|nsys|ncu)", name)) {
    hand_over(folder, "checker-or-profiler", count, arguments);
  } else if (matches("cc1?(plus)", name)) {
    record_lines(count, arguments);
  } else if (!matches("__nvcc_*", name) && has_kernels() && !has_simulator()) {
    fprintf(stderr,
            "%s was built for a GPU, so the simulator cannot run it. Delete it and its object "
            "files, as `make clean` does, and build it again here.\n",
            arguments[0]);
    _exit(1);
  }
}

}  // namespace
