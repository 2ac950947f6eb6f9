// Kernels whose time goes on atomics, shared memory, shuffles, barriers and tensor cores.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "../inputs.cuh"

template <class T>
__global__ void add_to_bins(const int* keys, T* bins, int count) {
  atomicAdd(&bins[keys[global_x()] % count], T(1.0F));
}

template <class T>
__global__ void add_to_shared_bins(const int* keys, T* bins, int count, int total) {
  __shared__ T own[1024];
  for (int i = threadIdx.x; i < count; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = global_x(); i < total; i += gridDim.x * blockDim.x)
    atomicAdd(&own[keys[i] % count], T(i & 3));
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) atomicAdd(&bins[i], own[i]);
}

__global__ void largest(const int* in, int* out) { atomicMax(out, in[global_x()]); }

__global__ void keep_positive(const float* in, float* out, int* count) {
  if (in[global_x()] > 0.5F) out[atomicAdd(count, 1)] = in[global_x()];
}

__global__ void bucket(const int* keys, int* counts, int* out, int buckets, int room) {
  const int own = keys[global_x()] % buckets;
  out[own * room + atomicAdd(&counts[own], 1)] = global_x();
}

__global__ void largest_by_swapping(const float* in, int* out) {
  int seen = *out;
  while (__int_as_float(seen) < in[global_x()]) {
    const int expected = seen;
    if ((seen = atomicCAS(out, expected, __float_as_int(in[global_x()]))) == expected) break;
  }
}

__global__ void add_by_swapping(const int* keys, int* bins, int count, int every) {
  if (global_x() % every != 0) return;
  int* const bin = &bins[keys[global_x()] % count];
  for (int seen = *bin, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(bin, expected, __float_as_int(__int_as_float(expected) + 1));
  }
}

__global__ void add_under_lock(int* lock, volatile float* total) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void column_sums(const float* in, float* sums, int width) {
  atomicAdd(&sums[global_x()], in[global_y() * width + global_x()]);
}

__global__ void dot(const double* a, const double* b, double* total, int count) {
  __shared__ double sums[256];
  double sum = 0;
  for (int i = global_x(); i < count; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  sums[threadIdx.x] = sum;
  for (int reach = blockDim.x / 2; reach > 0; reach /= 2) {
    __syncthreads();
    if (threadIdx.x < reach) sums[threadIdx.x] += sums[threadIdx.x + reach];
  }
  if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}

__global__ void scan_by_doubling(const float* in, float* out) {
  __shared__ float values[1024];
  values[threadIdx.x] = in[global_x()];
  for (int reach = 1; reach < blockDim.x; reach *= 2) {
    __syncthreads();
    const float before = threadIdx.x >= reach ? values[threadIdx.x - reach] : 0;
    __syncthreads();
    values[threadIdx.x] += before;
  }
  out[global_x()] = values[threadIdx.x];
}

__global__ void scan_by_tree(const float* in, float* out) {
  __shared__ float values[512];
  const int t = threadIdx.x;
  for (int i = 0; i < 2; ++i) values[2 * t + i] = in[2 * global_x() + i];
  for (int reach = 1; reach < 512; reach *= 2) {
    __syncthreads();
    if (const int i = (t + 1) * 2 * reach - 1; i < 512) values[i] += values[i - reach];
  }
  for (int reach = 128; reach > 0; reach /= 2) {
    __syncthreads();
    if (const int i = (t + 1) * 2 * reach - 1; i + reach < 512) values[i + reach] += values[i];
  }
  __syncthreads();
  for (int i = 0; i < 2; ++i) out[2 * global_x() + i] = values[2 * t + i];
}

__global__ void sort_in_block(const int* in, int* out) {
  __shared__ int keys[512];
  const int t = threadIdx.x;
  keys[t] = in[global_x()];
  for (int run = 2; run <= blockDim.x; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      if (const int other = t ^ distance;
          other > t && ((t & run) == 0) == (keys[t] > keys[other])) {
        const int kept = keys[t];
        keys[t] = keys[other];
        keys[other] = kept;
      }
    }
  }
  __syncthreads();
  out[global_x()] = keys[t];
}

__global__ void sort_in_warp(const int* in, int* out) {
  int key = in[global_x()];
  for (int run = 2; run <= 32; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      const int other = __shfl_xor_sync(~0U, key, distance);
      key = ((threadIdx.x & run) == 0) == ((threadIdx.x & distance) == 0) ? min(key, other)
                                                                          : max(key, other);
    }
  }
  out[global_x()] = key;
}

