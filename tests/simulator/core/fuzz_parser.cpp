// The entry point for libFuzzer; docs/simulator-internals.md has the command.
#include <cstdint>

#include "ptx/syntax.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    cudasim::ptx::parse({reinterpret_cast<const char*>(data), size});
  } catch (const cudasim::ptx::SyntaxError&) {
    return 0;
  }
  return 0;
}
