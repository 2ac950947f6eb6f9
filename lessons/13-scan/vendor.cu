// NVIDIA's scan, for the table's vendor row.
#include <cub/device/device_scan.cuh>

#include "../../common/cub_scratch.cuh"

// Before version 2.7, CUB may take the count as an int.
size_t cub_size_limit() { return CUB_VERSION < 200700 ? INT32_MAX : SIZE_MAX; }

void scan_with_cub(const unsigned* x, unsigned* y, size_t n) {
  size_t bytes = 0;  // with no storage, the call only says how much it needs
  CHECK(cub::DeviceScan::InclusiveSum(nullptr, bytes, x, y, n));
  CHECK(cub::DeviceScan::InclusiveSum(cub_scratch(bytes), bytes, x, y, n));
}
