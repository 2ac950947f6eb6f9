// NVIDIA's histogram, for the table's vendor row.
#include <cub/device/device_histogram.cuh>

#include "../../common/cub_scratch.cuh"

void count_with_cub(const uint8_t* x, size_t n, unsigned* bins) {
  constexpr int kEdges = 257;  // 256 bins, from 0 up to 256
  const auto count = static_cast<int64_t>(n);
  size_t bytes = 0;  // with no storage, the call only says how much it needs
  CHECK(cub::DeviceHistogram::HistogramEven(nullptr, bytes, x, bins, kEdges, 0, 256, count));
  CHECK(cub::DeviceHistogram::HistogramEven(cub_scratch(bytes), bytes, x, bins, kEdges, 0, 256,
                                            count));
}
