// C = A * B with cuBLAS, for matrices that are stored row by row.
#include "../../common/check_cublas.cuh"
#include "../../common/expect_product.cuh"
#include "../../common/lesson.cuh"

// cuBLAS reads column by column, so it sees each of our matrices transposed. We ask it for the
// product B'A', which is C'. Stored column by column, that is C row by row. Nothing is moved.
void multiply_row_major(const float* d_a, const float* d_b, float* d_c, int m, int n, int k) {
  const float alpha = 1, beta = 0;  // C = alpha * A * B + beta * C
  CHECK_CUBLAS(cublasSgemm(cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha,  //
                           d_b, n,  // each matrix is followed by the length of our rows
                           d_a, k, &beta, d_c, n));
}

void run_cublas(Lesson& lesson, int m, int n, int k) {
  lesson.require_memory(sizeof(float) * (1.0 * m * k + 1.0 * k * n + 1.0 * m * n));
  Random random(lesson.seed());
  const std::vector<float> h_a = random.floats(m * k), h_b = random.floats(k * n);
  const ProductReference reference(h_a, h_b, m, n, k);
  lesson.remark(reference.method());
  const DeviceBuffer<float> d_a(h_a), d_b(h_b), d_c(m * n);
  Row& row = lesson.run("cublas", expect_product(d_c, reference, float_sum_bound(k)),
                        [&] { multiply_row_major(d_a, d_b, d_c, m, n, k); });
  row.flops = 2.0 * m * n * k;
  row.cpu_ms = 0;  // the reference is not timed
}
