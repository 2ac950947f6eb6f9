#include "exec/decode/kernel_builder.h"

#include <algorithm>

#include "base/address_space.h"
#include "exec/decode/function_builder.h"
#include "ir/names.h"
#include "ir/operand_walk.h"

namespace cudasim {

using Kind = ptx::Operand::Kind;

const ptx::Variable& reserved_shared_memory() {
  static const auto* const variable = new ptx::Variable{.name = "%reserved_smem_offset_1",
                                                        .space = ptx::Variable::Space::Shared,
                                                        .type = ptx::kB32,
                                                        .bytes = 288,
                                                        .alignment = 16,
                                                        .initial = {}};
  return *variable;
}

KernelBuilder::KernelBuilder(Program& program, int device) : kernel_(std::make_unique<Kernel>()) {
  kernel_->program = &program;
  kernel_->device = device;
}

std::unique_ptr<Kernel> KernelBuilder::build(const Program::Symbol& entry) {
  const ptx::Function& source = *entry.function;
  kernel_->name = function_name(source.name);
  kernel_->parameter_types = parameter_types(source.name);
  const std::vector<SourceLine> opening = inlining_chain(*entry.module, source.location);
  if (!opening.empty()) kernel_->declared_at = opening.back();
  kernel_->architecture = entry.module->architecture;
  kernel_->max_threads = source.max_threads;
  kernel_->required_threads = source.required_threads;
  kernel_->required_cluster = source.required_cluster;
  lay_out_parameters(source);

  reach(entry);
  // NOLINTNEXTLINE(modernize-loop-convert): scanning adds to the list.
  for (size_t index = 0; index < reached_.size(); ++index) scan(*reached_[index]);
  lay_out_shared_memory();
  for (size_t index = 0; index < reached_.size(); ++index) {
    kernel_->functions[index] = FunctionBuilder(*this, *reached_[index]).build();
  }
  number_instructions();
  return std::move(kernel_);
}

void KernelBuilder::lay_out_parameters(const ptx::Function& entry) {
  u64 end = 0;
  for (const u32 index : entry.parameters) {
    const ptx::Variable& parameter = entry.variables[index];
    const u64 offset = round_up(end, parameter.alignment);
    kernel_->parameters.push_back({static_cast<u32>(offset), static_cast<u32>(parameter.bytes)});
    end = offset + parameter.bytes;
  }
  kernel_->parameter_bytes = static_cast<u32>(end);
}

void KernelBuilder::reach(const Program::Symbol& symbol) {
  if (kernel_->functions_by_address.contains(symbol.code_address)) return;
  kernel_->functions_by_address[symbol.code_address] = &kernel_->functions.emplace_back();
  reached_.push_back(&symbol);
}

void KernelBuilder::scan(const Program::Symbol& symbol) {
  const auto note_variable = [&](const ptx::Variable& variable) {
    if (variable.space == ptx::Variable::Space::Shared &&
        shared_addresses_.try_emplace(&variable, 0).second) {
      shared_variables_.push_back(&variable);
    }
  };
  for (const ptx::Variable& variable : symbol.function->variables) note_variable(variable);
  for (const ptx::Statement& statement : symbol.function->statements) {
    const bool is_call = statement.mnemonic.starts_with("call");
    for_each_leaf(statement, [&](const ptx::Operand& operand) {
      // An indirect call ends with the label of its prototype.
      if (is_call && operand.kind == Kind::Label) {
        for (const Program::Symbol* target : kernel_->program->address_taken()) reach(*target);
      }
      if (operand.kind != Kind::Name) return;
      if (operand.name == reserved_shared_memory().name) note_variable(reserved_shared_memory());
      const Program::Symbol* named = kernel_->program->find(*symbol.module, operand.name);
      if (named == nullptr) return;
      if (named->variable != nullptr) {
        note_variable(*named->variable);
      } else if (is_call) {
        reach(*named);
      }
    });
  }
}

void KernelBuilder::lay_out_shared_memory() {
  std::vector<SharedArray>& arrays = kernel_->shared_arrays;
  arrays.emplace_back();
  u64 end = 0;
  u64 dynamic_alignment = 16;
  for (const ptx::Variable* variable : shared_variables_) {
    if (variable->is_extern) {
      dynamic_alignment = std::max<u64>(dynamic_alignment, variable->alignment);
      if (arrays[0].name.empty()) arrays[0].name = variable_name(variable->name);
      dynamic_shared_symbols_.push_back(variable->name);
      kernel_->dynamic_shared_names.push_back(variable_name(variable->name));
      continue;
    }
    // Whole words, so that no word of the race checks belongs to two arrays.
    const auto offset = static_cast<u32>(round_up(end, std::max(variable->alignment, 4U)));
    end = offset + variable->bytes;
    if (arrays.size() < SharedAddress::kMostArrays) {
      const bool is_reserved = variable == &reserved_shared_memory();
      arrays.push_back({is_reserved ? "" : variable_name(variable->name), offset, 0, is_reserved});
    }
    arrays.back().bytes = static_cast<u32>(end - arrays.back().offset);
    shared_addresses_[variable] = SharedAddress::of(arrays.size() - 1, offset).bits;
  }
  const bool has_reserved = shared_addresses_.contains(&reserved_shared_memory());
  kernel_->static_shared_bytes =
      static_cast<u32>(end - (has_reserved ? reserved_shared_memory().bytes : 0));
  arrays[0].offset = static_cast<u32>(round_up(end, dynamic_alignment));
  kernel_->shared_levels.resize(arrays.size());
}

u32 KernelBuilder::shared_address(const ptx::Variable& variable) const {
  return variable.is_extern ? SharedAddress::of(0, kernel_->shared_arrays[0].offset).bits
                            : shared_addresses_.at(&variable);
}

bool KernelBuilder::is_in_library(const ptx::Module& module, u32 location) {
  const auto file = module.files.find(module.locations[location].file);
  if (file == module.files.end()) return false;
  const auto [known, is_new] = library_files_.try_emplace(&file->second, false);
  if (is_new) known->second = is_library_header(file->second);
  return known->second;
}

std::vector<SourceLine> KernelBuilder::inlining_chain(const ptx::Module& module, u32 location) {
  std::vector<SourceLine> chain;
  for (u32 at = location; at != ptx::kNoLocation; at = module.locations[at].inlined_at) {
    const ptx::Location& place = module.locations[at];
    const auto file = module.files.find(place.file);
    if (file == module.files.end() || place.line == 0) continue;
    chain.push_back({file->second, place.line, is_in_library(module, at)});
  }
  return chain;
}

u32 KernelBuilder::line_index(const ptx::Module& module, u32 location) {
  const ptx::Location* key = location == ptx::kNoLocation ? nullptr : &module.locations[location];
  const auto [cached, is_new] = location_lines_.try_emplace(key, 0);
  if (!is_new) return cached->second;
  const LineTrace trace = trace_line(inlining_chain(module, location), kernel_->declared_at.file);
  const auto [entry, added] = line_indices_.try_emplace(trace, kernel_->lines.size());
  if (added) kernel_->lines.push_back(trace);
  return cached->second = entry->second;
}

void KernelBuilder::number_instructions() {
  for (Function& function : kernel_->functions) {
    for (Instruction& instruction : function.code) {
      instruction.number = static_cast<u32>(kernel_->instructions.size());
      kernel_->instructions.push_back(&instruction);
      kernel_->traits |= instruction.traits;
      if (!instruction.has_site()) continue;
      kernel_->has_narrow_atomics =
          kernel_->has_narrow_atomics || ((instruction.traits & kNeedsOneCore) != 0 &&
                                          instruction.semantics.scope != Scope::Device);
      instruction.site = kernel_->site_count;
      // A copy has one for each end.
      kernel_->site_count += instruction.kind == InstructionClass::AsyncCopy ? 2 : 1;
    }
  }
  const u16 traits = kernel_->traits;
  kernel_->follows_order = (traits & kOrdersBlocks) != 0 && (traits & kNeedsOneCore) != 0;
}

}  // namespace cudasim
