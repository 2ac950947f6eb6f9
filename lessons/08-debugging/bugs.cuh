// Four copies of add_next from debugging.cu, each wrong on purpose. Let the tools tell you where.
#pragma once

#include <cstdio>

constexpr int kBlock = 64;

__global__ void with_overrun(const int* in, int* out, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x, i = blockIdx.x * kBlock + t;
  tile[t] = i < n ? in[i] : 0;
  if (t == 0) tile[kBlock] = i + kBlock < n ? in[i + kBlock] : 0;
  __syncthreads();
  out[i] = tile[t] + tile[t + 1];
}

__global__ void with_race(const int* in, int* out, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x, i = blockIdx.x * kBlock + t;
  tile[t] = i < n ? in[i] : 0;
  if (t == 0) tile[kBlock] = i + kBlock < n ? in[i + kBlock] : 0;
  if (i < n) out[i] = tile[t] + tile[t + 1];
}

__global__ void with_split_barrier(const int* in, int* out, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x, i = blockIdx.x * kBlock + t;
  if (t == 0) tile[kBlock] = i + kBlock < n ? in[i + kBlock] : 0;
  if (i < n) {
    tile[t] = in[i];
    __syncthreads();
    out[i] = tile[t] + tile[t + 1];
  } else {
    tile[t] = 0;
    __syncthreads();
  }
}

__global__ void with_wrong_halo(const int* in, int* out, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x, i = blockIdx.x * kBlock + t;
  tile[t] = i < n ? in[i] : 0;
  if (t == 0) tile[kBlock] = i + kBlock < n ? in[i + kBlock - 1] : 0;
  __syncthreads();
  if (i < n) out[i] = tile[t] + tile[t + 1];
  // The check named element 63 as the first wrong one, so only that thread prints.
  if (i == 63 && i + 1 < n) {
    printf("i %d: added %d and %d, but in[] has %d and %d\n", i, tile[t], tile[t + 1], in[i],
           in[i + 1]);
  }
}
