#include "ir/invariants.h"

namespace cudasim {

Operand Invariants::add(OperandFile file, bool wide, Compute compute, u64 argument) {
  const auto index = static_cast<unsigned>(file);
  const auto [known, is_new] = known_.try_emplace(
      {std::bit_cast<std::uintptr_t>(compute), argument, wide}, Operand{bytes_[index], file, wide});
  if (is_new) {
    entries_[index].push_back({known->second, compute, argument});
    bytes_[index] += wide ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>);
  }
  return known->second;
}

Operand Invariants::constant(u64 value, bool wide) {
  if (!wide) value = static_cast<u32>(value);
  const Operand operand = add(
      OperandFile::Launch, wide, [](const Place&, u64 same) { return same; }, value);
  constants_[operand.offset] = value;
  return operand;
}

std::optional<u64> Invariants::constant_value(Operand operand) const {
  const auto found = constants_.find(operand.offset);
  if (operand.file != OperandFile::Launch || found == constants_.end()) return std::nullopt;
  return found->second;
}

Operand Invariants::precompute(Instruction instruction) {
  u32& end = bytes_[static_cast<unsigned>(OperandFile::Thread)];
  Operand& result = instruction.destinations[0];
  result = {end, OperandFile::Thread, result.wide};
  end += result.wide ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>);
  instruction.copy_first_operands();
  return precomputed_.emplace_back(std::move(instruction)).destinations[0];
}

}  // namespace cudasim
