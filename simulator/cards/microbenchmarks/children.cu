// What it costs a kernel to launch others. It needs -rdc=true.
#include "probe.cuh"

__global__ void parent() { nothing<<<1, 32, 0, cudaStreamFireAndForget>>>(); }
__global__ void parent_in_order() { nothing<<<1, 32>>>(); }
__global__ void parent_of_large(int blocks) {
  nothing<<<blocks, 256, 0, cudaStreamFireAndForget>>>();
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  show("one child", extra_us([] { parent<<<1, 1>>>(); }), "us");
  for (int parents : {1, 8}) {
    for (int blocks : {128, 1024, 8192}) {
      show(formatted("%d children of %d blocks", parents, blocks),
           extra_us([&] { parent_of_large<<<parents, 1>>>(blocks); }), "us");
    }
  }
  for (const int2 shape :
       {int2{1, 8}, int2{1, 32}, int2{32, 1}, int2{8, 32}, int2{64, 32}, int2{16, 256}}) {
    const int count = shape.x * shape.y;
    show(formatted("children of %d blocks of %d", shape.x, shape.y),
         extra_us([&] { parent<<<shape.x, shape.y>>>(); }) / count, "us each");
    if (count > 256) continue;
    show(formatted("children of %d blocks of %d, in order", shape.x, shape.y),
         extra_us([&] { parent_in_order<<<shape.x, shape.y>>>(); }) / count, "us each");
  }
}
