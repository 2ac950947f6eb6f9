// Other places to keep data, and other ways to compute on it.
#include <cuda_fp16.h>
#include <mma.h>

#include "pair.cuh"

constexpr int kWidth = 2048;

enum class Source { Pointer, PointerFiltered, Linear, Nearest, Filtered, Surface };

__device__ float interpolate(const float* image, float x, float y) {
  const auto at = [&](int column, int row) {
    return image[min(max(row, 0), kWidth - 1) * kWidth + min(max(column, 0), kWidth - 1)];
  };
  const int left = floorf(x), top = floorf(y);
  const auto along = [&](int row) {
    return at(left, row) + (x - left) * (at(left + 1, row) - at(left, row));
  };
  return along(top) + (y - top) * (along(top + 1) - along(top));
}

template <Source kSource>
__global__ void blur(const float* in, unsigned long long object, float* out) {
  const int x = global_index() % kWidth, y = global_index() / kWidth;
  float sum = 0;
  for (int step = -1; step <= 1; ++step) {
    const int near = min(max(x + step, 0), kWidth - 1);
    if (kSource == Source::Pointer) sum += in[y * kWidth + near];
    if (kSource == Source::PointerFiltered) sum += interpolate(in, x + step - 0.2F, y + 0.2F);
    if (kSource == Source::Linear) sum += tex1Dfetch<float>(object, y * kWidth + near);
    if (kSource == Source::Nearest) sum += tex2D<float>(object, x + step + 0.5F, y + 0.5F);
    if (kSource == Source::Filtered) sum += tex2D<float>(object, x + step + 0.3F, y + 0.7F);
    if (kSource == Source::Surface) sum += surf2Dread<float>(object, near * sizeof(float), y);
  }
  out[global_index()] = sum;
}

static cudaResourceDesc array_of(const float* image) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  constexpr size_t kPitch = kWidth * sizeof(float);
  cudaMallocArray(&resource.res.array.array, &format, kWidth, kWidth, cudaArraySurfaceLoadStore);
  allocated_bytes += kWidth * kPitch;
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, image, kPitch, kPitch, kWidth,
                      cudaMemcpyDeviceToDevice);
  return resource;
}

__global__ void paint(float* image) { image[global_index()] = scrambled(global_index()); }

template <Source kSource>
static void blur_from(bool other) {
  float *const in = unwritten<float>(kElements), *const out = unwritten<float>(kElements);
  paint<<<kBlocks, kThreads>>>(in);
  constexpr Source kPlain = kSource == Source::Filtered ? Source::PointerFiltered : Source::Pointer;
  if (!other) return blur<kPlain><<<kBlocks, kThreads>>>(in, 0, out);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {in, cudaCreateChannelDesc<float>(), kElements * sizeof(float)};
  if (kSource != Source::Linear) resource = array_of(in);
  cudaTextureDesc sampling{{cudaAddressModeClamp, cudaAddressModeClamp}};
  if (kSource == Source::Filtered) sampling.filterMode = cudaFilterModeLinear;
  unsigned long long object = 0;
  kSource == Source::Surface ? cudaCreateSurfaceObject(&object, &resource)
                             : cudaCreateTextureObject(&object, &resource, &sampling, nullptr);
  blur<kSource><<<kBlocks, kThreads>>>(in, object, out);
}

PAIR(texture_by_index) { blur_from<Source::Linear>(other); }
PAIR(texture_nearest) { blur_from<Source::Nearest>(other); }
PAIR(texture_filtered) { blur_from<Source::Filtered>(other); }
PAIR(surface_reads) { blur_from<Source::Surface>(other); }

__global__ void paint_surface(cudaSurfaceObject_t surface) {
  surf2Dwrite<float>(scrambled(global_index()), surface, global_index() % kWidth * sizeof(float),
                     global_index() / kWidth);
}

PAIR(surface_writes) {
  float* const image = zeros<float>(kElements);
  const cudaResourceDesc resource = array_of(image);
  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &resource);
  other ? paint_surface<<<kBlocks, kThreads>>>(surface) : paint<<<kBlocks, kThreads>>>(image);
}

constexpr int kOrder = 512, kTile = 16;

__global__ void product(const half* a, float* c) {
  const int row = global_index() / kOrder, column = global_index() % kOrder;
  float sum = 0;
  for (int k = 0; k < kOrder; ++k)
    sum += __half2float(a[row * kOrder + k]) * __half2float(a[k * kOrder + column]);
  c[global_index()] = sum;
}

__global__ void product_by_wmma(const half* a, float* c) {
  using namespace nvcuda::wmma;
  const int tile = global_index() / warpSize;
  const int row = tile / (kOrder / kTile) * kTile, column = tile % (kOrder / kTile) * kTile;
  fragment<matrix_a, kTile, kTile, kTile, half, row_major> left;
  fragment<matrix_b, kTile, kTile, kTile, half, row_major> right;
  fragment<accumulator, kTile, kTile, kTile, float> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < kOrder; k += kTile) {
    load_matrix_sync(left, a + row * kOrder + k, kOrder);
    load_matrix_sync(right, a + k * kOrder + column, kOrder);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * kOrder + column, sums, kOrder, mem_row_major);
}

PAIR(wmma) {
  const int threads = kOrder * kOrder / (other ? kTile * kTile / 32 : 1);
  (other ? product_by_wmma : product)<<<threads / kThreads, kThreads>>>(
      zeros<half>(kOrder * kOrder), unwritten<float>(kOrder * kOrder));
}

template <class T>
__global__ void polynomial(T* data, T term) {
  const T x = data[global_index()];
  T sum = term;
  for (int power = 0; power < 16; ++power) sum = sum * x + term;
  data[global_index()] = sum;
}

