// PTX names shared memory by a 32-bit offset, where C++ uses a 64-bit pointer.
#pragma once

#include <cstdint>

namespace ptx {

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

}  // namespace ptx
