// Copies to and from CUDA arrays, which become copies between pitched pointers.
#include <optional>

#include "api/arrays.h"
#include "base/text.h"

namespace cudasim::runtime {
namespace {

// A place in an array, with x in bytes; or else the program's own memory.
struct ArrayEnd {
  std::optional<cudaArray_const_t> array;
  cudaPos place{};
  Pitched memory{};

  Pitched corner(Box box) const { return array ? array_of(*array).corner(place, box) : memory; }
};

ArrayEnd in_array(cudaArray_const_t array, size_t x, size_t y) { return {array, {x, y, 0}}; }
ArrayEnd in_memory(const void* start, size_t pitch = 0) { return {{}, {}, {start, pitch}}; }

void check_direction(const ArrayEnd& to, const ArrayEnd& from, cudaMemcpyKind kind) {
  const bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
  const bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
  if ((to.array && to_host) || (from.array && from_host)) {
    fail_with_warning(cudaErrorInvalidMemcpyDirection, "an array is in the device's memory.");
  }
}

// With no stream, the call is one without Async in its name.
cudaError_t copy_image(const ArrayEnd& to, const ArrayEnd& from, Box box, cudaMemcpyKind kind,
                       std::optional<cudaStream_t> stream = {}) {
  Pitched target, source;
  const cudaError_t error = call([&] {
    check_direction(to, from, kind);
    target = to.corner(box), source = from.corner(box);
  });
  if (error != cudaSuccess) return error;
  void* start = const_cast<void*>(target.start);
  return stream ? cudaMemcpy2DAsync(start, target.row_pitch, source.start, source.row_pitch,
                                    box.width, box.height, kind, *stream)
                : cudaMemcpy2D(start, target.row_pitch, source.start, source.row_pitch, box.width,
                               box.height, kind);
}

// The older calls take a run of bytes, which goes on from one row of the array into the next.
cudaError_t copy_run(ArrayEnd to, ArrayEnd from, size_t bytes, cudaMemcpyKind kind,
                     std::optional<cudaStream_t> stream = {}) {
  const cudaError_t error = call([&] {
    check_direction(to, from, kind);
    for (ArrayEnd* end : {&to, &from}) *end = in_memory(end->corner({0}).start, bytes);
  });
  return error != cudaSuccess ? error : copy_image(to, from, {bytes}, kind, stream);
}

ArrayEnd end_of(cudaArray_const_t array, const cudaPitchedPtr& memory, cudaPos place, Box box,
                size_t element_bytes) {
  require((array == nullptr) != (memory.ptr == nullptr));
  place.x *= element_bytes;
  if (array != nullptr) return {array, place};
  if (place.x + box.width > memory.pitch && (box.height > 1 || box.depth > 1)) {
    fail_with_warning(
        cudaErrorInvalidValue,
        text("a row takes ", place.x + box.width, " bytes, but the pitch is ", memory.pitch,
             ". With an array, the extent counts elements and the pitch bytes."));
  }
  return {{}, {}, corner_in(memory, place, box)};
}

}  // namespace

Operation array_copy_operation(const cudaMemcpy3DParms& copy) {
  const size_t bytes =
      array_of(copy.srcArray != nullptr ? copy.srcArray : copy.dstArray).format.bytes();
  require(copy.dstArray == nullptr || array_of(copy.dstArray).format.bytes() == bytes);
  const Box box{copy.extent.width * bytes, copy.extent.height, copy.extent.depth};
  const ArrayEnd to = end_of(copy.dstArray, copy.dstPtr, copy.dstPos, box, bytes);
  const ArrayEnd from = end_of(copy.srcArray, copy.srcPtr, copy.srcPos, box, bytes);
  check_direction(to, from, copy.kind);
  return copy_operation(to.corner(box), from.corner(box), box, copy.kind);
}

CUDA_API cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from,
                                         size_t pitch, size_t width, size_t height,
                                         cudaMemcpyKind kind) {
  return copy_image(in_array(to, x, y), in_memory(from, pitch), {width, height}, kind);
}
CUDA_API cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                              size_t pitch, size_t width, size_t height,
                                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_image(in_array(to, x, y), in_memory(from, pitch), {width, height}, kind, stream);
}
CUDA_API cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                           size_t y, size_t width, size_t height,
                                           cudaMemcpyKind kind) {
  return copy_image(in_memory(to, pitch), in_array(from, x, y), {width, height}, kind);
}
CUDA_API cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from,
                                                size_t x, size_t y, size_t width, size_t height,
                                                cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_image(in_memory(to, pitch), in_array(from, x, y), {width, height}, kind, stream);
}
CUDA_API cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                              cudaArray_const_t from, size_t from_x, size_t from_y,
                                              size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_image(in_array(to, to_x, to_y), in_array(from, from_x, from_y), {width, height},
                    kind);
}

CUDA_API cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from,
                                       size_t bytes, cudaMemcpyKind kind) {
  return copy_run(in_array(to, x, y), in_memory(from), bytes, kind);
}
CUDA_API cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                            size_t bytes, cudaMemcpyKind kind,
                                            cudaStream_t stream) {
  return copy_run(in_array(to, x, y), in_memory(from), bytes, kind, stream);
}
CUDA_API cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y,
                                         size_t bytes, cudaMemcpyKind kind) {
  return copy_run(in_memory(to), in_array(from, x, y), bytes, kind);
}
CUDA_API cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                              size_t bytes, cudaMemcpyKind kind,
                                              cudaStream_t stream) {
  return copy_run(in_memory(to), in_array(from, x, y), bytes, kind, stream);
}
CUDA_API cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                            cudaArray_const_t from, size_t from_x, size_t from_y,
                                            size_t bytes, cudaMemcpyKind kind) {
  return copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind);
}

PER_THREAD_ALIAS(cudaMemcpy2DToArray, _ptds);
PER_THREAD_ALIAS(cudaMemcpy2DToArrayAsync, _ptsz);
PER_THREAD_ALIAS(cudaMemcpy2DFromArray, _ptds);
PER_THREAD_ALIAS(cudaMemcpy2DFromArrayAsync, _ptsz);
PER_THREAD_ALIAS(cudaMemcpy2DArrayToArray, _ptds);
PER_THREAD_ALIAS(cudaMemcpyToArray, _ptds);
PER_THREAD_ALIAS(cudaMemcpyToArrayAsync, _ptsz);
PER_THREAD_ALIAS(cudaMemcpyFromArray, _ptds);
PER_THREAD_ALIAS(cudaMemcpyFromArrayAsync, _ptsz);
PER_THREAD_ALIAS(cudaMemcpyArrayToArray, _ptds);

}  // namespace cudasim::runtime