template <class T>
static void evaluate_in(bool other, T term) {
  other ? polynomial<<<kBlocks, kThreads>>>(zeros<T>(kElements), term)
        : polynomial<<<kBlocks, kThreads>>>(zeros<float>(kElements), 1.0F);
}

PAIR(doubles) { evaluate_in(other, 1.0); }
PAIR(halves) { evaluate_in(other, half(1.0F)); }
PAIR(half_pairs) { evaluate_in(other, half2(1.0F, 1.0F)); }
PAIR(bytes) { evaluate_in<unsigned char>(other, 3); }

constexpr int kTaps = 9;
__constant__ float constant_taps[kTaps];

template <bool kConstant>
__global__ void convolve(const float* in, const float* taps, float* out) {
  float sum = 0;
  for (int tap = 0; tap < kTaps; ++tap)
    sum += in[global_index() + tap] * (kConstant ? constant_taps : taps)[tap];
  out[global_index()] = sum;
}

PAIR(constant_memory) {
  (other ? convolve<true> : convolve<false>)<<<kBlocks, kThreads>>>(
      zeros<float>(kElements + kTaps), zeros<float>(kTaps), unwritten<float>(kElements));
}

__device__ __noinline__ unsigned mix_by_recursion(unsigned value, int depth) {
  return depth == 0 ? value : scrambled(mix_by_recursion(value, depth - 1)) + depth;
}

enum class Mixing { Loop, Recursion, Divergent, OnHeap };

template <Mixing kMixing>
__global__ void mix(unsigned* data, int depth) {
  unsigned value = data[global_index()];
  if (kMixing == Mixing::Recursion) value = mix_by_recursion(value, depth);
  if (kMixing == Mixing::Divergent) depth = scrambled(global_index()) % (2 * depth);
  for (int step = 1; kMixing != Mixing::Recursion && step <= depth; ++step)
    value = scrambled(value) + step;
  if (kMixing == Mixing::OnHeap && threadIdx.x == 0) {
    auto* const kept = static_cast<volatile unsigned*>(malloc(sizeof value));
    *kept = value;
    value = *kept;
    free(const_cast<unsigned*>(kept));
  }
  data[global_index()] = value;
}

template <Mixing kMixing>
static void mix_by(bool other) {
  (other ? mix<kMixing> : mix<Mixing::Loop>)<<<kBlocks, kThreads>>>(zeros<unsigned>(kElements), 8);
}

PAIR(recursion) { mix_by<Mixing::Recursion>(other); }
PAIR(divergent_loops) { mix_by<Mixing::Divergent>(other); }
PAIR(device_malloc) { mix_by<Mixing::OnHeap>(other); }

constexpr int kRows = 4096, kRowLength = kElements / kRows;

__global__ void sum_rows(int* const* rows, int* sums) {
  int sum = 0;
  for (int i = 0; i < kRowLength; ++i) sum += rows[global_index()][i];
  sums[global_index()] = sum;
}

PAIR(array_for_each_lane) {
  std::vector<int*> rows(kRows);
  int* const all = other ? nullptr : zeros<int>(kElements);
  for (int row = 0; row < kRows; ++row)
    rows[row] = other ? zeros<int>(kRowLength) : all + row * kRowLength;
  int** const table = unwritten<int*>(kRows);
  cudaMemcpy(table, rows.data(), kRows * sizeof(int*), cudaMemcpyHostToDevice);
  sum_rows<<<kRows / kThreads, kThreads>>>(table, unwritten<int>(kRows));
}

template <bool kOnHeap>
__global__ void reverse_in_scratch(int* data, int* given) {
  __shared__ int* scratch;
  if (threadIdx.x == 0)
    scratch = kOnHeap ? static_cast<int*>(malloc(kRowLength * sizeof(int)))
                      : given + blockIdx.x * kRowLength;
  __syncthreads();
  int* const row = data + blockIdx.x * kRowLength;
  for (int i = threadIdx.x; i < kRowLength; i += kThreads) scratch[i] = row[i];
  __syncthreads();
  for (int i = threadIdx.x; i < kRowLength; i += kThreads) row[i] = scratch[i ^ 512];
  __syncthreads();
  if (kOnHeap && threadIdx.x == 0) free(scratch);
}

PAIR(scratch_on_the_heap) {
  (other ? reverse_in_scratch<true> : reverse_in_scratch<false>)<<<kRows, kThreads>>>(
      zeros<int>(kElements), other ? nullptr : unwritten<int>(kElements));
}

__global__ void reverse_blocks(int* data) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[global_index()];
  __syncthreads();
  data[global_index()] = tile[kThreads - 1 - threadIdx.x];
}

PAIR(large_shared_memory) {
  const int bytes = other ? 96 << 10 : kThreads * sizeof(int);
  reverse_blocks<<<1, kThreads, kThreads * sizeof(int)>>>(zeros<int>(kThreads));
  cudaFuncSetAttribute(reverse_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  reverse_blocks<<<kBlocks, kThreads, bytes>>>(zeros<int>(kElements));
}

// Each place comes once, in no order.
__device__ int shuffled(unsigned index) {
  for (int round = 0; round < 2; ++round) index = (index ^ index >> 11) * 2654435761U % kElements;
  return static_cast<int>(index);
}

__global__ void copy_between(const int* in, int* out, bool gathers, bool scatters) {
  const int own = global_index(), other = shuffled(own);
  out[scatters ? other : own] = in[gathers ? other : own];
}

PAIR(scattered_loads) {
  copy_between<<<kBlocks, kThreads>>>(zeros<int>(kElements), zeros<int>(kElements), other, false);
}
PAIR(scattered_stores) {
  copy_between<<<kBlocks, kThreads>>>(zeros<int>(kElements), zeros<int>(kElements), false, other);
}
