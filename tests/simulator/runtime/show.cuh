// Prints what a call returns, so that the simulator's answers can be compared with a GPU's.
#pragma once

#include <cstdio>

#define SHOW(...) show_result(#__VA_ARGS__, (__VA_ARGS__))

inline void show_result(const char* call, cudaError_t result) {
  printf("%s: %s\n", call, cudaGetErrorName(result));
}
