// mma.sync, ldmatrix, stmatrix and movmatrix, straight from and to registers.
#include "matrix_data.cuh"

constexpr int kWarps = 8, kThreads = 32 * kWarps;
constexpr int kWords = 16;  // of each operand, for each thread

struct Registers {
  u32 words[kWords];
};

template <class Function>
__global__ void multiply(Function function, const Registers* a, const Registers* b, Registers* c) {
  Registers sums = c[threadIdx.x];
  function(Registers(a[threadIdx.x]).words, Registers(b[threadIdx.x]).words, sums.words);
  c[threadIdx.x] = sums;
}

template <class Function>
void run(const Record& record, const char* name, Element a_type, Element b_type, Element c_type,
         Function function) {
  for (int data = 0; data < kDataKinds; ++data) {
    // Which NaN a double-precision sum passes on is not specified.
    if (c_type.bits == 64 && data == kExtreme) continue;
    Random random{7};
    const DeviceArray<u32> a(make_words(kThreads * kWords, a_type, Data(data), random));
    const DeviceArray<u32> b(make_words(kThreads * kWords, b_type, Data(data), random));
    const DeviceArray<u32> c(make_words(kThreads * kWords, c_type, Data(data), random));
    multiply<<<1, kThreads>>>(function, reinterpret_cast<Registers*>(a.data()),
                              reinterpret_cast<Registers*>(b.data()),
                              reinterpret_cast<Registers*>(c.data()));
    finish_kernel();
    const std::vector<u32> all = c.read();
    std::vector<u32> results;
    for (int i = 0; i < kThreads * kWords; ++i) {
      if (i % kWords < (c_type.bits == 64 ? 8 : 4)) results.push_back(all[i]);
    }
    record.add(name + std::string(kDataNames[data]), results);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and pieces of asm.
#define C2 "{%0, %1}"
#define C4 "{%0, %1, %2, %3}"
#define A1 "{%4}"
#define A2 "{%4, %5}"
#define A4 "{%4, %5, %6, %7}"
#define A8 "{%4, %5, %6, %7, %12, %13, %14, %15}"
#define B1 "{%8}"
#define B2 "{%8, %9}"
#define B4 "{%8, %9, %10, %11}"

#if __CUDA_ARCH__ >= 900
#define ASSEMBLE(text, R, T)                                                                      \
  T x[8], y[4], z[4];                                                                             \
  memcpy(x, a, sizeof x), memcpy(y, b, sizeof y), memcpy(z, c, sizeof z);                         \
  asm volatile(text                                                                               \
               : "+" R(z[0]), "+" R(z[1]), "+" R(z[2]), "+" R(z[3])                               \
               : R(x[0]), R(x[1]), R(x[2]), R(x[3]), R(y[0]), R(y[1]), R(y[2]), R(y[3]), R(x[4]), \
                 R(x[5]), R(x[6]), R(x[7]));                                                      \
  memcpy(c, z, sizeof z)
#else
#define ASSEMBLE(text, R, T) c[0] = a[0] + b[0]
#endif

#define MMA_IN(R, T, shape, types, A, B, C, ...)                                                   \
  run(record, "mma." shape types, __VA_ARGS__, [] __device__(const u32* a, const u32* b, u32* c) { \
    ASSEMBLE("mma.sync.aligned." shape ".row.col" types " " C "," A "," B "," C ";", R, T);        \
  })
#define MMA(...) MMA_IN("r", u32, __VA_ARGS__)
#define INTEGER_MMA(...) MMA(__VA_ARGS__, kInteger, kInteger, kInteger)
#define DOUBLE_MMA(shape, ...) \
  MMA_IN("l", u64, shape, ".f64.f64.f64.f64", __VA_ARGS__, kDouble, kDouble, kDouble)

// Each lane names a different row, in a scrambled order.
template <class Function>
__global__ void move(Function function, u32* memory, u32* registers) {
  __shared__ __align__(16) u32 tile[512];
  for (int i = threadIdx.x; i < 512; i += 32) tile[i] = memory[i];
  u32 r[4];
  for (int i = 0; i < 4; ++i) r[i] = registers[4 * threadIdx.x + i];
  __syncwarp();
  u32* row = tile + 4 * (threadIdx.x * 37 % 128);
  function(r, static_cast<u32>(__cvta_generic_to_shared(row)), row);
  __syncwarp();
  for (int i = 0; i < 4; ++i) registers[4 * threadIdx.x + i] = r[i];
  for (int i = threadIdx.x; i < 512; i += 32) memory[i] = tile[i];
}

template <class Function>
void run_move(const Record& record, const char* name, Function function) {
  const DeviceArray<u32> words(random_words(512 + 128, 3));
  move<<<1, 32>>>(function, words.data(), words.data() + 512);
  finish_kernel();
  record.add(name, words.read());
}

#if __CUDA_ARCH__ >= 900
#define ASSEMBLE_MOVE(text)                                     \
  asm volatile(text                                             \
               : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]) \
               : "r"(shared), "l"(generic)                      \
               : "memory")
