// half and bfloat16: conversions, packed arithmetic, shuffles and atomics.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "support.cuh"

__global__ void in_half(const int* in, __half2* out, __half* count) {
  const int i = threadIdx.x;
  const __half2 x = __floats2half2_rn(in[i] / 37.0f, -in[i + 1] / 4096.0f);
  __half2 y = __hfma2(x, x, __lowhigh2highlow(x));
  y = __hmax2(y, __shfl_xor_sync(~0u, y, 5)) - __habs2(x);
  if (__hgt(__low2half(x), __float2half(20))) y = __hmul2_sat(y, __float2half2_rn(0.001f));
  out[i] = y;
  atomicAdd(count + i % 3, __int2half_rn(in[i] % 4));
}

__global__ void in_bfloat(const int* in, __nv_bfloat162* out, int* rounded) {
  const int i = threadIdx.x;
  const __nv_bfloat16 x = __float2bfloat16_rz(in[i] * 1.001f),
                      y = __float2bfloat16(in[i + 2] / 3.0f);
  out[i] = __hadd2(__halves2bfloat162(x, y), __halves2bfloat162(__hmul(y, y), __hneg(x)));
  rounded[i] = __bfloat162int_rd(y) + __half2int_ru(__double2half(in[i] / 7.0));
}

int main() {
  const int* in = scrambled<int>(70, 2000);
  __half2* halves = fresh<__half2>(64);
  __half* count = zeros<__half>(4);
  in_half<<<1, 64>>>(in, halves, count);
  print_hash("half", halves, 64);
  for (int i = 0; i < 3; ++i) printf("count %g\n", __half2float(fetch(count + i)));
  __nv_bfloat162* bfloats = fresh<__nv_bfloat162>(64);
  int* rounded = fresh<int>(64);
  in_bfloat<<<1, 64>>>(in, bfloats, rounded);
  print_hash("bfloat16", bfloats, 64);
  print_hash("rounded", rounded, 64);
}