__global__ void rank_digits(const int* in, int* out) {
  int rank = 0;
  for (int bit = 0; bit < 24; ++bit)
    rank += __popc(__ballot_sync(~0U, in[global_x()] >> bit & 1) << threadIdx.x % 32);
  out[global_x()] = rank + __popc(__match_any_sync(~0U, in[global_x()] & 3));
}

__global__ void butterflies(const float2* in, float2* out) {
  __shared__ float2 values[512];
  const int t = threadIdx.x;
  for (int i = t; i < 512; i += 256) values[__brev(i) >> 23] = in[blockIdx.x * 512 + i];
  for (int reach = 1; reach < 512; reach *= 2) {
    __syncthreads();
    const int i = t / reach * 2 * reach + t % reach;
    float sine, cosine;
    __sincosf(-3.14159F * (t % reach) / reach, &sine, &cosine);
    const float2 a = values[i], b = values[i + reach];
    const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    values[i] = {a.x + turned.x, a.y + turned.y};
    values[i + reach] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = t; i < 512; i += 256) out[blockIdx.x * 512 + i] = values[i];
}

template <class T, int kEach>
__global__ void register_tiles(const T* a, const T* b, T* c, int n) {
  constexpr int kTile = 16 * kEach;
  __shared__ T left[16][kTile + 1], right[16][kTile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * kTile, column = blockIdx.x * kTile;
  T sums[kEach][kEach] = {};
  for (int first = 0; first < n; first += 16) {
    for (int i = 0; i < kTile; i += 16) {
      left[x][y + i] = a[(row + y + i) * n + first + x];
      right[y][x + i] = b[(first + y) * n + column + x + i];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < kEach * kEach; ++i)
        sums[i / kEach][i % kEach] +=
            left[k][y * kEach + i / kEach] * right[k][x * kEach + i % kEach];
    }
    __syncthreads();
  }
  for (int i = 0; i < kEach * kEach; ++i)
    c[(row + y * kEach + i / kEach) * n + column + x * kEach + i % kEach] =
        sums[i / kEach][i % kEach];
}

template <class In, class Out, int kPad>
__global__ void staged_tensor_product(const In* a, const In* b, Out* c, int n) {
  using namespace nvcuda::wmma;
  constexpr int kDepth = 64 / sizeof(In), kPitch = kDepth + kPad, kPiece = 16 / sizeof(In);
  __shared__ __align__(32) In left[2][64 * kPitch], right[2][64 * kPitch];
  const int warp = threadIdx.x / 32;
  const auto fetch = [&](int step) {
    for (int i = threadIdx.x; i < 256 && step * kDepth < n; i += 128) {
      const int to = i / 4 * kPitch + i % 4 * kPiece,
                from = i / 4 * n + step * kDepth + i % 4 * kPiece;
      __pipeline_memcpy_async(&left[step % 2][to], a + blockIdx.y * 64 * n + from, 16);
      __pipeline_memcpy_async(&right[step % 2][to], b + blockIdx.x * 64 * n + from, 16);
    }
    __pipeline_commit();
  };
  fragment<accumulator, 16, 16, 16, Out> sums[4];
  for (auto& sum : sums) fill_fragment(sum, 0);
  fetch(0);
  for (int step = 0; step * kDepth < n; ++step) {
    fetch(step + 1);
    __pipeline_wait_prior(1);
    __syncthreads();
    for (int k = 0; k < kDepth; k += 16) {
      fragment<matrix_a, 16, 16, 16, In, row_major> rows;
      fragment<matrix_b, 16, 16, 16, In, col_major> columns;
      load_matrix_sync(rows, &left[step % 2][warp * 16 * kPitch + k], kPitch);
      for (int j = 0; j < 4; ++j) {
        load_matrix_sync(columns, &right[step % 2][j * 16 * kPitch + k], kPitch);
        mma_sync(sums[j], rows, columns, sums[j]);
      }
    }
    __syncthreads();
  }
  for (int j = 0; j < 4; ++j)
    store_matrix_sync(c + (blockIdx.y * 64 + warp * 16) * n + blockIdx.x * 64 + j * 16, sums[j], n,
                      mem_row_major);
}

