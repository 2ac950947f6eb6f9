#include "api/api.h"

#include <new>

#include "api/device.h"
#include "api/host/host_array.h"
#include "api/process.h"
#include "api/warnings.h"
#include "base/text.h"
#include "queue/call_stack.h"

namespace cudasim::runtime {
namespace {

struct Failure {
  cudaError_t error;
  bool is_explained;
};

// Programs provoke these on purpose, to learn something.
bool is_an_answer(cudaError_t error) {
  return error == cudaErrorNotReady || error == cudaErrorPeerAccessAlreadyEnabled ||
         error == cudaErrorHostMemoryAlreadyRegistered || error == cudaErrorGraphExecUpdateFailure;
}

void warn_of_failure(cudaError_t error, const std::string& why) {
  warn(CallStack::here(), text("this call fails with ", cudaGetErrorName(error), ": ", why));
}

// A program that drops an error goes wrong later, somewhere else. A kernel's fault has a finding.
void warn_if_dropped(cudaError_t error) {
  if (is_an_answer(error) || error == current_device().fault || !caller_drops_result("cuda"))
    return;
  warn_of_failure(error, text(cudaGetErrorString(error), "."));
}

}  // namespace

void fail(cudaError_t error) { throw Failure{error, false}; }

void fail_as_explained(cudaError_t error) { throw Failure{error, true}; }

void fail_with_warning(cudaError_t error, const std::string& why) {
  warn_of_failure(error, why);
  fail_as_explained(error);
}

void fail_unsupported(const std::string& what, const std::string& fix) {
  fail_with_finding(cudaErrorNotSupported, FindingKind::Unsupported, what, fix);
}

void fail_with_finding(cudaError_t error, FindingKind kind, const std::string& what,
                       const std::string& fix) {
  publish_at(CallStack::here(), kind, what, fix);
  fail_as_explained(error);
}

std::recursive_mutex& runtime_lock() {
  static auto* const lock = new std::recursive_mutex;
  return *lock;
}

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

cudaError_t query(Body body) {
  const std::lock_guard held(runtime_lock());
  const HeapOwner owner(HeapOwner::kSimulator);
  try {
    body();
    return cudaSuccess;
  } catch (const Failure& failure) {
    if (!failure.is_explained) warn_if_dropped(failure.error);
    if (failure.error != cudaErrorNotReady) this_thread().last_error = failure.error;
    return failure.error;
  } catch (const std::bad_alloc&) {
    return this_thread().last_error = cudaErrorMemoryAllocation;
  }
}

cudaError_t call(Body body) {
  return query([&] {
    require(!this_thread().in_host_function, cudaErrorNotPermitted);
    note_use_of_device();
    const Device& device = current_device();
    require(!device.fault_surfaced, device.fault);
    body();
  });
}

void run_host_function(Body function) {
  struct Outside {
    Outside() {
      this_thread().in_host_function = true;
      runtime_lock().unlock();
    }
    ~Outside() {
      runtime_lock().lock();
      this_thread().in_host_function = false;
    }
  } const outside;
  const HeapOwner owner(HeapOwner::kProgram);
  function();
}

}  // namespace cudasim::runtime
