// For estimate_test.py: how long 32 child grids take in their block's stream, and then side by
// side.
#include "../../../common/timer.cuh"

__global__ void child() {}
__global__ void parent(cudaStream_t stream) { child<<<1, 32, 0, stream>>>(); }

int main() {
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamFireAndForget}) {
    GpuTimer timer;
    timer.start();
    parent<<<1, 32>>>(stream);
    printf("%f\n", 1000 * timer.stop_ms());
  }
}
