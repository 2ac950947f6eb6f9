// The temporary storage that CUB's device-wide algorithms ask for.
#pragma once

#include "check.cuh"

// Keeps its memory between calls, so that only a vendor row's first, untimed run allocates.
inline void* cub_scratch(size_t bytes) {
  static void* memory = nullptr;
  static size_t capacity = 0;
  if (bytes > capacity) {
    CHECK(cudaFree(memory));
    CHECK(cudaMalloc(&memory, bytes));
    capacity = bytes;
  }
  return memory;
}
