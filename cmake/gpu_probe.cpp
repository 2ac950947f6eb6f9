// Prints the GPU's compute capability and name, or why there is no GPU.
#include "../common/device.cuh"

int main() {
  const std::string reason = why_no_gpu();
  if (!reason.empty()) {
    puts(reason.c_str());
    return kExitSkipped;
  }
  printf("%d %s\n", compute_capability(), device_name().c_str());
}
