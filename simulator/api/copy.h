// Copies and fills, in one, two or three dimensions.
#pragma once

#include "api/stream.h"

namespace cudasim::runtime {

using queue::Box;
using queue::Pitched;

// Where a box starts in the program's own volume. The corner's x is in bytes.
Pitched corner_in(const cudaPitchedPtr& volume, cudaPos corner, Box box);

// Each checks its arguments at once, and fails with the real runtime's error.
Operation copy_operation(Pitched to, Pitched from, Box box, cudaMemcpyKind kind);
Operation copy_operation(const cudaMemcpy3DParms& copy);
Operation to_symbol_operation(const void* symbol, const void* from, size_t bytes, size_t offset,
                              cudaMemcpyKind kind);
Operation from_symbol_operation(void* to, const void* symbol, size_t bytes, size_t offset,
                                cudaMemcpyKind kind);
Operation fill_operation(Pitched to, Box box, u32 value, unsigned value_bytes = 1);

}  // namespace cudasim::runtime
