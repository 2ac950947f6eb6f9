// NVIDIA's transpose, for the table's last row.
#include "../../common/check_cublas.cuh"

// geam computes alpha * op(A) + beta * op(B). cuBLAS reads matrices column by column, so to it
// `in` is cols x rows. With beta 0, B is never read.
void transpose_with_cublas(const float* in, float* out, int rows, int cols) {
  const float one = 1, zero = 0;
  CHECK_CUBLAS(cublasSgeam(cublas_handle(), CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, in, cols,
                           &zero, out, rows, out, rows));
}
