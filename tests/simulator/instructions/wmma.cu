// wmma: which element each lane's fragment holds, and the products of every shape and type.
#include <mma.h>

#include "matrix_data.cuh"

using namespace nvcuda::wmma;

constexpr int kStride = 48;  // in elements
[[maybe_unused]] constexpr int kMatrixWords = 32 * kStride * 2;
[[maybe_unused]] constexpr int kFragmentWords = 8;

template <class Fragment>
__device__ void save(const Fragment& held, u32* words) {
  memcpy(words + threadIdx.x * kFragmentWords, held.x, sizeof held.x);
}

template <class T>
struct Storage {
  using Type = T;
};
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
template <>
struct Storage<precision::tf32> {
  using Type = float;
};
#endif

// Saves the three fragments as loaded, and then replaces C with A * B + C.
template <int M, int N, int K, class In, class Sum, class ALayout, class BLayout>
__global__ void multiply(const u32* a, const u32* b, u32* c, u32* fragments, layout_t c_layout) {
#if __CUDA_ARCH__ >= 900
  using Stored = typename Storage<In>::Type;
  fragment<matrix_a, M, N, K, In, ALayout> a_part;
  fragment<matrix_b, M, N, K, In, BLayout> b_part;
  fragment<accumulator, M, N, K, Sum> sums;
  __shared__ __align__(32) u32 shared_b[kMatrixWords];
  for (int i = threadIdx.x; i < kMatrixWords; i += 32) shared_b[i] = b[i];
  __syncwarp();
  load_matrix_sync(a_part, reinterpret_cast<const Stored*>(a), kStride);
  load_matrix_sync(b_part, reinterpret_cast<const Stored*>(shared_b), kStride);
  load_matrix_sync(sums, reinterpret_cast<const Sum*>(c), kStride, c_layout);
  save(a_part, fragments);
  save(b_part, fragments + 32 * kFragmentWords);
  save(sums, fragments + 64 * kFragmentWords);
  mma_sync(sums, a_part, b_part, sums);
  store_matrix_sync(reinterpret_cast<Sum*>(c), sums, kStride, c_layout);
#endif
}

template <int M, int N, int K, class In, class Sum, class ALayout, class BLayout>
void run_layout(const Record& record, const std::string& name, Element in, Element sum,
                layout_t c_layout) {
  for (int data = 0; data < kDataKinds; ++data) {
    if (sum.bits == 64 && data == kExtreme) continue;
    Random random{11};
    const DeviceArray<u32> a(make_words(kMatrixWords, in, Data(data), random));
    const DeviceArray<u32> b(make_words(kMatrixWords, in, Data(data), random));
    const DeviceArray<u32> c(make_words(kMatrixWords, sum, Data(data), random));
    const DeviceArray<u32> fragments(96 * kFragmentWords);
    multiply<M, N, K, In, Sum, ALayout, BLayout>
        <<<1, 32>>>(a.data(), b.data(), c.data(), fragments.data(), c_layout);
    finish_kernel();
    if (data == kSpread) record.add(name + " fragments", fragments.read());
    record.add(name + kDataNames[data], c.read());
  }
}

template <int M, int N, int K, class In, class Sum>
void run(const Record& record, const std::string& types, Element in, Element sum) {
  const std::string name =
      "m" + std::to_string(M) + "n" + std::to_string(N) + "k" + std::to_string(K) + " " + types;
  run_layout<M, N, K, In, Sum, row_major, col_major>(record, name + " row col row", in, sum,
                                                     mem_row_major);
  run_layout<M, N, K, In, Sum, col_major, row_major>(record, name + " col row col", in, sum,
                                                     mem_col_major);
}

template <int M, int N>
void run_types(const Record& record) {
  run<M, N, 16, half, float>(record, "f16 f32", kHalf, kFloat);
  run<M, N, 16, half, half>(record, "f16 f16", kHalf, kHalf);
  run<M, N, 16, __nv_bfloat16, float>(record, "bf16 f32", kBfloat, kFloat);
  run<M, N, 16, signed char, int>(record, "s8 s32", kInteger, kInteger);
}

int main(int argc, char** argv) {
  const Record record(argc, argv);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  run_types<16, 16>(record);
  run_types<32, 8>(record);
  run_types<8, 32>(record);
  run<16, 16, 16, unsigned char, int>(record, "u8 s32", kInteger, kInteger);
  run<16, 16, 8, precision::tf32, float>(record, "tf32 f32", kFloat, kFloat);
  run<8, 8, 4, double, double>(record, "f64 f64", kDouble, kDouble);
#endif
}
