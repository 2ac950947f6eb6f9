#include "api/copy.h"

#include <cstring>

#include "analysis/bytes_for_host.h"
#include "api/arrays.h"
#include "api/host/host_copy.h"
#include "api/host/host_fault.h"
#include "api/perform.h"
#include "api/registry.h"
#include "api/warnings.h"
#include "base/text.h"
#include "memory/device_memory.h"

namespace cudasim::runtime {
namespace {

bool is_empty(Box box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

__uint128_t span_of(Pitched place, Box box) {
  return __uint128_t{box.depth - 1} * place.slice_pitch +
         __uint128_t{box.height - 1} * place.row_pitch + box.width;
}

// One end of a copy, checked and translated to where its bytes really are.
class CopyEnd {
 public:
  CopyEnd(const char* role, Pitched place, Box box, bool must_be_on_device) : place_(place) {
    const auto address = reinterpret_cast<u64>(place.start);
    if (address == 0) reject(role, "is a null pointer.");
    allocation_ = device_memory().find(address);
    if (allocation_ == nullptr) {
      check_host_pointer(role, must_be_on_device);
      return;
    }
    offset_ = address - allocation_->address;
    const __uint128_t span = span_of(place, box);
    if (span > allocation_->size - offset_) {
      reject(role, text("has room for ", counted(allocation_->size - offset_, "byte"), ", not ",
                        static_cast<u64>(span), "."));
    }
  }

  bool is_pageable() const { return allocation_ == nullptr; }
  bool is_on_device() const { return allocation_ != nullptr && !allocation_->host_visible(); }
  bool was_never_written() const { return is_on_device() && allocation_->written.none(); }

  u64 row(size_t y, size_t z) const { return z * place_.slice_pitch + y * place_.row_pitch; }

  void add_row_to(BytesForHost& arriving, u64 row, u64 width) const {
    if (is_on_device()) arriving.add(*allocation_, offset_ + row, width);
  }

  void copy_row(u64 row, const CopyEnd& source, u64 source_row, u64 width, Step& step) const {
    std::byte* const to = bytes(row);
    const std::byte* const from = source.bytes(source_row);
    if (source.is_watched(step)) step.footprint.add(Use::Read, source.address(source_row), width);
    if (is_watched(step)) add_write(row, width, std::memcmp(to, from, width) == 0, step);
    std::memmove(to, from, width);
    // Copying bytes that nothing wrote does not give them a value.
    if (is_on_device() && source.is_on_device()) {
      allocation_->written.copy(offset_ + row, source.allocation_->written,
                                source.offset_ + source_row, width);
    } else if (is_on_device()) {
      allocation_->written.mark(offset_ + row, width);
    }
  }

  void fill_row(u64 row, u64 width, u32 value, unsigned value_bytes, Step& step) const {
    std::byte* const to = bytes(row);
    const auto is_filled = [&] {
      return std::memcmp(to, &value, value_bytes) == 0 &&
             std::memcmp(to, to + value_bytes, width - value_bytes) == 0;
    };
    if (is_watched(step)) add_write(row, width, is_filled(), step);
    std::memset(to, static_cast<u8>(value), width);
    for (size_t x = 0; value_bytes > 1 && x < width; x += value_bytes)
      std::memcpy(to + x, &value, value_bytes);
    if (is_on_device()) allocation_->written.mark(offset_ + row, width);
  }

 private:
  std::byte* bytes(u64 row) const {
    if (allocation_ != nullptr) return allocation_->data + offset_ + row;
    return static_cast<std::byte*>(const_cast<void*>(place_.start)) + row;
  }

  u64 address(u64 row) const { return allocation_->address + offset_ + row; }

  // Ordinary host memory is left out, since a copy is done with it when the call returns.
  bool is_watched(const Step& step) const { return allocation_ != nullptr && step.needs_footprint; }

  void add_write(u64 row, u64 width, bool same_bytes, Step& step) const {
    const bool changes = !same_bytes || !allocation_->written.all(offset_ + row, width);
    step.footprint.add(changes ? Use::Write : Use::Rewrite, address(row), width);
  }

  [[noreturn]] static void reject(const char* role, const std::string& why) {
    fail_with_warning(cudaErrorInvalidValue, text("the ", role, " ", why));
  }

  void check_host_pointer(const char* role, bool must_be_on_device) const {
    const Allocation* nearest = device_memory().nearest(reinterpret_cast<u64>(place_.start));
    if (nearest != nullptr && nearest->kind != MemoryKind::Registered) {
      reject(role, nearest->freed() ? "was freed." : "lies outside its allocation.");
    }
    if (must_be_on_device) {
      reject(role, "is not device memory. Check the order of the pointers, and the direction.");
    }
  }

  Pitched place_;
  Allocation* allocation_ = nullptr;  // null for ordinary host memory
  u64 offset_ = 0;
};

struct CheckedCopy {
  CopyEnd to, from;

  explicit CheckedCopy(const queue::Copy& copy)
      : to("destination", copy.to, copy.box, copy.to_device),
        from("source", copy.from, copy.box, copy.from_device) {
    const auto span = [&](Pitched place) {
      return static_cast<u64>(std::min<__uint128_t>(span_of(place, copy.box), SIZE_MAX));
    };
    if (to.is_pageable()) check_host_end("destination", copy.to, copy.box, span(copy.to));
    if (from.is_pageable() && !copy.staged)
      check_host_end("source", copy.from, copy.box, span(copy.from));
  }
};

void warn_of_overlap(const queue::Copy& copy) {
  const auto to = reinterpret_cast<u64>(copy.to.start),
             from = reinterpret_cast<u64>(copy.from.start);
  const Box box = copy.box;
  const u64 distance = std::max(to, from) - std::min(to, from), pitch = copy.to.row_pitch;
  bool overlaps = distance < box.width;
  if (box.height > 1 && pitch == copy.from.row_pitch) {
    const u64 rows = distance / pitch, bytes = distance % pitch;
    overlaps = (rows < box.height && bytes < box.width) ||
               (rows + 1 < box.height && pitch - bytes < box.width);
  }
  if (!overlaps || distance == 0) return;
  warn(CallStack::here(),
       "this copy's source and destination overlap, which on a GPU gives an undefined result. Copy "
       "through a second array.");
}

// Memory from cudaMallocPitch can be used with no padding, so this is only a warning.
void warn_of_wrong_pitch(const char* role, Pitched place, Box box) {
  const Allocation* allocation = device_memory().find(reinterpret_cast<u64>(place.start));
  if (allocation == nullptr || allocation->pitch == allocation->row_bytes) return;
  const u64 pitch = allocation->pitch, rows = allocation->size / pitch;
  const std::string rows_are =
      text("the ", role, "'s rows are ", pitch,
           " bytes apart, which is the pitch that its allocation returned");
  if (box.height > 1 && place.row_pitch % pitch != 0) {
    warn(CallStack::here(),
         text(rows_are, ", but this call gives it a pitch of ", place.row_pitch,
              place.row_pitch == allocation->row_bytes ? ", which is their width." : "."));
  } else if (box.height == 1 && box.depth == 1 && rows > 1 &&
             box.width == allocation->row_bytes * rows && box.width > pitch) {
    warn(CallStack::here(), text(rows_are, ", but this call takes them as one run of ", box.width,
                                 " bytes. Use its 2D form, with that pitch."));
  }
}

void report_undefined_bytes(const BytesForHost& arriving, bool was_never_written) {
  if (std::optional<Finding> finding = arriving.finding()) {
    finding->note = {{CallStack::here().users_line()}, "the value reaches the host here"};
    publish(*finding);
  } else if (const std::string warning = arriving.warning(); !warning.empty()) {
    warn(CallStack::here(),
         !was_never_written
             ? warning
             : "this copies out an array that no kernel or copy has written. Check that the "
               "kernel ran, and was given this array.");
  }
}

const void* within_symbol(const void* symbol, size_t offset, size_t bytes) {
  const Allocation& variable = symbol_at(symbol, this_thread().device);
  if (offset > variable.size || bytes > variable.size - offset) {
    fail_with_warning(cudaErrorInvalidValue,
                      text(variable.name, " has ", counted(variable.size, "byte"), ", too few for ",
                           bytes, " at offset ", offset, "."));
  }
  return reinterpret_cast<const void*>(variable.address + offset);
}

}  // namespace

Pitched corner_in(const cudaPitchedPtr& volume, cudaPos corner, Box box) {
  require(corner.x + box.width <= volume.pitch || (box.height <= 1 && box.depth <= 1),
          cudaErrorInvalidPitchValue);
  require(box.depth <= 1 || corner.y + box.height <= volume.ysize);
  const size_t slice_pitch = volume.pitch * volume.ysize;
  const size_t offset = corner.z * slice_pitch + corner.y * volume.pitch + corner.x;
  return {static_cast<char*>(volume.ptr) + offset, volume.pitch, slice_pitch};
}

Operation copy_operation(Pitched target, Pitched source, Box box, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const queue::Copy copy{target, source, box,
                         kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice,
                         kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice};
  if (is_empty(box)) return {copy};
  if (box.height > 1 && (box.width > target.row_pitch || box.width > source.row_pitch)) {
    fail_with_warning(cudaErrorInvalidPitchValue, "a pitch is less than the width, both in bytes.");
  }
  CheckedCopy{copy};
  warn_of_overlap(copy);
  warn_of_wrong_pitch("destination", target, box);
  warn_of_wrong_pitch("source", source, box);
  return {copy};
}

void perform(const queue::Copy& copy, Step& step) {
  if (is_empty(copy.box)) return;
  // A graph may run the copy after its memory was freed, so each run checks again.
  const auto [to, from] = CheckedCopy(copy);
  BytesForHost arriving;
  const CopyInProgress in_progress;
  for (size_t z = 0; z < copy.box.depth; ++z) {
    for (size_t y = 0; y < copy.box.height; ++y) {
      if (!to.is_on_device()) from.add_row_to(arriving, from.row(y, z), copy.box.width);
      to.copy_row(to.row(y, z), from, from.row(y, z), copy.box.width, step);
    }
  }
  report_undefined_bytes(arriving, from.was_never_written());
}

Operation copy_operation(const cudaMemcpy3DParms& copy) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) return array_copy_operation(copy);
  const Box box{copy.extent.width, copy.extent.height, copy.extent.depth};
  return copy_operation(corner_in(copy.dstPtr, copy.dstPos, box),
                        corner_in(copy.srcPtr, copy.srcPos, box), box, copy.kind);
}

