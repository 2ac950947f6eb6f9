// NVIDIA's sum, for the table's vendor row.
#include <cub/device/device_reduce.cuh>

#include "../../common/cub_scratch.cuh"

// Before version 2.2, CUB may take the count as an int.
size_t cub_size_limit() { return CUB_VERSION < 200200 ? INT32_MAX : SIZE_MAX; }

void sum_with_cub(const float* x, size_t n, float* total) {
  size_t bytes = 0;  // with no storage, the call only says how much it needs
  CHECK(cub::DeviceReduce::Sum(nullptr, bytes, x, total, n));
  CHECK(cub::DeviceReduce::Sum(cub_scratch(bytes), bytes, x, total, n));
}
