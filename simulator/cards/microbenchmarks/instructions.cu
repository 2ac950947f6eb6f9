// Inside one SM: how long each kind of instruction takes to give its result, and how often a
// scheduler can issue one.
#include <cuda_fp16.h>

#include "probe.cuh"

constexpr int kSteps = 512, kUnroll = 16;

// Each thread runs `kChains` independent chains of one operation.
template <int kChains, class T, class Step>
__global__ void chains(T* data, Step step) {
  __shared__ unsigned shared[2048];
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) shared[i] = i * 4;
  __syncthreads();
  T values[kChains];
  const T other = data[4096];
  for (int c = 0; c < kChains; ++c) values[c] = data[threadIdx.x + c];
#pragma unroll 1
  for (int i = 0; i < kSteps; ++i) {
#pragma unroll
    for (int u = 0; u < kUnroll * kChains; ++u) {
      values[u % kChains] = step(values[u % kChains], other, shared);
    }
  }
  for (int c = 0; c < kChains; ++c) data[8192 + threadIdx.x + 1024 * c] = values[c];
}

template <class T, class Step>
void measure(const char* name, Step step) {
  T* const data = zeros<T>(16384);
  const double alone = extra_cycles([&] { chains<1><<<1, 32>>>(data, step); });
  const double crowded = extra_cycles([&] { chains<4><<<1, 1024>>>(data, step); });
  show(formatted("%s, latency", name), alone / (kSteps * kUnroll), "cycles");
  show(formatted("%s, interval", name), crowded / (kSteps * kUnroll * 4 * 8), "cycles a scheduler");
  CHECK(cudaFree(data));
}

#define STEP(T, ...) [] __device__(T x, T y, unsigned* shared) -> T { __VA_ARGS__ }
#define MEASURE(name, T, ...) measure<T>(name, STEP(T, __VA_ARGS__; return x;))

__device__ unsigned address_of(const unsigned* shared) { return __cvta_generic_to_shared(shared); }

__global__ void loop(float* data, int steps) {
  float x = data[0];
#pragma unroll 1
  for (int i = 0; i < steps; ++i) x = x * x + 1;
  data[1] = x;
}

// The branch parts the lanes of a warp, unless `mask` is 0. The sleep, which never happens, keeps
// ptxas from predicating it.
__global__ void branches(float* data, unsigned mask) {
  float x = data[0];
#pragma unroll 8
  for (int i = 0; i < kSteps; ++i) {
    if (((threadIdx.x & mask) + i & 1) != 0) {
      x = x * x + 1;
      if (x < 0) __nanosleep(1);
    } else {
      x = x * 0.25F;
      if (x < -1) __nanosleep(2);
    }
  }
  data[1] = x;
}

__global__ void barriers() {
#pragma unroll 16
  for (int i = 0; i < 4096; ++i) __syncthreads();
}

// Loads at fixed distances, which need no arithmetic between them.
template <class T>
__global__ void cached_loads(T* data, unsigned stride) {
  T* const mine = data + threadIdx.x % 32 * stride;
  unsigned sum = 0;
#pragma unroll 1
  for (int i = 0; i < kSteps; ++i) {
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
      const T got = __ldca(mine + i % 2 + 32 * u + (i % 2) * 31);
      for (unsigned w = 0; w < sizeof(T) / 4; ++w)
        sum += reinterpret_cast<const unsigned*>(&got)[w];
    }
  }
  if (sum != 0) data[0] = T{};
}

template <class T>
void measure_cached_loads() {
  T* const data = zeros<T>(4096);
  for (unsigned stride : {0, 1}) {
    show(formatted("L1 load of %zu bytes, stride %u", sizeof(T), stride),
         extra_cycles([&] { cached_loads<<<1, 1024>>>(data, stride); }) / (kSteps * kUnroll * 32),
         "cycles a request");
  }
}

__constant__ __align__(8) unsigned table[1024];

