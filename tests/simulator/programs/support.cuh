// The little that these programs share. Each prints results that any GPU would print too.
#pragma once

#include <cstdio>
#include <cstdlib>

#define OK(...) stop_unless_ok((__VA_ARGS__), __LINE__)

inline void stop_unless_ok(cudaError_t error, int line) {
  if (error == cudaSuccess) return;
  printf("line %d: %s\n", line, cudaGetErrorName(error));
  exit(1);
}

inline void finish() {
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
}

// Device memory that nothing has written.
template <class T>
T* fresh(size_t count) {
  T* pointer;
  OK(cudaMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

template <class T>
T* zeros(size_t count) {
  T* pointer = fresh<T>(count);
  OK(cudaMemset(pointer, 0, count * sizeof(T)));
  return pointer;
}

template <class T>
T fetch(const T* pointer) {
  T value;
  OK(cudaGetLastError());
  OK(cudaMemcpy(&value, pointer, sizeof(T), cudaMemcpyDefault));
  return value;
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x + 1) * 2654435761u;
  return x ^ (x >> 15);
}

// Integers from 0 to limit - 1, in no order.
template <class T>
T* scrambled(size_t count, unsigned limit) {
  T* host = static_cast<T*>(malloc(count * sizeof(T)));
  for (size_t i = 0; i < count; ++i) host[i] = static_cast<T>(scramble(i) % limit);
  T* pointer = fresh<T>(count);
  OK(cudaMemcpy(pointer, host, count * sizeof(T), cudaMemcpyHostToDevice));
  free(host);
  return pointer;
}

// Prints a hash that depends on every byte and on its place.
template <class T>
void print_hash(const char* name, const T* pointer, size_t count) {
  unsigned char* host = static_cast<unsigned char*>(malloc(count * sizeof(T)));
  OK(cudaGetLastError());
  OK(cudaMemcpy(host, pointer, count * sizeof(T), cudaMemcpyDefault));
  unsigned hash = 0;
  for (size_t i = 0; i < count * sizeof(T); ++i) hash = scramble(hash + host[i]);
  printf("%s: %08x\n", name, hash);
  free(host);
}
