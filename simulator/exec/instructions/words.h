// For instructions that treat operands and memory of every width alike.
#pragma once

#include "exec/warp.h"

namespace cudasim {

// Calls visit(Word{}), with the unsigned type of that size.
template <class Visit>
void with_word_of(unsigned bytes, Visit visit) {
  bytes == 4 ? visit(u32{}) : bytes == 8 ? visit(u64{}) : bytes == 2 ? visit(u16{}) : visit(u8{});
}

inline Lanes<u64> read_words(const Warp& warp, Operand source) {
  if (source.wide) return warp.read<u64>(source);
  Lanes<u64> words;
  std::ranges::copy(warp.read<u32>(source), words.begin());
  return words;
}

// For the active lanes, which are then defined.
inline void write_words(const Warp& warp, Operand destination, const Lanes<u64>& words) {
  warp.frame->taints.define(destination, warp.active);
  if (destination.wide) return warp.write(destination, words);
  Lanes<u32> narrow;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) narrow[lane] = static_cast<u32>(words[lane]);
  warp.write(destination, narrow);
}

}  // namespace cudasim