int main() {
  using u32 = unsigned;
  MEASURE("float multiply-add", float, x = fmaf(x, x, y));
  MEASURE("float minimum", float, asm volatile("min.f32 %0, %0, %1;" : "+f"(x) : "f"(y)));
  MEASURE("integer shift", u32, x = __funnelshift_l(x, y, x));
  MEASURE("integer multiply-add", u32, x = x * x + y);
  MEASURE("integer multiply, high half", u32, x = __umulhi(x, y));
  MEASURE("integer multiply-add, wide", size_t, x += size_t{u32(x)} * u32(y));
  MEASURE("dot product of bytes", u32, x = __dp4a(x, y, x));
  MEASURE("half multiply-add", half2, x = __hfma2(x, x, y));
  MEASURE("double multiply-add", double, x = fma(x, x, y));
  MEASURE("special function", float, asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)));
  MEASURE("float to integer", float, x = __int_as_float(__float2int_rz(x)));
  MEASURE("integer to float", float, x = __int2float_rn(__float_as_int(x)));
  MEASURE("float to double and back", float,
          asm volatile("{.reg .f64 d; cvt.f64.f32 d, %0; cvt.rz.f32.f64 %0, d;}"
                       : "+f"(x)));
  MEASURE("population count", u32, x = __popc(x));
  MEASURE("float and shift in turn", u32,
          x = __float_as_int(fmaf(__int_as_float(__funnelshift_l(x, y, x)), 3.0F, 1.0F)));
  MEASURE("multiply and shift in turn", u32, x = __funnelshift_l(x, y, x) * y + 1);
  MEASURE("float and multiply in turn", u32,
          x = __float_as_int(fmaf(__int_as_float(x * x + y), 3.0F, 1.0F)));
  MEASURE("two floats and a wide multiply", float2, {
    const size_t wide = size_t{__float_as_uint(x.x)} * __float_as_uint(x.y);
    x = make_float2(fmaf(__uint_as_float(wide), 3.0F, 1.0F),
                    fmaf(__uint_as_float(wide >> 32), 3.0F, 1.0F));
  });
  MEASURE("special function and constant load in turn", u32,
          x = __popc(table[x + threadIdx.x / 1024]));
  MEASURE("special function and shared load in turn", u32,
          x = __popc(static_cast<volatile u32*>(shared)[0] ^ x));
  MEASURE("constant load, 8 bytes", u32, {
    const uint2 pair = reinterpret_cast<const uint2*>(table)[x + threadIdx.x / 1024];
    x = pair.x | pair.y;
  });
  MEASURE("three float multiply-adds, of three registers each", float3,
          x = make_float3(fmaf(x.x, x.y, x.z), fmaf(x.y, x.z, y.x), fmaf(x.z, y.y, y.z)));
  MEASURE("integer remainder", u32, x = (x + 77777) % (x + y + 5));
  MEASURE("float division", float, x = (y + 3) / (x + 2));
  MEASURE("float division of zero", float, x = y / (x + 2));
  MEASURE("double to integer and back", double, x = __double2int_rn(x));
  MEASURE("special register", u32,
          asm volatile("{.reg .u32 t; mov.u32 t, %%smid; add.u32 %0, %0, t;}"
                       : "+r"(x)));
  MEASURE("shuffle", u32, x = __shfl_xor_sync(~0U, x, 1));
  MEASURE("warp sum", u32, x = __reduce_add_sync(~0U, x + threadIdx.x));
  MEASURE("match", u32, x = __match_any_sync(~0U, x + threadIdx.x));
  MEASURE("constant load, 1 address", u32, x = table[x + threadIdx.x / 1024]);
  MEASURE("constant load, 8 addresses", u32, x = table[x + threadIdx.x % 8]);
  MEASURE("shared load", u32,
          asm volatile("ld.volatile.shared.u32 %0, [%1];"
                       : "=r"(x)
                       : "r"(address_of(shared) + x)));
  MEASURE("shared load, 8 wavefronts", u32,
          asm volatile("ld.volatile.shared.u32 %0, [%1];"
                       : "=r"(x)
                       : "r"(address_of(shared) + (x & y) + threadIdx.x % 8 * 128)));
  MEASURE("shared load, 16 bytes, 1 address", u32,
          asm volatile("{.reg .u32 b, c, d; ld.volatile.shared.v4.u32 {%0, b, c, d}, [%1];"
                       "lop3.b32 %0, b, c, d, 0x80; and.b32 %0, %0, %2;}"
                       : "=r"(x)
                       : "r"(address_of(shared) + x), "r"(y)));
  MEASURE("shared store", u32, static_cast<volatile u32*>(shared)[threadIdx.x] = y);
  MEASURE("shared store, 16 bytes", u32,
          asm volatile("st.volatile.shared.v4.u32 [%1], {%0, %0, %0, %0};" ::"r"(y),
                       "r"(address_of(shared) + threadIdx.x % 32 * 16)));
  MEASURE("shared atomic, 32 banks", u32, x = atomicAdd(&shared[threadIdx.x], x));
  MEASURE("shared atomic, 4 addresses", u32, x = atomicAdd(&shared[threadIdx.x % 4], x));
  MEASURE("shared increment, 4 addresses", u32, atomicAdd(&shared[threadIdx.x % 4], 1));
  MEASURE("tensor 16x8x16 half", float4,
          asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
                       "{%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                       : "+f"(x.x), "+f"(x.y), "+f"(x.z), "+f"(x.w)
                       : "r"(__float_as_int(y.x))));
  MEASURE("tensor 8x8x4 double", double2,
          asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2},"
                       "{%0, %1};"
                       : "+d"(x.x), "+d"(x.y)
                       : "d"(y.x)));

  float* const data = zeros<float>(2);
  show("loop of one multiply-add", extra_cycles([&] { loop<<<1, 32>>>(data, 8192); }) / 8192,
       "cycles a trip");
  show("loop of one multiply-add, 32 warps",
       extra_cycles([&] { loop<<<1, 1024>>>(data, 8192); }) / (8192 * 8),
       "cycles a trip and scheduler");
  for (int warps : {1, 32}) {
    for (unsigned mask : {0, 1}) {
      show(formatted("if and else, %d warps, %s", warps, mask == 0 ? "together" : "diverging"),
           extra_cycles([&] { branches<<<1, 32 * warps>>>(data, mask); }) / kSteps,
           "cycles a trip");
    }
  }
  measure_cached_loads<unsigned>();
  measure_cached_loads<uint2>();
  measure_cached_loads<uint4>();
  for (int threads : {32, 128, 256, 1024}) {
    show(formatted("barrier, %d threads", threads),
         extra_cycles([&] { barriers<<<1, threads>>>(); }) / 4096, "cycles");
  }
  show("barrier, 8 blocks of 256 on each SM",
       extra_cycles([&] { barriers<<<8 * sm_count(), 256>>>(); }) / 4096, "cycles");
}
