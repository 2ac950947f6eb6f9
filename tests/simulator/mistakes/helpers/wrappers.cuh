// Helpers in a folder of their own. A finding inside one belongs to the line that calls it.
#pragma once

__device__ inline int load(const int* address) {
  int value = 0;
  asm volatile("ld.global.s32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}

__device__ inline int load_next(const int* address) { return load(address + 1); }

__device__ __forceinline__ void store(int* address, int value) { *address = value; }
