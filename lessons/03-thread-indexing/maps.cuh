// Prints what the kernels of this lesson noted about who owns which element.
#pragma once

#include <cstdio>
#include <vector>

#include "../../common/device.cuh"

inline void print_launch_limits() {
  printf("A block has at most %d threads, and at most %d x %d x %d.\n",
         device_attribute(cudaDevAttrMaxThreadsPerBlock), device_attribute(cudaDevAttrMaxBlockDimX),
         device_attribute(cudaDevAttrMaxBlockDimY), device_attribute(cudaDevAttrMaxBlockDimZ));
  printf("A grid has at most %d x %d x %d blocks.\n\n", device_attribute(cudaDevAttrMaxGridDimX),
         device_attribute(cudaDevAttrMaxGridDimY), device_attribute(cudaDevAttrMaxGridDimZ));
}

// One line for each warp. `owners` holds a block, a warp and a lane for each element.
inline void print_map_1d(const std::vector<int>& owners, int block) {
  constexpr int kMostLines = 12;
  const size_t n = owners.size() / 3;
  printf("%zu elements in blocks of %d:\n", n, block);
  size_t first = 0;
  for (int line = 0; line < kMostLines && first < n; ++line) {
    size_t last = first;
    while (last + 1 < n && owners[3 * (last + 1) + 2] != 0) ++last;
    printf("  elements %3zu to %3zu: block %d, warp %d, lanes 0 to %d\n", first, last,
           owners[3 * first], owners[3 * first + 1], owners[3 * last + 2]);
    first = last + 1;
  }
  if (first < n) printf("  and %zu more\n", n - first);
  printf("\n");
}

// One cell for each thread. `owners` holds a block and a thread for each element.
inline void print_map_2d(const std::vector<int>& owners, size_t cols, dim3 grid, dim3 block) {
  const size_t rows = owners.size() / 2 / cols;
  printf("%zu rows of %zu, as block:thread. A dot is a thread with no element:\n", rows, cols);
  for (unsigned row = 0; row < grid.y * block.y; ++row) {
    if (row > 0 && row % block.y == 0) printf("\n");
    for (unsigned col = 0; col < grid.x * block.x; ++col) {
      if (col % block.x == 0) printf(" ");
      if (row < rows && col < cols) {
        const size_t i = row * cols + col;
        printf(" %d:%d", owners[2 * i], owners[2 * i + 1]);
      } else {
        printf("   .");
      }
    }
    printf("\n");
  }
  printf("\n");
}
