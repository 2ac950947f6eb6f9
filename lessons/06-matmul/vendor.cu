// NVIDIA's matrix product, for the table's last row.
#include "../../common/check_cublas.cuh"

// cuBLAS reads matrices column by column, so to it ours look transposed. The transpose of A B is
// the transpose of B times that of A: swapping the operands gives C in our order, with no copy.
void multiply_with_cublas(const float* a, const float* b, float* c, int m, int n, int k) {
  const float one = 1, zero = 0;
  CHECK_CUBLAS(cublasSgemm(cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k,
                           &zero, c, n));
}
