// Registers the kernels with PyTorch, as torch.ops.lessons.softmax and so on.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <tuple>

#include "launch.h"

namespace {

using at::Tensor;

// The kernels see only a pointer. A transposed or sliced tensor keeps its elements in another order
// or with gaps, and a slice may start anywhere, so those are copied.
Tensor packed(const Tensor& tensor, const char* name, const Tensor& first, at::IntArrayRef sizes) {
  TORCH_CHECK_TYPE(tensor.scalar_type() == at::kFloat, name, " must be float32, not ",
                   tensor.scalar_type());
  TORCH_CHECK_VALUE(tensor.is_cuda(), name, " must be on a GPU, not on ", tensor.device());
  TORCH_CHECK_VALUE(tensor.device() == first.device(), name, " must be on ", first.device());
  TORCH_CHECK_VALUE(tensor.sizes() == sizes, name, " must have the shape ", sizes, ", not ",
                    tensor.sizes());
  const bool aligned = reinterpret_cast<uintptr_t>(tensor.const_data_ptr()) % 16 == 0;
  return aligned ? tensor.contiguous() : tensor.clone(at::MemoryFormat::Contiguous);
}

// The last dimension is the row. All the others together count the rows.
Shape shape_of(const Tensor& x) {
  TORCH_CHECK_VALUE(x.dim() > 0, "the input must have at least one dimension");
  const int64_t cols = x.size(-1);
  TORCH_CHECK_VALUE(cols <= kWidestRow, "a row may have at most ", kWidestRow, " elements");
  return {cols == 0 ? 0 : static_cast<size_t>(x.numel() / cols), static_cast<int>(cols)};
}

// PyTorch's allocator is far quicker than cudaMalloc, and knows not to hand this memory to another
// stream while kernels on this one may still use it.
Tensor scratch_for(const Tensor& x, size_t bytes) {
  return at::empty({static_cast<int64_t>(bytes)}, x.options().dtype(at::kByte));
}

const float* read(const Tensor& tensor) { return tensor.const_data_ptr<float>(); }
float* write(const Tensor& tensor) { return tensor.mutable_data_ptr<float>(); }

Tensor softmax(const Tensor& input) {
  const Shape shape = shape_of(input);
  const Tensor x = packed(input, "x", input, input.sizes());
  const c10::cuda::CUDAGuard on_its_device(x.device());
  Tensor y = at::empty(x.sizes(), x.options());
  if (shape.rows == 0) return y;  // a grid of no blocks is an error
  const Tensor scratch = scratch_for(x, forward_scratch_bytes(shape));
  C10_CUDA_CHECK(launch_softmax(read(x), write(y), shape, scratch.data_ptr(),
                                c10::cuda::getCurrentCUDAStream()));
  return y;
}

Tensor softmax_backward(const Tensor& gradient, const Tensor& output) {
  const Shape shape = shape_of(output);
  const Tensor y = packed(output, "y", output, output.sizes());
  const Tensor dy = packed(gradient, "dy", y, y.sizes());
  const c10::cuda::CUDAGuard on_its_device(y.device());
  Tensor dx = at::empty(y.sizes(), y.options());
  if (shape.rows == 0) return dx;
  C10_CUDA_CHECK(launch_softmax_backward(read(dy), read(y), write(dx), shape,
                                         c10::cuda::getCurrentCUDAStream()));
  return dx;
}

Tensor layer_norm(const Tensor& input, const Tensor& weights, const Tensor& biases,
                  double epsilon) {
  const Shape shape = shape_of(input);
  const Tensor x = packed(input, "x", input, input.sizes());
  const Tensor weight = packed(weights, "weight", x, {shape.cols});
  const Tensor bias = packed(biases, "bias", x, {shape.cols});
  const c10::cuda::CUDAGuard on_its_device(x.device());
  Tensor y = at::empty(x.sizes(), x.options());
  if (shape.rows == 0) return y;
  const Tensor scratch = scratch_for(x, forward_scratch_bytes(shape));
  C10_CUDA_CHECK(launch_layer_norm(read(x), read(weight), read(bias), static_cast<float>(epsilon),
                                   write(y), shape, scratch.data_ptr(),
                                   c10::cuda::getCurrentCUDAStream()));
  return y;
}

std::tuple<Tensor, Tensor, Tensor> layer_norm_backward(const Tensor& gradient, const Tensor& input,
                                                       const Tensor& weights, double epsilon) {
  const Shape shape = shape_of(input);
  const Tensor x = packed(input, "x", input, input.sizes());
  const Tensor dy = packed(gradient, "dy", x, x.sizes());
  const Tensor weight = packed(weights, "weight", x, {shape.cols});
  const c10::cuda::CUDAGuard on_its_device(x.device());
  Tensor dx = at::empty(x.sizes(), x.options());
  Tensor dweight = at::empty({shape.cols}, x.options()),
         dbias = at::empty({shape.cols}, x.options());
  if (shape.rows == 0) return {dx, dweight.zero_(), dbias.zero_()};
  const Tensor scratch = scratch_for(x, backward_scratch_bytes(shape));
  C10_CUDA_CHECK(launch_layer_norm_backward(
      read(dy), read(x), read(weight), static_cast<float>(epsilon), write(dx), write(dweight),
      write(dbias), shape, scratch.data_ptr(), c10::cuda::getCurrentCUDAStream()));
  return {dx, dweight, dbias};
}

}  // namespace

TORCH_LIBRARY(lessons, library) {
  library.def("softmax(Tensor x) -> Tensor");
  library.def("softmax_backward(Tensor dy, Tensor y) -> Tensor");
  library.def("layer_norm(Tensor x, Tensor weight, Tensor bias, float epsilon) -> Tensor");
  library.def(
      "layer_norm_backward(Tensor dy, Tensor x, Tensor weight, float epsilon)"
      " -> (Tensor, Tensor, Tensor)");
}

TORCH_LIBRARY_IMPL(lessons, CUDA, library) {
  library.impl("softmax", &softmax);
  library.impl("softmax_backward", &softmax_backward);
  library.impl("layer_norm", &layer_norm);
  library.impl("layer_norm_backward", &layer_norm_backward);
}