#else
#define ASSEMBLE_MOVE(text) r[0] = shared + *generic
#endif
#define MOVE(name, operands)                                               \
  run_move(record, name, [] __device__(u32* r, u32 shared, u32* generic) { \
    ASSEMBLE_MOVE(name " " operands ";");                                  \
  })
#define LOAD_AND_STORE(form, list, address)                          \
  MOVE("ldmatrix.sync.aligned.m8n8" form ".b16", list ", " address); \
  MOVE("stmatrix.sync.aligned.m8n8" form ".b16", address ", " list)
// NOLINTEND(bugprone-macro-parentheses)

int main(int argc, char** argv) {
  const Record record(argc, argv);
  MMA("m16n8k16", ".f32.f16.f16.f32", A4, B2, C4, kHalf, kHalf, kFloat);
  MMA("m16n8k16", ".f16.f16.f16.f16", A4, B2, C2, kHalf, kHalf, kHalf);
  MMA("m16n8k8", ".f32.f16.f16.f32", A2, B1, C4, kHalf, kHalf, kFloat);
  MMA("m16n8k8", ".f16.f16.f16.f16", A2, B1, C2, kHalf, kHalf, kHalf);
  MMA("m16n8k16", ".f32.bf16.bf16.f32", A4, B2, C4, kBfloat, kBfloat, kFloat);
  MMA("m16n8k8", ".f32.bf16.bf16.f32", A2, B1, C4, kBfloat, kBfloat, kFloat);
  MMA("m16n8k8", ".f32.tf32.tf32.f32", A4, B2, C4, kFloat, kFloat, kFloat);
  MMA("m16n8k4", ".f32.tf32.tf32.f32", A2, B1, C4, kFloat, kFloat, kFloat);
  MMA("m16n8k32", ".f32.e4m3.e4m3.f32", A4, B2, C4, kE4m3, kE4m3, kFloat);
  MMA("m16n8k32", ".f32.e5m2.e4m3.f32", A4, B2, C4, kE5m2, kE4m3, kFloat);
  INTEGER_MMA("m8n8k16", ".s32.s8.u8.s32", A1, B1, C2);
  INTEGER_MMA("m16n8k16", ".s32.u8.s8.s32", A2, B1, C4);
  INTEGER_MMA("m16n8k32", ".s32.s8.s8.s32", A4, B2, C4);
  INTEGER_MMA("m16n8k32", ".satfinite.s32.s8.s8.s32", A4, B2, C4);
  INTEGER_MMA("m8n8k32", ".s32.s4.u4.s32", A1, B1, C2);
  INTEGER_MMA("m16n8k64", ".s32.s4.s4.s32", A4, B2, C4);
  INTEGER_MMA("m8n8k128", ".s32.b1.b1.s32.xor.popc", A1, B1, C2);
  INTEGER_MMA("m16n8k256", ".s32.b1.b1.s32.and.popc", A4, B2, C4);
  DOUBLE_MMA("m8n8k4", A1, B1, C2);
  DOUBLE_MMA("m16n8k4", A2, B1, C4);
  DOUBLE_MMA("m16n8k8", A4, B2, C4);
  DOUBLE_MMA("m16n8k16", A8, B4, C4);

  LOAD_AND_STORE(".x1.shared", "{%0}", "[%4]");
  LOAD_AND_STORE(".x2.trans.shared", C2, "[%4]");
  LOAD_AND_STORE(".x4.shared", C4, "[%4]");
  LOAD_AND_STORE(".x4.trans.shared::cta", C4, "[%4+16]");
  LOAD_AND_STORE(".x2", C2, "[%5]");
  MOVE("movmatrix.sync.aligned.m8n8.trans.b16", "%0, %1");
}
