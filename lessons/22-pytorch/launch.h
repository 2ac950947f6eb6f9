// All that the PyTorch side knows of the kernels: pointers, sizes and a stream. So nvcc never sees
// PyTorch's headers, which are slow to compile, and the kernels can be tested without PyTorch.
#pragma once

#include <cuda_runtime_api.h>

// A contiguous matrix with at least one element. The forward pass needs 16-byte alignment.
struct Shape {
  size_t rows;
  int cols;
};

constexpr int kWidestRow = 1 << 30;

// Each function queues its kernels on `stream` and does not wait for them. `scratch` is device
// memory of at least this size, at a multiple of 16 bytes, and may hold anything.
size_t forward_scratch_bytes(Shape shape);
size_t backward_scratch_bytes(Shape shape);

cudaError_t launch_softmax(const float* x, float* y, Shape shape, void* scratch,
                           cudaStream_t stream);
cudaError_t launch_softmax_backward(const float* dy, const float* y, float* dx, Shape shape,
                                    cudaStream_t stream);
cudaError_t launch_layer_norm(const float* x, const float* weight, const float* bias, float epsilon,
                              float* y, Shape shape, void* scratch, cudaStream_t stream);
cudaError_t launch_layer_norm_backward(const float* dy, const float* x, const float* weight,
                                       float epsilon, float* dx, float* dweight, float* dbias,
                                       Shape shape, void* scratch, cudaStream_t stream);