Operation to_symbol_operation(const void* symbol, const void* from, size_t bytes, size_t offset,
                              cudaMemcpyKind kind) {
  const void* to = within_symbol(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
          cudaErrorInvalidMemcpyDirection);
  return copy_operation({to}, {from}, {bytes}, kind);
}

Operation from_symbol_operation(void* to, const void* symbol, size_t bytes, size_t offset,
                                cudaMemcpyKind kind) {
  const void* from = within_symbol(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
          cudaErrorInvalidMemcpyDirection);
  return copy_operation({to}, {from}, {bytes}, kind);
}

Operation fill_operation(Pitched target, Box box, u32 value, unsigned value_bytes) {
  if (!is_empty(box)) {
    require(box.height == 1 || box.width <= target.row_pitch);
    CopyEnd("destination", target, box, true);
    warn_of_wrong_pitch("destination", target, box);
  }
  return {queue::Fill{target, box, value, value_bytes}};
}

void perform(const queue::Fill& fill, Step& step) {
  if (is_empty(fill.box)) return;
  const CopyEnd to("destination", fill.to, fill.box, true);
  for (size_t z = 0; z < fill.box.depth; ++z) {
    for (size_t y = 0; y < fill.box.height; ++y) {
      to.fill_row(to.row(y, z), fill.box.width, fill.value, fill.value_bytes, step);
    }
  }
}

}  // namespace cudasim::runtime
