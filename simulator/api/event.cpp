// Events, which keep the host's time, or the estimated timeline's if there is one.
#include <cstdio>
#include <utility>

#include "api/capture.h"
#include "api/logging.h"
#include "api/perform.h"
#include "api/polling.h"
#include "api/warnings.h"
#include "queue/timeline.h"

namespace cudasim::runtime {
namespace {

const Event& event_to_wait_for(cudaEvent_t handle) {
  const Event& event = event_of(handle);
  forbid_if_captured(event);
  forbid_during_strict_capture();
  return event;
}

void say_whose_time_it_is() {
  static bool said = false;
  if (std::exchange(said, true)) return;
  std::fputs("simulator: note: event times are the simulator's on this CPU, not a GPU's.\n",
             stderr);
}

}  // namespace

Operation record_operation(cudaEvent_t handle) { return {queue::Record{Events::get(handle)}}; }
Operation wait_operation(cudaEvent_t handle) { return {queue::Wait{Events::get(handle)}}; }

void perform(const queue::Record& record, Step& /*step*/) {
  auto& event = static_cast<Event&>(*record.event);
  event.recorded_at = std::chrono::steady_clock::now();
  event.captured = {};
}

CUDA_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return call([&] {
    constexpr unsigned kKnown =
        cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    require(handle != nullptr && (flags & ~kKnown) == 0);
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    auto event = std::make_shared<Event>();
    event->device = this_thread().device;
    event->flags = flags;
    *handle = Events::add(event);
  });
}

CUDA_API cudaError_t cudaEventCreate(cudaEvent_t* handle) {
  return cudaEventCreateWithFlags(handle, cudaEventDefault);
}

CUDA_API cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return call([&] {
    event_of(handle);
    Events::remove(handle);
  });
}

CUDA_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream_handle,
                                              unsigned flags) {
  return call([&] {
    Event& event = event_of(handle);
    Stream& stream = stream_of(stream_handle);
    require(event.device == stream.device, cudaErrorInvalidResourceHandle);
    if (stream.captured.capture == nullptr) {
      require((flags & cudaEventRecordExternal) == 0, cudaErrorIllegalState);
      event.captured = {};
      event.recorded_at = std::chrono::steady_clock::now();  // in case it has to wait its turn
      submit(stream_handle, record_operation(handle));
    } else if ((flags & cudaEventRecordExternal) != 0) {
      submit(stream_handle, record_operation(handle));
    } else {
      event.captured = stream.captured;
      event.recorded_at.reset();
    }
  });
}

CUDA_API cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  return cudaEventRecordWithFlags(handle, stream, cudaEventRecordDefault);
}

CUDA_API cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return call([&] {
    Stream& stream = stream_of(handle);
    require((flags & ~cudaEventWaitExternal) == 0);
    if (flags == cudaEventWaitExternal) {
      require(stream.captured.capture != nullptr, cudaErrorIllegalState);
      return submit(handle, wait_operation(event));
    }
    join_capture(stream, event_of(event));
    if (stream.captured.capture == nullptr) issue(stream, wait_operation(event));
  });
}

CUDA_API cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return call([&] {
    const Event& event = event_to_wait_for(handle);
    if (!event.clock.entries().empty()) device_numbered(event.device).wait_for(event.clock);
    log_host_wait(nullptr);
  });
}

CUDA_API cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return call([&] {
    const Event& event = event_to_wait_for(handle);
    if (!event.clock.entries().empty()) poll(device_numbered(event.device), event.clock);
    log_host_wait(nullptr);
  });
}

CUDA_API cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop) {
  return call([&] {
    const Event& first = event_of(start);
    const Event& second = event_of(stop);
    require_uncaptured(first);
    require_uncaptured(second);
    require(first.recorded_at && second.recorded_at && first.device == second.device &&
                ((first.flags | second.flags) & cudaEventDisableTiming) == 0,
            cudaErrorInvalidResourceHandle);
    if (!queue::finished_work().covers(first.clock) ||
        !queue::finished_work().covers(second.clock)) {
      warn(CallStack::here(),
           "nothing has waited for an event that this call times, so on a GPU it may fail with "
           "cudaErrorNotReady. Call cudaEventSynchronize on the event first.");
    }
    if (queue::has_timeline()) {
      output(ms) = static_cast<float>((second.clock.time_us - first.clock.time_us) / 1000);
      return;
    }
    const auto elapsed = *second.recorded_at - *first.recorded_at;
    output(ms) = std::chrono::duration<float, std::milli>(elapsed).count();
    say_whose_time_it_is();
  });
}

PER_THREAD_ALIAS(cudaEventRecord, _ptsz);
PER_THREAD_ALIAS(cudaEventRecordWithFlags, _ptsz);
PER_THREAD_ALIAS(cudaStreamWaitEvent, _ptsz);

}  // namespace cudasim::runtime
