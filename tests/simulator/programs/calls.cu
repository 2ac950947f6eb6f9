// Calls that survive optimisation: recursion, function pointers, virtual functions, a jump table.
#include <new>

#include "support.cuh"

__device__ __noinline__ int count_queens(int size, int row, int* columns) {
  if (row == size) return 1;
  int count = 0;
  for (int column = 0; column < size; ++column) {
    bool safe = true;
    for (int r = 0; r < row; ++r)
      safe &= columns[r] != column && abs(columns[r] - column) != row - r;
    columns[row] = column;
    if (safe) count += count_queens(size, row + 1, columns);
  }
  return count;
}

__device__ __noinline__ bool is_odd(unsigned n);
__device__ __noinline__ bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
__device__ __noinline__ bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }

struct Division {
  char sign;
  double quotient;
  short remainder;
};

__device__ __noinline__ Division divide(int a, int b) {
  return {a < 0 ? '-' : '+', static_cast<double>(a / b), static_cast<short>(a % b)};
}

__global__ void recurse(int* out) {
  int columns[6];
  const Division division = divide(40 * threadIdx.x - 100, 7);
  out[threadIdx.x] = 1000 * count_queens(threadIdx.x + 1, 0, columns) + 100 * is_even(threadIdx.x) +
                     division.sign + division.remainder + static_cast<int>(division.quotient);
}

using Operation = int (*)(int, int);
__device__ int plus(int a, int b) { return a + b; }
__device__ int times(int a, int b) { return a * b; }
__device__ int larger(int a, int b) { return max(a, b); }
__device__ Operation operations[] = {plus, times, larger};
__constant__ Operation favourite = times;

__global__ void through_pointers(Operation from_host, int* out) {
  out[threadIdx.x] = from_host(operations[threadIdx.x % 3](threadIdx.x, 9), 2);
}

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual int corners() const { return 4; }
};

struct Square : Shape {
  int side;
  __device__ explicit Square(int length) : side(length) {}
  __device__ int area() const override { return side * side; }
};

struct Triangle : Shape {
  int base, height = 6;
  __device__ explicit Triangle(int length) : base(length) {}
  __device__ int area() const override { return base * height / 2; }
  __device__ int corners() const override { return 3; }
};

struct alignas(16) Slot {
  char bytes[16];
};

__global__ void make_shapes(Slot* slots, Shape** shapes) {
  const int i = threadIdx.x;
  shapes[i] =
      i % 3 == 0 ? static_cast<Shape*>(new (slots + i) Square(i)) : new (slots + i) Triangle(i);
}

__global__ void measure_shapes(Shape* const* shapes, int* out) {
  const Shape& shape = *shapes[blockDim.x - 1 - threadIdx.x];
  out[threadIdx.x] = 10 * shape.area() + shape.corners();
}

__global__ void interpret(const unsigned char* code, int length, unsigned* out) {
  unsigned value = threadIdx.x;
  for (int at = 0; at < length; ++at) {
    switch (code[(at + threadIdx.x) % length]) {
      case 0:
        value += 17;
        break;
      case 1:
        value = __brev(value);
        break;
      case 2:
        value *= value | 1;
        [[fallthrough]];
      case 3:
        value ^= value >> 7;
        break;
      case 4:
        value /= at + 1;
        break;
      case 5:
        value = __popc(value) + at;
        break;
      case 6:
        ++at;
        continue;
      case 7:
        value %= 1009 + at;
        break;
      case 8:
        value = ~value;
        break;
      case 9:
        value = __byte_perm(value, at, 0x1432);
        break;
      case 10:
        value -= __clz(value);
        break;
      case 11:
        value = __umulhi(value, 0x9e3779b9);
        break;
      default:
        value <<= 1;
    }
    ++value;
  }
  out[threadIdx.x] = value;
}

int main() {
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  int* out = fresh<int>(50);
  recurse<<<1, 6>>>(out);
  for (int i = 0; i < 6; ++i) printf("board %d: %d\n", i + 1, fetch(out + i));

  Operation operation;
  OK(cudaMemcpyFromSymbol(&operation, favourite, sizeof operation));
  through_pointers<<<1, 50>>>(operation, out);
  print_hash("pointers", out, 50);

  Shape** shapes = fresh<Shape*>(50);
  make_shapes<<<1, 50>>>(fresh<Slot>(50), shapes);
  measure_shapes<<<1, 50>>>(shapes, out);
  print_hash("shapes", out, 50);

  unsigned* values = fresh<unsigned>(50);
  interpret<<<1, 50>>>(scrambled<unsigned char>(97, 14), 97, values);
  print_hash("interpreter", values, 50);
}
