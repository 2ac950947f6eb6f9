// Pitched images and volumes, whose padding nothing writes, and copies of parts of them.
#include "support.cuh"

constexpr int kWidth = 37, kHeight = 11, kDepth = 5;

__global__ void add_row_above(const short* in, short* out, size_t pitch) {
  const int x = threadIdx.x, y = blockIdx.x, stride = pitch / sizeof(short);
  out[y * stride + x] = in[y * stride + x] + (y > 0 ? in[(y - 1) * stride + x] : 0);
}

__global__ void add_coordinates(cudaPitchedPtr volume) {
  char* row =
      static_cast<char*>(volume.ptr) + (blockIdx.y * volume.ysize + blockIdx.x) * volume.pitch;
  reinterpret_cast<int*>(row)[threadIdx.x] += blockIdx.y * 10000 + blockIdx.x * 100 + threadIdx.x;
}

void images() {
  static short host[kHeight][kWidth];
  for (int i = 0; i < kHeight * kWidth; ++i) host[i / kWidth][i % kWidth] = scramble(i) % 900;
  short *in, *out;
  size_t pitch;
  OK(cudaMallocPitch(&in, &pitch, sizeof host[0], kHeight));
  OK(cudaMallocPitch(&out, &pitch, sizeof host[0], kHeight));
  printf("pitch %zu\n", pitch);
  OK(cudaMemcpy2D(in, pitch, host, sizeof host[0], sizeof host[0], kHeight,
                  cudaMemcpyHostToDevice));
  OK(cudaMemset2D(in + 3, pitch, 1, 10, 4));
  add_row_above<<<kHeight, kWidth>>>(in, out, pitch);
  OK(cudaMemcpy2DAsync(in, pitch, out, pitch, sizeof host[0], kHeight, cudaMemcpyDeviceToDevice));
  add_row_above<<<kHeight, kWidth>>>(in, out, pitch);
  OK(cudaMemcpy2D(host, sizeof host[0], out, pitch, sizeof host[0], kHeight,
                  cudaMemcpyDeviceToHost));
  print_hash("image", &host, 1);
}

void volumes() {
  const cudaExtent extent = make_cudaExtent(kWidth * sizeof(int), kHeight, kDepth);
  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, extent));
  OK(cudaMemset3D(volume, 0, extent));
  add_coordinates<<<dim3(kHeight, kDepth), kWidth>>>(volume);

  static int corner[3][4][6];
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(30 * sizeof(int), 7, 2);
  copy.dstPtr = make_cudaPitchedPtr(corner, sizeof corner[0][0], 6, 4);
  copy.dstPos = make_cudaPos(sizeof(int), 1, 0);
  copy.extent = make_cudaExtent(5 * sizeof(int), 3, 3);
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  printf("corner from %d to %d\n", corner[0][1][1], corner[2][3][5]);
  print_hash("corner", &corner, 1);
}

int main() {
  images();
  volumes();
}
