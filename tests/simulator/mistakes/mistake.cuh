// Each file here holds several mistakes, and with kFixed the twin of each that is correct.
//
// `PROGRAM NAME` makes the mistake and, like a careless program, ignores every error and returns 0.
// `PROGRAM NAME fixed` runs the twin and checks its answer. A comment such as `// FINDING NAME:
// race` marks each line where the finding may be reported.
#pragma once

#include <cstring>

#include "../programs/support.cuh"

struct Mistake {
  const char* name;
  bool (*mistaken)();
  bool (*fixed)();
};

#define MISTAKE(name) \
  Mistake { #name, name < false>, name < true> }

template <size_t kCount>
int run_mistake(const Mistake (&mistakes)[kCount], int argc, char** argv) {
  for (const Mistake& mistake : mistakes) {
    if (argc < 2 || strcmp(argv[1], mistake.name) != 0) continue;
    if (argc > 2) return mistake.fixed() && cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
    mistake.mistaken();
    return 0;
  }
  return 2;
}

// 0, 1, 2, ...
inline int* counting(int count) {
  int* pointer = fresh<int>(count);
  for (int i = 0; i < count; ++i) cudaMemcpy(pointer + i, &i, sizeof i, cudaMemcpyHostToDevice);
  return pointer;
}

inline bool holds(const int* pointer, int expected) {
  int value = ~expected;
  cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault);
  return value == expected;
}
