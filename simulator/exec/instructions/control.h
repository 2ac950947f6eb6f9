// Branches, guards and the ends of threads.
#pragma once

#include <string>

#include "exec/decode/decoder.h"
#include "exec/warp.h"

namespace cudasim {

Instruction make_return();

// Gives a handler to a jump that ordering the code added, and makes a guarded instruction run only
// for the lanes that its guard lets through.
void finish_binding(Instruction& instruction);

// An instruction that reports this as an `unsupported` finding if any thread reaches it.
void emit_unsupported(Decoder& decoder, std::string problem);

// The active lanes end.
void exit_threads(Warp& warp);

// The warp has looked at something that another thread may change. If it sees the same on two trips
// round a loop, it is waiting, and gives way to other threads.
void note_poll(Warp& warp, u64 digest);

// Those of several lanes add up.
inline u64 poll_digest(u64 where, u64 value) {
  constexpr u64 kMix = 0x9E3779B97F4A7C15;
  const u64 mixed = (std::rotl(where, 29) ^ value) * kMix;
  return mixed ^ mixed >> 31;
}

// The active lanes let all others run, and then come to the instruction again. It counts once.
void give_way(Warp& warp, const Instruction& instruction);
// Whether they have come back from that. Ask once each time that they run the instruction.
bool has_given_way(Warp& warp);

}  // namespace cudasim
