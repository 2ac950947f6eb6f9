// What every exported CUDA call shares: the lock, the way to fail, and the last error.
#pragma once

// Deprecated calls must be defined too.
#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>

#include <mutex>
#include <string>

#include "base/findings.h"
#include "base/lanes.h"
#include "queue/call_stack.h"

#define CUDA_API extern "C" __attribute__((visibility("default")))

// Under --default-stream per-thread, the header gives calls that use a stream these suffixes. The
// loader asks the resolver for the function, which spares each one a list of its parameters here.
#define PER_THREAD_ALIAS(name, suffix)                                                \
  extern "C" __attribute__((                                                          \
      no_sanitize("address", "thread"))) decltype(&::name) resolve_##name##suffix() { \
    return &PerThread<::name>::call;                                                  \
  }                                                                                   \
  CUDA_API decltype(::name) name##suffix __attribute__((ifunc("resolve_" #name #suffix)))

namespace cudasim::runtime {

using queue::CallStack;

// Ends the current call with this error. There is a warning if the program drops the call's result.
[[noreturn]] void fail(cudaError_t error);

// The same with no warning, since the caller has seen to the report.
[[noreturn]] void fail_as_explained(cudaError_t error);

// For a call that is surely a slip: also warns at the caller's line. It is not a finding, because
// a program may provoke an error on purpose.
[[noreturn]] void fail_with_warning(cudaError_t error, const std::string& why);

// Publishes an `unsupported` finding at the caller's line, and fails with cudaErrorNotSupported.
[[noreturn]] void fail_unsupported(const std::string& what, const std::string& fix);

// Publishes a finding at the caller's line, and fails with this error.
[[noreturn]] void fail_with_finding(cudaError_t error, FindingKind kind, const std::string& what,
                                    const std::string& fix);

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) fail(otherwise);
}

// Where a call is to put a result.
template <class T>
T& output(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// A call's body, by reference. Unlike std::function it costs the compiler next to nothing.
class Body {
 public:
  template <class Lambda>
  Body(const Lambda& lambda)  // NOLINT(google-explicit-constructor)
      : lambda_(&lambda), invoke_([](const void* it) { (*static_cast<const Lambda*>(it))(); }) {}
  void operator()() const { invoke_(lambda_); }

 private:
  const void* lambda_;
  void (*invoke_)(const void*);
};

// Runs the body under the lock, and turns fail() into the result and the thread's last error.
cudaError_t query(Body body);

// The same for a call that uses the device, which fails once a kernel's fault has surfaced.
cudaError_t call(Body body);

// Recursive, since the host may fault inside a call, on an argument that points to managed memory.
std::recursive_mutex& runtime_lock();

// Runs a host function of the program's, with the lock released and CUDA calls refused.
void run_host_function(Body function);

struct ThreadState {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  bool in_host_function = false;
  bool null_stream_is_per_thread = false;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};
ThreadState& this_thread();

// A call in which the null stream means the calling thread's own.
template <auto kCall>
struct PerThread;
template <class... Parameters, cudaError_t (*kCall)(Parameters...)>
struct PerThread<kCall> {
  static cudaError_t call(Parameters... arguments) {
    this_thread().null_stream_is_per_thread = true;
    const cudaError_t error = kCall(arguments...);
    this_thread().null_stream_is_per_thread = false;
    return error;
  }
};

}  // namespace cudasim::runtime
