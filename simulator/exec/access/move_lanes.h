// Moves the values of a whole request between memory and registers, once it has been checked.
#pragma once

#include "events/shape.h"
#include "exec/warp.h"

namespace cudasim {

// Where each group of lanes begins, for a shape whose layout is `kLayout` or simpler.
template <class Element, Shape::Layout kLayout>
struct Groups {
  static constexpr bool kAreApart = kLayout == Shape::Layout::Contiguous;

  explicit Groups(const Shape& shape)
      : starts{shape.offsets[0], shape.offsets[8], shape.offsets[16], shape.offsets[24]} {}

  // Calls visit(lane, offset) for the first lane of each.
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kWarpSize; lane += Shape::kGroup) {
      visit(lane, kLayout == Shape::Layout::Contiguous ? lane * sizeof(Element)
                                                       : size_t{starts[lane / Shape::kGroup]});
    }
  }

  // Each lane has one element.
  [[gnu::always_inline]] void load(std::byte* to, const std::byte* lowest) const {
    for_each([&](unsigned lane, size_t offset) {
      Element* const values = reinterpret_cast<Element*>(to) + lane;
      const auto* const from = reinterpret_cast<const Element*>(lowest + offset);
      if constexpr (kLayout == Shape::Layout::Broadcasts) {
        store_vector(values, Vector{} + *from);
      } else {
        copy_lanes<Shape::kGroup>(values, from);
      }
    });
  }

  [[gnu::always_inline]] void store(std::byte* lowest, const Lanes<Element>& values) const {
    for_each([&](unsigned lane, size_t offset) {
      copy_lanes<Shape::kGroup>(reinterpret_cast<Element*>(lowest + offset), &values[lane]);
    });
  }

  const std::array<u32, kWarpSize / Shape::kGroup> starts;
};

// The lanes lie side by side, with `kCount` elements each.
template <class Element, unsigned kCount>
void load_contiguous(Warp& warp, const Instruction& load, const std::byte* lowest) {
  const auto* const from = reinterpret_cast<const Element*>(lowest);
  std::array<Lanes<Stored<Element>>, kCount> values;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed load extends the sign.
    for (unsigned at = 0; at < kCount; ++at) values[at][lane] = from[lane * kCount + at];
  }
  for (unsigned at = 0; at < kCount; ++at) warp.write(load.destinations[at], values[at]);
}

template <class Element, unsigned kCount>
void store_contiguous(const Warp& warp, const Instruction& store, std::byte* lowest) {
  std::array<Lanes<Stored<Element>>, kCount> values;
  for (unsigned at = 0; at < kCount; ++at)
    copy_lanes<kWarpSize>(values[at].data(), warp.read<Element>(store.sources[1 + at]).data());
  auto* const to = reinterpret_cast<Element*>(lowest);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned at = 0; at < kCount; ++at)
      to[lane * kCount + at] = static_cast<Element>(values[at][lane]);
  }
}

// Any shape, any lanes and any number of elements.
template <class Element>
[[gnu::noinline]] void gather(Warp& warp, const Instruction& load, const std::byte* lowest,
                              const Shape& shape) {
  if (shape.layout == Shape::Layout::Contiguous) {
    if (shape.bytes == sizeof(Element)) return load_contiguous<Element, 1>(warp, load, lowest);
    if constexpr (sizeof(Element) == 4) {
      if (shape.bytes == 8) return load_contiguous<Element, 2>(warp, load, lowest);
      if (shape.bytes == 16) return load_contiguous<Element, 4>(warp, load, lowest);
    }
  }
  for (const Operand element : load.destinations) {
    const auto value_for = [&](unsigned lane) -> Stored<Element> {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed load extends the sign.
      return *reinterpret_cast<const Element*>(lowest + shape.offsets[lane]);
    };
    Lanes<Stored<Element>> values;
    if (shape.layout == Shape::Layout::Broadcasts) {
      for (unsigned lane = 0; lane < kWarpSize; lane += Shape::kGroup)
        std::fill_n(&values[lane], Shape::kGroup, value_for(lane));
    } else {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) values[lane] = value_for(lane);
    }
    warp.write(element, values);
    lowest += sizeof(Element);
  }
}

template <class Element>
void gather_spread(Warp& warp, const Instruction& load, const Lanes<const std::byte*>& places) {
  for (size_t at = 0; at < load.destinations.size(); ++at) {
    Lanes<Stored<Element>> values;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed load extends the sign.
      values[lane] = reinterpret_cast<const Element*>(places[lane])[at];
    }
    warp.write(load.destinations[at], values);
  }
}

template <class Element>
[[gnu::noinline]] void scatter(const Warp& warp, const Instruction& store, std::byte* lowest,
                               const Shape& shape) {
  if (shape.layout == Shape::Layout::Contiguous) {
    if (shape.bytes == sizeof(Element)) return store_contiguous<Element, 1>(warp, store, lowest);
    if constexpr (sizeof(Element) == 4) {
      if (shape.bytes == 8) return store_contiguous<Element, 2>(warp, store, lowest);
      if (shape.bytes == 16) return store_contiguous<Element, 4>(warp, store, lowest);
    }
  }
  for (const Operand element : std::span(store.sources).subspan(1)) {
    const Lanes<Stored<Element>>& values = warp.read<Element>(element);
    for (const unsigned lane : EachLane{shape.lanes}) {
      *reinterpret_cast<Element*>(lowest + shape.offsets[lane]) =
          static_cast<Element>(values[lane]);
    }
    lowest += sizeof(Element);
  }
}

}  // namespace cudasim
