// NVIDIA's filter, for the table's vendor row.
#include <nppi_filtering_functions.h>

#include "../../common/device.cuh"
#include "../../common/exit_codes.h"

namespace {

NppStreamContext default_stream_context() {
  NppStreamContext context = {};
  CHECK(cudaGetDevice(&context.nCudaDeviceId));
  context.nMultiProcessorCount = sm_count();
  context.nMaxThreadsPerMultiProcessor = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  context.nMaxThreadsPerBlock = device_attribute(cudaDevAttrMaxThreadsPerBlock);
  context.nSharedMemPerBlock = device_attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  context.nCudaDevAttrComputeCapabilityMajor = compute_capability() / 10;
  context.nCudaDevAttrComputeCapabilityMinor = compute_capability() % 10;
  return context;
}

}  // namespace

// NPP convolves in the mathematician's sense, which turns the square of weights half round.
void filter_with_npp(const float* in, float* out, int rows, int cols, const float* reversed_weights,
                     int radius) {
  static const NppStreamContext context = default_stream_context();
  const int row_bytes = cols * static_cast<int>(sizeof(float)), width = 2 * radius + 1;
  const NppStatus status = nppiFilterBorder_32f_C1R_Ctx(
      in, row_bytes, {cols, rows}, {0, 0}, out, row_bytes, {cols, rows}, reversed_weights,
      {width, width}, {radius, radius}, NPP_BORDER_REPLICATE, context);
  if (status < NPP_SUCCESS) {
    fprintf(stderr, "nppiFilterBorder failed with status %d, which nppdefs.h names.\n", status);
    exit(kExitWrong);
  }
}
