// A pair is one piece of work in two forms: the plain one, and one that takes another path through
// the simulator.
#pragma once

#include <string>
#include <vector>

struct Pair {
  std::string name;
  void (*run)(bool other);
};

inline std::vector<Pair>& pairs() {
  static std::vector<Pair> all;
  return all;
}

// Defines a pair. Its body is told by `other` which form to run.
#define PAIR(name)                                                         \
  static void name(bool other);                                            \
  static const Pair name##_pair = pairs().emplace_back(Pair{#name, name}); \
  static void name(bool other)

inline size_t allocated_bytes = 0;

template <class T>
T* unwritten(size_t count) {
  T* array = nullptr;
  cudaMalloc(&array, count * sizeof(T));
  allocated_bytes += count * sizeof(T);
  return array;
}

template <class T>
T* zeros(size_t count) {
  T* const array = unwritten<T>(count);
  cudaMemset(array, 0, count * sizeof(T));
  return array;
}

template <class T>
T* managed(size_t count) {
  T* array = nullptr;
  cudaMallocManaged(&array, count * sizeof(T));
  allocated_bytes += count * sizeof(T);
  cudaMemset(array, 0, count * sizeof(T));
  return array;
}

constexpr int kThreads = 256;
constexpr int kElements = 1 << 22;
constexpr int kBlocks = kElements / kThreads;

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned scrambled(unsigned value) { return value * 2654435761U >> 8; }
