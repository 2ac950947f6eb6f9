// NVIDIA's vector add, for the table's last row.
#include <cub/version.cuh>

// DeviceTransform came with CUB 2.8, in CUDA 12.9. Before that the table has no vendor row.
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#include <cuda/std/functional>

#include "../../common/check.cuh"

void add_with_cub(const float* a, const float* b, float* c, size_t n) {
  CHECK(cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, static_cast<int64_t>(n),
                                        cuda::std::plus<float>()));
}
#endif
