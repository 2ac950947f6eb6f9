#include "exec/decode/function_builder.h"

#include <algorithm>

#include "base/address_space.h"
#include "base/text.h"
#include "exec/instructions/control.h"
#include "exec/instructions/move.h"
#include "exec/instructions/opcodes.h"
#include "exec/operand_files.h"
#include "exec/stacks.h"
#include "exec/undefined/invalid_numbers.h"
#include "ir/batches.h"
#include "ir/control_flow.h"
#include "ir/operand_walk.h"
#include "ir/registers.h"
#include "ir/simplify.h"

namespace cudasim {

using Kind = ptx::Operand::Kind;
using VariableSpace = ptx::Variable::Space;

u64 literal_bits(const ptx::Operand& literal, ptx::Type type) {
  if (type == ptx::kPredicate) return literal.value != 0 ? ~u32{0} : 0;
  if (type != ptx::kF32 && type != ptx::kF64) return literal.value;
  if (literal.kind == (type == ptx::kF32 ? Kind::Float32 : Kind::Float64)) return literal.value;
  const double value = literal.kind == Kind::Float64   ? std::bit_cast<double>(literal.value)
                       : literal.kind == Kind::Float32 ? std::bit_cast<float>(u32(literal.value))
                                                       : static_cast<double>(s64(literal.value));
  return type == ptx::kF64 ? std::bit_cast<u64>(value) : std::bit_cast<u32>(float(value));
}

FunctionBuilder::FunctionBuilder(KernelBuilder& owner, const Program::Symbol& symbol)
    : owner_(owner), module_(*symbol.module), source_(*symbol.function) {}

Function FunctionBuilder::build() {
  for (const ptx::Type type : source_.registers) wide_.push_back(type.bytes() >= 8);
  function_.module = &module_;
  function_.source = &source_;
  survey();
  lay_out_stack();

  std::vector<s32> first_instruction;  // of each statement
  line_ = owner_.line_index(module_, source_.location);
  for (statement_ = 0; statement_ < source_.statements.size(); ++statement_) {
    first_instruction.push_back(static_cast<s32>(function_.code.size()));
    decode(source_.statements[statement_]);
  }
  first_instruction.push_back(static_cast<s32>(function_.code.size()));
  append(make_return());
  for (Instruction& instruction : function_.code) {
    for (s32& target : instruction.targets) target = first_instruction[target];
  }

  function_.stack_bytes = static_cast<u32>(round_up(function_.stack_bytes, Stacks::kChunkBytes));
  ControlFlow flow(std::move(function_.code));
  hoist_invariants(flow.blocks(), wide_.size(), kernel().invariants);
  fold_addresses(flow.blocks(), wide_.size(), kernel().invariants);
  for (BasicBlock& block : flow.blocks()) batch_loads(block.code);
  mark_chains(flow.blocks(), wide_.size());
  allocate_registers(flow.blocks(), wide_, function_);
  function_.code = flow.flatten();
  for (Instruction& instruction : function_.code) {
    finish_binding(instruction);
    watch_small_floats(instruction);
    if (instruction.unwatched != nullptr) kernel().has_small_floats = true;
  }
  append(make_return());  // never reached; it gives every path an instruction to stop at
  return std::move(function_);
}

void FunctionBuilder::survey() {
  roles_ = find_roles(source_, owner_.dynamic_shared_symbols());
  contractions_ = module_.is_debug ? std::vector<Contraction>(source_.statements.size())
                                   : find_contractions(source_);
  mentions_.resize(source_.registers.size());
  for (size_t index = 0; index < source_.statements.size(); ++index) {
    const ptx::Statement& statement = source_.statements[index];
    for_each_leaf(statement, [&](const ptx::Operand& operand) {
      if (operand.kind == Kind::Register) ++mentions_[operand.value];
    });
    if (const auto start = local_array_start(statement)) local_array_starts_.push_back(*start);
    if (roles_[index].polls && statement.mnemonic.find(".volatile") == std::string_view::npos)
      polls_past_l1_ = true;
  }
  std::sort(local_array_starts_.begin(), local_array_starts_.end());
}

// nvcc takes the address of each local array as "add.u64 %rd, %SPL, start".
std::optional<u32> FunctionBuilder::local_array_start(const ptx::Statement& statement) const {
  const std::vector<ptx::Operand>& operands = statement.operands;
  if (statement.mnemonic != "add.u64" || statement.guard || operands.size() != 3 ||
      operands[1].kind != Kind::Register || operands[2].kind != Kind::Integer ||
      std::ranges::count(source_.stack_pointers, operands[1].value) == 0) {
    return std::nullopt;
  }
  return static_cast<u32>(operands[2].value);
}

Extent FunctionBuilder::reserve_stack(const ptx::Variable& variable, u32& end) {
  // Anything larger fails on entry, as a stack overflow.
  const auto bytes =
      static_cast<u32>(std::min<u64>(variable.bytes, LocalAddress::kLargestStack + 1));
  const Extent extent{static_cast<u32>(round_up(end, std::max(variable.alignment, 4U))), bytes};
  end = extent.offset + extent.bytes;
  function_.stack_bytes = std::max(function_.stack_bytes, end);
  return extent;
}

void FunctionBuilder::lay_out_stack() {
  u32 end = 0;
  for (u32 index = 0; index < source_.variables.size(); ++index) {
    const ptx::Variable& variable = source_.variables[index];
    if (variable.space != VariableSpace::Local) continue;
    stack_places_[index] = reserve_stack(variable, end);
    if (variable.name.starts_with("__local_depot")) depot_ = stack_places_[index];
  }
  function_.unwritten_bytes = end;
  if (!source_.is_kernel) {
    for (const u32 index : source_.parameters) {
      function_.parameters.push_back(stack_places_[index] =
                                         reserve_stack(source_.variables[index], end));
    }
    for (const u32 index : source_.results) {
      function_.results.push_back(stack_places_[index] =
                                      reserve_stack(source_.variables[index], end));
    }
  }
  calls_start_ = calls_end_ = end;
}

Extent FunctionBuilder::place_in_stack(const ptx::Operand& variable) {
  if (variable.kind != Kind::Variable) throw Unsupported("a parameter passed in a register");
  const auto index = static_cast<u32>(variable.value);
  if (!stack_places_.contains(index)) {
    stack_places_[index] = reserve_stack(source_.variables[index], calls_end_);
  }
  return stack_places_[index];
}

std::optional<Extent> FunctionBuilder::kernel_parameter(const ptx::Operand& operand) {
  if (!source_.is_kernel || operand.kind != Kind::Variable) return std::nullopt;
  const auto found = std::ranges::find(source_.parameters, operand.value);
  if (found == source_.parameters.end()) return std::nullopt;
  return kernel().parameters[static_cast<size_t>(found - source_.parameters.begin())];
}

// Under -G, inlined code does not say where it was inlined, so the user's last line stands for it.
void FunctionBuilder::move_to(u32 location) {
  from_library_ = owner_.is_in_library(module_, location);
  const u32 line = owner_.line_index(module_, location);
  const Closeness closeness = kernel().lines[line].closeness;
  const bool lacks_its_call = closeness > kernel().lines[line_].closeness &&
                              (module_.is_debug || closeness == Closeness::Library);
  if (!lacks_its_call) line_ = line;
}

void FunctionBuilder::decode(const ptx::Statement& statement) {
  if (statement.location != ptx::kNoLocation) move_to(statement.location);
  const size_t kept = function_.code.size();
  try {
    if (const auto start = local_array_start(statement); start && *start < depot_.bytes) {
      const auto next = std::ranges::upper_bound(local_array_starts_, *start);
      const u32 end = next == local_array_starts_.end() ? depot_.bytes : *next;
      append(make_local_address(value(statement.operands[0], ptx::kB64),
                                {depot_.offset + *start, end - *start}, 0));
      function_.code.back().statement = &statement;
    } else {
      decode_statement(*this, statement);
    }
  } catch (const Unsupported& problem) {
    function_.code.resize(kept);
    Decoder decoder(*this, statement);
    emit_unsupported(decoder, text("`", statement.mnemonic, "`: ", problem.what()));
  }
  // One call's parameters are done with before the next call's are written.
  if (statement.mnemonic.starts_with("call")) calls_end_ = calls_start_;
}

void FunctionBuilder::append(Instruction instruction) {
  instruction.line = line_;
  if (from_library_) instruction.traits |= kFromLibrary;
  function_.code.push_back(std::move(instruction));
}

Operand FunctionBuilder::new_register(bool wide) {
  wide_.push_back(wide);
  return {static_cast<u32>(wide_.size() - 1), OperandFile::Registers, wide,
          static_cast<u8>(wide ? 64 : 32)};
}

ptx::Operand FunctionBuilder::carry_flag() {
  if (!carry_) carry_ = new_register(false).offset;
  ptx::Operand flag;
  flag.kind = Kind::Register;
  flag.value = *carry_;
  return flag;
}

bool FunctionBuilder::is_used(const ptx::Operand& result) const {
  bool used = false;
  for_each_leaf(result, [&](const ptx::Operand& leaf) {
    used = used || (leaf.kind == Kind::Register && mentions_[leaf.value] > 1);
  });
  return used;
}

Operand FunctionBuilder::address_of(const ptx::Operand& operand, bool wide) {
  Invariants& invariants = kernel().invariants;
  const auto offset = static_cast<u64>(operand.offset);
  if (const auto parameter = kernel_parameter(operand)) {
    kernel().takes_parameter_address = true;
    return parameter_address(invariants, static_cast<u32>(parameter->offset + offset));
  }
  const Program::Symbol* symbol = operand.kind == Kind::Name ? find(operand.name) : nullptr;
  if (operand.kind == Kind::Name && symbol == nullptr) {
    throw Unsupported(text("nothing is known of ", operand.name));
  }
  if (symbol != nullptr && symbol->function != nullptr) {
    return invariants.constant(symbol->code_address, wide);
  }
  const ptx::Variable& variable =
      symbol != nullptr ? *symbol->variable : source_.variables[operand.value];
  if (variable.space == VariableSpace::Shared) {
    return invariants.constant(owner_.shared_address(variable) + offset, wide);
  }
  if (!wide) throw Unsupported("a 32-bit address outside shared memory");
  if (symbol != nullptr) {
    const u64 address = kernel().program->variable(*symbol, kernel().device).address;
    return invariants.constant(address + offset, true);
  }
  if (variable.space == VariableSpace::Global || variable.space == VariableSpace::Constant) {
    throw Unsupported("a global variable declared inside a function");
  }
  const Operand result = new_register(true);
  append(make_local_address(result, place_in_stack(operand), operand.offset));
  return result;
}

Operand FunctionBuilder::value(const ptx::Operand& operand, ptx::Type type) {
  if (type.bytes() > 8) throw Unsupported("128-bit registers");
  const bool wide = type.bytes() == 8;
  switch (operand.kind) {
    case Kind::Register:
      if (wide && !wide_[operand.value]) throw Unsupported("a register narrower than its type");
      return {static_cast<u32>(operand.value), OperandFile::Registers, wide_[operand.value],
              operand.value < source_.registers.size()
                  ? static_cast<u8>(8 * source_.registers[operand.value].bytes())
                  : u8{32}};
    case Kind::Sink:
      return new_register(wide);
    case Kind::Integer:
    case Kind::Float32:
    case Kind::Float64:
      return kernel().invariants.constant(literal_bits(operand, type), wide);
    case Kind::Name:
      if (operand.name == reserved_shared_memory().name) {
        return kernel().invariants.constant(owner_.shared_address(reserved_shared_memory()), wide);
      }
      if (operand.name == "%gridid") kernel().traits |= kNotRepeatable;
      if (operand.name.starts_with("%envreg")) kernel().syncs_grid = true;
      if (const auto special = special_register(kernel().invariants, operand.name, wide)) {
        return *special;
      }
      return address_of(operand, wide);
    case Kind::Variable:
      return address_of(operand, wide);
    default:
      throw Unsupported("an operand of this form");
  }
}

}  // namespace cudasim
