// Exercise 10: keep each warp on one branch.
//
// Elements 0, 3, 6, ... of `in` go through stir(), and all the others through shake(). The kernel
// below is right, but every warp runs both loops, with lanes idle in each. Change which thread
// takes which element, so that at least 30 of a warp's 32 lanes are active on average. Each element
// must still get only the loop that it needs, and several blocks must share the work.
//
// Kernels must do the work. Edit your copy, in answers/. Check it with: scripts/learn check 10

constexpr int kBlock = 128;

__device__ unsigned stir(unsigned x, int rounds) {
  for (int round = 0; round < rounds; ++round) x = (x ^ (x >> 15)) * 2654435761u;
  return x;
}

__device__ unsigned shake(unsigned x, int rounds) {
  for (int round = 0; round < rounds; ++round) x += (x << 7) ^ (x >> 3);
  return x;
}

__global__ void scramble(const int* in, int* out, int n, int rounds) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= n) return;
  const int i = thread;  // TODO
  if (i % 3 == 0) {
    out[i] = stir(in[i], rounds);
  } else {
    out[i] = shake(in[i], rounds);
  }
}

void solve(const int* in, int* out, int n, int rounds) {
  scramble<<<(n + kBlock - 1) / kBlock, kBlock>>>(in, out, n, rounds);
}
