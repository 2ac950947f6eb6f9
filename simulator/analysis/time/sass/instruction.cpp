#include "analysis/time/sass/instruction.h"

#include <algorithm>

namespace cudasim::timing {
namespace {

u64 field(const CubinInstruction& instruction, unsigned first, unsigned bits) {
  const auto [low, high] = instruction.bits;
  const u64 shifted = first >= 64 ? high >> (first - 64) : low >> first | high << 1 << (63 - first);
  return shifted & ((u64{1} << bits) - 1);
}

constexpr u16 kLdsm = 0x03b, kLdl = 0x183, kStl = 0x187, kAtoms = 0x18c;
constexpr u16 kAtomCas = 0x18b, kAtomsCas = 0x18d, kAtomgCas = 0x1a9;

// The comments give nvdisasm's names. Opcodes that are not listed go by their range.
// clang-format off
Op op_of(u16 opcode, unsigned architecture) {
  switch (opcode) {
    case 0x005: case 0x0cb: return Op::Clock;                        // CS2R CS2UR
    case 0x006: case 0x086: return Op::Vote;                         // VOTE VOTEU
    case 0x020: case 0x021: case 0x023: return Op::Float;            // FMUL FADD FFMA
    case 0x024: case 0x026: case 0x036: return Op::Multiply;         // IMAD IDP VIADD
    case 0x025: case 0x027: return Op::WideMultiply;                 // IMAD.WIDE IMAD.HI
    case 0x028: case 0x029: case 0x02a: case 0x02b: return Op::Double;  // DMUL DADD DSETP DFMA
    case 0x030: case 0x031: case 0x032: return Op::Half;             // HADD2 HMUL2 HFMA2
    case 0x035: return architecture < 100 ? Op::Half : Op::Logic;    // HFMA2.MMA, later IADD
    case 0x037: case 0x03c: case 0x07a: return Op::Tensor;           // IMMA HMMA QMMA
    case 0x03f: return Op::DoubleTensor;                             // DMMA
    case kLdsm: return Op::Load;                                     // LDSM
    case 0x044: return Op::Store;                                    // STSM
    case 0x110: case 0x111: case 0x112: case 0x113: return Op::WideConversion;  // F2F F2I I2F FRND
    case 0x119: case 0x11c: case 0x1c3: case 0x1ac: return Op::SpecialRegister;  // S2R B2R S2UR LDCU
    case 0x11a: return Op::WaitForOlder;                             // DEPBAR
    case 0x11d: return Op::Barrier;                                  // BAR
    case 0x144: return Op::Call;                                     // CALL.REL
    case 0x147: return Op::Branch;                                   // BRA
    case 0x149: case 0x158: return Op::IndirectBranch;               // BRX BRXU
    case 0x14d: return Op::Exit;                                     // EXIT
    case 0x150: return Op::Return;                                   // RET
    case 0x15d: return Op::Sleep;                                    // NANOSLEEP
    case 0x180: case 0x181: case kLdl: case 0x184: return Op::Load;  // LD LDG LDL LDS
    case 0x182: return Op::Constant;                                 // LDC
    case 0x185: case 0x186: case kStl: case 0x188: return Op::Store;  // ST STG STL STS
    case 0x189: return Op::Shuffle;                                  // SHFL
    case 0x18a: case kAtomCas: case kAtoms: case kAtomsCas: case 0x18e:  // ATOM ATOMS RED
    case 0x1a2: case 0x1a3: case 0x1a6: case 0x1a8: case kAtomgCas: return Op::Atomic;  // ATOMG REDG
    case 0x192: return Op::Fence;                                    // MEMBAR
    case 0x198: case 0x199: case 0x19a: return Op::Load;             // SULD
    case 0x19c: case 0x19d: case 0x19e: return Op::Store;            // SUST
    case 0x1a1: return Op::Match;                                    // MATCH
    case 0x1a7: case 0x1b0: return Op::Mbarrier;                     // SYNCS ARRIVES
    case 0x1ae: return Op::AsyncCopy;                                // LDGSTS
    case 0x1af: case 0x1b7: return Op::CommitCopies;                 // LDGDEPBAR UTMACMDFLUSH
    case 0x1b4: case 0x1b5: case 0x1b6: case 0x1ba: case 0x1bb: return Op::BulkCopy;  // UTMA* UBLK*
    case 0x1c4: return Op::Reduce;                                   // REDUX
    case 0x1c5: return Op::WarpgroupWait;                            // WARPGROUP
    case 0x1f0: case 0x1f1: case 0x1f2: case 0x1f3: return Op::WarpgroupTensor;  // HGMMA and kin
    default:
      if (opcode < 0x050) return Op::Logic;
      if (opcode >= 0x100 && opcode < 0x110) return Op::Special;     // MUFU POPC F2I and kin
      return opcode >= 0x160 && opcode < 0x180 ? Op::Texture : Op::Uniform;
  }
}
// clang-format on

// In instructions, from the next one.
s64 jump_of(const CubinInstruction& raw, unsigned architecture) {
  const auto upper = static_cast<s64>(field(raw, 34, 48) << 16) >> 16;
  return (architecture >= 90 ? upper * 256 + static_cast<s64>(field(raw, 16, 8)) : upper) / 4;
}

// How many of the three places for a source an arithmetic instruction uses.
// clang-format off
unsigned sources_of(const SassInstruction& sass) {
  switch (sass.opcode) {
    case 0x002: case 0x005: case 0x013: case 0x01c: return 0;       // MOV CS2R IABS PLOP3
    case 0x010: case 0x011: case 0x012: case 0x016: case 0x019:     // IADD3 LEA LOP3 PRMT SHF
    case 0x023: case 0x024: case 0x025: case 0x026: case 0x027:     // FFMA IMAD IDP
    case 0x02b: case 0x031: case 0x035: return 3;                   // DFMA HFMA2
    default: return sass.op >= Op::Logic && sass.op <= Op::Double ? 2 : 0;
  }
}
// clang-format on

void count_register_reads(const CubinInstruction& raw, const CubinInstruction& before,
                          SassInstruction& sass) {
  constexpr u64 kOnlyRegisters = 1, kZeroRegister = 255;
  constexpr std::array<unsigned, 3> kPlaces = {24, 32, 64};
  constexpr unsigned kKeepFlags = 122;
  std::array<u64, 3> numbers{};
  for (unsigned source = 0; source < sources_of(sass); ++source) {
    // A number or a constant takes the middle place.
    const bool is_register = source != 1 || field(raw, 9, 3) == kOnlyRegisters;
    const u64 number = is_register ? field(raw, kPlaces[source], 8) : kZeroRegister;
    const bool is_repeat = std::count(numbers.begin(), numbers.begin() + source, number) != 0;
    numbers[source] = number;
    if (number == kZeroRegister || is_repeat) continue;
    const bool is_kept =
        field(before, kKeepFlags + source, 1) != 0 && field(before, kPlaces[source], 8) == number;
    const bool is_pair = sass.op == Op::Double || (sass.op == Op::WideMultiply && source == 2);
    for (u64 part = 0; part < (is_pair ? 2 : 1); ++part) {
      ++sass.reads[(number + part) % kRegisterBanks];
      if (!is_kept) ++sass.reads_unless_kept[(number + part) % kRegisterBanks];
    }
  }
}

SassInstruction decode_one(const CubinInstruction& raw, unsigned architecture) {
  const auto bits = [&](unsigned first, unsigned count) {
    return static_cast<u8>(field(raw, first, count));
  };
  constexpr u8 kAlways = 7, kNever = 15;
  SassInstruction sass;
  sass.opcode = static_cast<u16>(field(raw, 0, 9));
  sass.op = op_of(sass.opcode, architecture);
  sass.predicated = bits(12, 4) != kAlways;
  if (bits(12, 4) == kNever) sass.op = Op::Uniform;
  sass.stall = std::max<u8>(bits(105, 4), 1);
  sass.result_scoreboard = bits(110, 3);
  sass.sources_scoreboard = bits(113, 3);
  sass.waits_for = bits(116, 6);
  sass.is_local = sass.opcode == kLdl || sass.opcode == kStl;
  if (sass.is_local) sass.stack_offset = static_cast<u32>(field(raw, 40, 16));
  sass.is_increment = sass.opcode == kAtoms && bits(87, 4) == 0xb;
  sass.is_matrix_load = sass.opcode == kLdsm;
  sass.is_swap = sass.opcode == kAtomCas || sass.opcode == kAtomsCas || sass.opcode == kAtomgCas;
  switch (sass.op) {
    case Op::Load:
    case Op::Store:
      if (sass.opcode >= 0x180 && sass.opcode < 0x190)
        sass.bytes = std::array<u8, 8>{1, 1, 2, 2, 4, 8, 16, 16}[bits(73, 3)];
      break;
    case Op::Branch:  // it may also test a second or a uniform predicate, or for divergence
      sass.predicated |= bits(87, 4) != kAlways || bits(32, 2) != 0 || bits(9, 3) != 4;
      break;
    case Op::Exit:
      sass.predicated |= bits(87, 4) != kAlways;
      break;
    case Op::Clock:  // CS2R is also the quickest way to zero a pair of registers
      if (bits(72, 8) == 255) sass.op = Op::Logic;
      break;
    case Op::WaitForOlder:
      sass.awaited = bits(44, 3);
      sass.may_remain = bits(38, 6);
      break;
    case Op::WarpgroupWait:
      if (bits(47, 1) == 0) sass.op = Op::Uniform;  // WARPGROUP.ARRIVE
      sass.awaited = kWarpgroupScoreboard;
      sass.may_remain = bits(72, 3);
      break;
    case Op::WarpgroupTensor:  // each of four warps does 16 rows, by N columns, by 16
      sass.flops = 2 * 16 * 8 * (bits(53, 5) + 1U) * 16;
      sass.shared_wavefronts =
          (bits(53, 5) + 2) / 2 + (bits(9, 3) == 4 ? 4 : 0);  // B, and perhaps A
      if (bits(84, 3) != kNoScoreboard) sass.result_scoreboard = kWarpgroupScoreboard;
      break;
    case Op::Tensor:  // HMMA is 16x8x8 or 16x8x16, and TF32 goes at half the rate
      sass.flops = sass.opcode != 0x03c ? (architecture < 80 ? 1024 : 4096)
                   : bits(75, 1) != 0 || (bits(83, 1) != 0 && bits(78, 1) == 0) ? 4096
                                                                                : 2048;
      break;
    case Op::DoubleTensor:  // 8x8x4, or from Hopper on 16x8 by 4, 8 or 16, when 8x8x4 costs as much
                            // as 16x8x4
      sass.flops = 512U << (architecture >= 90 ? std::max<u8>(bits(76, 2), 1) : 0);
      break;
    case Op::Fence:  // one that reaches no further than the block has little to wait for
      if (bits(76, 3) == 0) sass.op = Op::Shuffle;
      break;
    default:
      break;
  }
  return sass;
}

}  // namespace

std::vector<SassInstruction> decode_sass(const std::vector<CubinInstruction>& code,
                                         unsigned architecture) {
  std::vector<SassInstruction> decoded;
  for (const CubinInstruction& raw : code) {
    const auto index = static_cast<s64>(decoded.size());
    SassInstruction& sass = decoded.emplace_back(decode_one(raw, architecture));
    count_register_reads(raw, code[std::max<s64>(index - 1, 0)], sass);
    if (sass.op != Op::Branch && sass.op != Op::Call) continue;
    const s64 target = index + 1 + jump_of(raw, architecture);
    sass.target = static_cast<u32>(target >= 0 && target < std::ssize(code) ? target : index + 1);
  }
  return decoded;
}

}  // namespace cudasim::timing