__global__ void smooth_with_grid_barriers(float* data, int steps) {
  const int count = gridDim.x * blockDim.x, i = global_x();
  for (int step = 0; step < steps; ++step) {
    const float* const from = data + step % 2 * count;
    data[(step + 1) % 2 * count + i] = (from[i] + from[(i + 1) % count]) / 2;
    cooperative_groups::this_grid().sync();
  }
}

int main() {
  const dim3 square(16, 16);
  float *const in = reals(8 * kM), *const out = zeros(16 * kM);
  double* const doubles = reals<double>(4 * kM);
  half* const halves = reals<half>(2 * kM);
  int *const keys = integers(4 * kM, 1 << 30), *const counts = zeros<int>(kM);
  add_to_bins<<<kM / 256, 256>>>(keys, as<int>(out), 10);
  add_to_bins<<<2 * kM / 256, 256>>>(keys, as<int>(out), 5000);
  add_to_bins<<<2 * kM / 256, 256>>>(keys, out, 16 * kM);
  add_to_bins<<<kM / 1024, 256>>>(keys, as<double>(out), 1);
  add_to_bins<<<kM / 256, 256>>>(keys, as<double>(out), 1000);
  add_to_bins<<<kM / 256, 256>>>(keys, as<unsigned long long>(out), 100);
  add_to_bins<<<kM / 256, 256>>>(keys, as<half>(out), 100000);
  add_to_shared_bins<<<264, 512>>>(keys, as<int>(out), 4, 4 * kM);
  add_to_shared_bins<<<264, 512>>>(keys, out, 1000, 4 * kM);
  add_to_shared_bins<<<264, 512>>>(keys, out, 16, kM);
  add_to_shared_bins<<<1024, 256>>>(keys, out, 1, kM / 4);
  add_to_shared_bins<<<264, 256>>>(keys, as<double>(out), 128, 2 * kM);
  largest<<<4 * kM / 256, 256>>>(keys, counts);
  keep_positive<<<4 * kM / 256, 256>>>(in, out, counts + 64);
  bucket<<<2 * kM / 256, 256>>>(keys, counts + 4096, as<int>(out), 4096, 1024);
  largest_by_swapping<<<kM / 256, 256>>>(in, counts + 128);
  add_by_swapping<<<kM / 256, 256>>>(keys, counts + 65536, 65536, 1);
  add_by_swapping<<<256, 256>>>(keys, counts + 65536, 1024, 1);
  add_by_swapping<<<512, 256>>>(keys, counts + 65536, 1, 256);
  add_by_swapping<<<8, 256>>>(keys, counts + 65536, 1, 1);
  add_under_lock<<<256, 64>>>(counts + 256, out);
  column_sums<<<dim3(64, 512), dim3(32, 4)>>>(in, out, 2048);
  dot<<<1024, 256>>>(doubles, doubles + 2 * kM, as<double>(out), 2 * kM);
  scan_by_doubling<<<2048, 1024>>>(in, out);
  scan_by_tree<<<8192, 256>>>(in, out);
  sort_in_block<<<2048, 512>>>(keys, as<int>(out));
  sort_in_warp<<<4 * kM / 256, 256>>>(keys, as<int>(out));
  rank_digits<<<2 * kM / 256, 256>>>(keys, as<int>(out));
  butterflies<<<4096, 256>>>(as<float2>(in), as<float2>(out));
  register_tiles<float, 4><<<dim3(16, 16), square>>>(in, in + kM, out, kK);
  register_tiles<float, 8><<<dim3(8, 8), square>>>(in, in + kM, out, kK);
  register_tiles<double, 4><<<dim3(12, 12), square>>>(doubles, doubles + kM, as<double>(out), 768);
  staged_tensor_product<half, float, 0><<<dim3(16, 16), 128>>>(halves, halves + kM, out, kK);
  staged_tensor_product<half, float, 8><<<dim3(16, 16), 128>>>(halves, halves + kM, out, kK);
  staged_tensor_product<signed char, int, 16><<<dim3(32, 32), 128>>>(
      as<signed char>(keys), as<signed char>(keys + kM), as<int>(out), 2048);
  float* data = out;
  int steps = 40;
  void* arguments[] = {&data, &steps};
  CHECK(cudaLaunchCooperativeKernel(smooth_with_grid_barriers, 264, 256, arguments));
  CHECK(cudaDeviceSynchronize());
}
