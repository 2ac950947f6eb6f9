// Working memory on the GPU that is kept from one call to the next. cudaMalloc takes longer than
// most of our products do, so only the first call should pay for it; cuBLAS keeps a workspace too.
#pragma once

#include <optional>

#include "../../common/device_buffer.cuh"

template <typename T>
class Scratch {
 public:
  // Room for `count` elements, holding nothing in particular, valid until the next call.
  T* reserve(size_t count) {
    if (!buffer_ || buffer_->size() < count) buffer_.emplace(count);
    return buffer_->data();
  }

 private:
  std::optional<DeviceBuffer<T>> buffer_;
};
