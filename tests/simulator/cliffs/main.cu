// Times the two forms of each pair, and prints a table. Arguments choose pairs by part of a name.
//
//   scripts/run --sim tests/simulator/cliffs/*.cu [-- NAME...]
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "pair.cuh"

namespace {

constexpr int kRepeats = 3;
// With less than this allocated, the simulator's fixed costs would hide what grows with the arrays.
constexpr size_t kLeastBytesForMemory = 16 << 20;

struct Cost {
  double milliseconds = 0;  // of CPU time
  double memory = 0;        // the growth of the process, over the bytes allocated
};

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

__global__ void start_up() {}

int run_here(const Pair& pair, bool other) {
  start_up<<<1, 1>>>();
  cudaDeviceSynchronize();
  const double bytes_before = peak_bytes();
  const std::clock_t start = std::clock();
  pair.run(other);
  const cudaError_t error = cudaDeviceSynchronize();
  std::printf("%f %f\n", 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
              allocated_bytes < kLeastBytesForMemory
                  ? 0
                  : (peak_bytes() - bytes_before) / static_cast<double>(allocated_bytes));
  return error == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1;
}

// Each run has a process of its own, since the simulator learns from earlier launches.
Cost least_cost(const Pair& pair, const char* form) {
  // A pair whose name says so is meant to have findings.
  const bool is_wrong = pair.name.find("wrong_") == 0;
  const std::string command = "CUDASIM_CORES=1 /proc/" + std::to_string(getpid()) + "/exe " + form +
                              " " + pair.name + (is_wrong ? " 2>/dev/null" : "");
  Cost least;
  for (int repeat = 0; repeat < kRepeats && least.milliseconds < 500; ++repeat) {
    std::FILE* const output = popen(command.c_str(), "r");
    Cost cost;
    const bool has_ended =
        output != nullptr && std::fscanf(output, "%lf %lf", &cost.milliseconds, &cost.memory) == 2;
    if (!has_ended || (pclose(output) != 0 && !is_wrong)) {
      std::fprintf(stderr, "%s %s failed\n", form, pair.name.c_str());
      std::exit(1);
    }
    if (repeat == 0 || cost.milliseconds < least.milliseconds) least = cost;
  }
  return least;
}

void print_row(const Pair& pair) {
  const Cost plain = least_cost(pair, "--plain"), other = least_cost(pair, "--other");
  std::printf("| %-28s | %8.0f | %8.0f | %5.1f | ", pair.name.c_str(), plain.milliseconds,
              other.milliseconds, other.milliseconds / plain.milliseconds);
  other.memory > 0 ? std::printf("%6.1f |\n", other.memory) : std::printf("%6s |\n", "");
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && (words[0] == "--plain" || words[0] == "--other")) {
    for (const Pair& pair : pairs()) {
      if (pair.name == words[1]) return run_here(pair, words[0] == "--other");
    }
    std::fprintf(stderr, "no pair is named %s\n", words[1].c_str());
    return 2;
  }
  std::printf("| %-28s | Plain ms | Other ms | Ratio | Memory |\n|---|---|---|---|---|\n", "Pair");
  for (const Pair& pair : pairs()) {
    const auto is_in_name = [&](const std::string& word) {
      return pair.name.find(word) != std::string::npos;
    };
    if (words.empty() || std::any_of(words.begin(), words.end(), is_in_name)) print_row(pair);
  }
}
