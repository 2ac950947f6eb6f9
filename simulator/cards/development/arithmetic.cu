// Kernels whose time goes on arithmetic and on branches.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../inputs.cuh"

template <class T>
__global__ void mandelbrot(int* out, int size, int most) {
  const T cx = T(3) * global_x() / size - 2, cy = T(3) * global_y() / size - T(1.5);
  T x = 0, y = 0;
  int steps = 0;
  for (; steps < most && x * x + y * y < 4; ++steps) {
    const T next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[global_y() * size + global_x()] = steps;
}

template <class T>
__global__ void black_scholes(const T* in, T* out, int count) {
  const int i = global_x();
  const T price = 5 + 25 * in[i], strike = 1 + 99 * in[count + i],
          years = T(0.25) + in[2 * count + i];
  const T spread = T(0.3) * sqrt(years), d = (log(price / strike) + T(0.065) * years) / spread;
  const T kept = strike * exp(T(-0.02) * years);
  out[i] = price * erfc(-d * T(0.7071)) / 2 - kept * erfc((spread - d) * T(0.7071)) / 2;
}

template <class T>
__global__ void gravity(const T* bodies, T* out, int count) {
  __shared__ T tile[3][128];
  const T x = bodies[global_x()], y = bodies[count + global_x()],
          z = bodies[2 * count + global_x()];
  T ax = 0, ay = 0, az = 0;
  for (int first = 0; first < count; first += 128) {
    for (int d = 0; d < 3; ++d) tile[d][threadIdx.x] = bodies[d * count + first + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 128; ++j) {
      const T dx = tile[0][j] - x, dy = tile[1][j] - y, dz = tile[2][j] - z;
      const T inverse = rsqrt(dx * dx + dy * dy + dz * dz + T(0.01)),
              cubed = inverse * inverse * inverse;
      ax += dx * cubed, ay += dy * cubed, az += dz * cubed;
    }
    __syncthreads();
  }
  out[global_x()] = ax, out[count + global_x()] = ay, out[2 * count + global_x()] = az;
}

template <class T>
__global__ void fourier_bin(const T* in, T* out, int count) {
  T real = 0, imaginary = 0;
  for (int n = 0; n < count; ++n) {
    const T angle = T(-6.283185307) * global_x() * n / (gridDim.x * blockDim.x);
    real += in[n] * cos(angle), imaginary += in[n] * sin(angle);
  }
  out[global_x()] = hypot(real, imaginary);
}

__global__ void integrate_pi(double* out, int steps) {
  double sum = 0;
  for (int i = global_x(); i < steps; i += gridDim.x * blockDim.x) {
    const double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
  }
  out[global_x()] = sum;
}

__global__ void gamma_with_double_literals(const float* in, float* out) {
  out[global_x()] = 1.055 * pow(in[global_x()], 1 / 2.4) - 0.055;
}

__global__ void haversine(const float* in, float* out, int places) {
  const float latitude = in[2 * global_x()], longitude = in[2 * global_x() + 1];
  float least = 1e9F;
  for (int p = 0; p < places; ++p) {
    const float a =
        powf(sinf((in[2 * p] - latitude) / 2), 2) +
        cosf(latitude) * cosf(in[2 * p]) * powf(sinf((in[2 * p + 1] - longitude) / 2), 2);
    least = fminf(least, atan2f(sqrtf(a), sqrtf(1 - a)));
  }
  out[global_x()] = least;
}

__global__ void gelu_half(const half* in, half* out) {
  const float x = in[global_x()];
  out[global_x()] = 0.5F * x * (1 + tanhf(0.79788F * (x + 0.044715F * x * x * x)));
}

template <class T>
__global__ void polynomial(const T* in, T* out, int degree) {
  const T x = in[global_x()];
  T even = x, odd = in[0];
  for (int i = 0; i < degree; ++i) even = __hfma2(even, x, x), odd = __hfma2(odd, x, even);
  out[global_x()] = odd;
}

__global__ void euclid(const int* in, int* out) {
  int a = in[2 * global_x()], b = in[2 * global_x() + 1];
  while (b != 0) {
    const int rest = a % b;
    a = b, b = rest;
  }
  out[global_x()] = a;
}

__global__ void modular_power(const int* in, uint64_t* out, uint64_t modulus) {
  uint64_t base = in[global_x()], result = 1;
  for (unsigned power = in [global_x() + 1]; power != 0; power /= 2) {
    if (power & 1) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[global_x()] = result;
}

__global__ void permute_axes(const float* in, float* out, size_t a, size_t b, size_t c) {
  const size_t i = global_x();
  out[i] = in[(i / c % b * a + i / c / b) * c + i % c];
}

__global__ void collatz(int* out) {
  int steps = 0;
  for (uint64_t n = global_x() + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  out[global_x()] = steps;
}

__global__ void darts(int* hits, int throws) {
  uint32_t state = global_x() * 2654435761U + 1;
  int inside = 0;
  for (int i = 0; i < throws; ++i) {
    const float x = (state = state * 1664525 + 1013904223) / 4294967296.0F;
    const float y = (state = state * 1664525 + 1013904223) / 4294967296.0F;
    if (x * x + y * y <= 1) ++inside;
  }
  hits[global_x()] = inside;
}

__global__ void hamming(const uint64_t* codes, int* out, int count) {
  const uint64_t own = codes[global_x()];
  int least = 64;
  for (int j = 0; j < count; ++j) least = min(least, __popcll(own ^ codes[j]));
  out[global_x()] = least;
}

// Thousands of instructions in a row, which the instruction caches feel.
template <int kRounds>
__global__ void unrolled_hash(uint32_t* out, int repeats) {
  uint32_t a = global_x(), b = 1, c = 2, d = 3;
#pragma unroll 1
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
    for (uint32_t i = 0; i < kRounds; ++i) {
      const uint32_t sum = a + ((b & c) | (~b & d)) + 0x9E3779B9 * i;
      a = d, d = c, c = b, b += __funnelshift_l(sum, sum, i % 23 + 4);
    }
  }
  out[global_x()] = a ^ b ^ c ^ d;
}

__global__ void interpret(const int* program, float* out, int length, int lanes_alike) {
  float x = global_x() % 7, y = 1;
  for (int i = 0; i < length; ++i) {
    switch (program[i * 32 + threadIdx.x % 32 / lanes_alike] % 8) {
      case 0:
        x += y;
        break;
      case 1:
        x *= 0.5F;
        break;
      case 2:
        y = sqrtf(fabsf(x) + 1);
        break;
      case 3:
        x = __sinf(x);
        break;
      case 4:
        y = x / (y * y + 1);
        break;
      case 5:
        x = fmaxf(x, y);
        break;
      case 6:
        y = __expf(-x * x);
        break;
      default:
        x -= 3 * y;
    }
  }
  out[global_x()] = x + y;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursion(int* out, int n) { out[global_x()] = fibonacci(n + blockIdx.x % 2); }

__device__ __noinline__ float residual(float x, float target) {
  return x * x * x + expf(x) - target;
}

__global__ void bisect(const float* in, float* out) {
  float low = -2, high = 2;
  for (int i = 0; i < 24; ++i)
    (residual((low + high) / 2, in[global_x()]) > 0 ? high : low) = (low + high) / 2;
  out[global_x()] = low;
}

__constant__ float4 atoms[4000];
__constant__ uint32_t substitutes[256];

__global__ void coulomb(float* out, int count) {
  float energy = 0;
  for (int i = 0; i < count; ++i) {
    const float dx = global_x() * 0.01F - atoms[i].x, dy = global_y() * 0.01F - atoms[i].y;
    energy += atoms[i].w * rsqrtf(dx * dx + dy * dy + atoms[i].z * atoms[i].z);
  }
  out[global_y() * gridDim.x * blockDim.x + global_x()] = energy;
}

__global__ void substitute(const int* in, uint32_t* out) {
  const uint32_t word = in[global_x()];
  out[global_x()] =
      substitutes[word & 255] ^ substitutes[word >> 8 & 255] ^ substitutes[word >> 16 & 255];
}

int main() {
  const dim3 square(16, 16);
  float *const in = reals(6 * kM), *const out = zeros(8 * kM);
  double* const doubles = reals<double>(3 * kM);
  int* const numbers = integers(2 * kM, 1 << 30);
  half* const halves = reals<half>(4 * kM);
  CHECK(cudaMemcpyToSymbol(atoms, in, sizeof atoms, 0, cudaMemcpyDeviceToDevice));
  mandelbrot<float><<<dim3(64, 64), square>>>(as<int>(out), kK, 256);
  mandelbrot<double><<<dim3(32, 32), square>>>(as<int>(out), 512, 500);
  black_scholes<<<2 * kM / 256, 256>>>(in, out, 2 * kM);
  black_scholes<<<kM / 128, 128>>>(doubles, as<double>(out), kM);
  gravity<<<32, 128>>>(in, out, 4096);
  gravity<<<16, 128>>>(doubles, as<double>(out), 2048);
  fourier_bin<<<256, 256>>>(in, out, 128);
  fourier_bin<<<128, 128>>>(doubles, as<double>(out), 128);
  integrate_pi<<<512, 256>>>(as<double>(out), 8 * kM);
  gamma_with_double_literals<<<2 * kM / 256, 256>>>(in, out);
  haversine<<<512, 256>>>(in, out, 16);
  gelu_half<<<4 * kM / 512, 512>>>(halves, as<half>(out));
  polynomial<<<2048, 256>>>(as<half2>(halves), as<half2>(out), 500);
  polynomial<<<2048, 256>>>(as<nv_bfloat162>(halves), as<nv_bfloat162>(out), 500);
  euclid<<<kM / 256, 256>>>(numbers, as<int>(out));
  modular_power<<<512, 256>>>(numbers, as<uint64_t>(out), 4294967291);
  permute_axes<<<12 * 1024, 256>>>(in, out, 1024, 48, 64);
  collatz<<<1024, 256>>>(as<int>(out));
  darts<<<400, 256>>>(as<int>(out), 1000);
  hamming<<<256, 256>>>(as<uint64_t>(numbers), as<int>(out), 1000);
  unrolled_hash<1024><<<132, 128>>>(as<uint32_t>(out), 1);
  unrolled_hash<1024><<<1024, 256>>>(as<uint32_t>(out), 2);
  unrolled_hash<3072><<<264, 128>>>(as<uint32_t>(out), 4);
  interpret<<<1056, 256>>>(numbers, out, 100, 32);
  interpret<<<1056, 256>>>(numbers, out, 50, 1);
  recursion<<<528, 128>>>(as<int>(out), 11);
  bisect<<<2048, 256>>>(in, out);
  coulomb<<<dim3(32, 32), square>>>(out, 100);
  coulomb<<<dim3(12, 12), square>>>(out, 4000);
  substitute<<<kM / 256, 256>>>(numbers, as<uint32_t>(out));
  CHECK(cudaDeviceSynchronize());
}
