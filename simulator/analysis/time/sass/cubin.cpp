#include "analysis/time/sass/cubin.h"

#include <elf.h>

#include <algorithm>
#include <string>

namespace cudasim::timing {
namespace {

// Reads zeros once it is past the end.
struct Reader {
  std::string_view rest;

  void skip(u64 bytes) { rest.remove_prefix(std::min<u64>(bytes, rest.size())); }

  template <class T>
  T take() {
    T value{};
    if (rest.size() >= sizeof value) rest.copy(reinterpret_cast<char*>(&value), sizeof value);
    skip(sizeof value);
    return value;
  }

  Reader part(u64 offset, u64 bytes) const {
    return {rest.substr(std::min<u64>(offset, rest.size()), bytes)};
  }

  s64 leb128(bool is_signed = false) {
    u64 value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
      const u8 byte = take<u8>();
      value |= u64{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return static_cast<s64>(value - (is_signed && byte >= 0x40 ? u64{128} << shift : 0));
    }
    return 0;
  }
};

Reader section_named(Reader file, const std::string& name) {
  const auto header = Reader(file).take<Elf64_Ehdr>();
  const auto section = [&](u64 index) {
    return file.part(header.e_shoff + index * header.e_shentsize, sizeof(Elf64_Shdr))
        .take<Elf64_Shdr>();
  };
  const u64 names = section(header.e_shstrndx).sh_offset;
  for (u64 index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr found = section(index);
    if (file.part(names + found.sh_name, name.size() + 1).rest == name + '\0') {
      return file.part(found.sh_offset, found.sh_size);
    }
  }
  return {};
}

// A DWARF line program has a sequence for each function. The kernel's is the one of its length.
std::vector<u32> ptx_lines(Reader table, u64 instructions) {
  enum Opcode : u8 { kExtended, kCopy, kAdvanceAddress, kAdvanceLine };
  constexpr u8 kEndSequence = 1;
  table.skip(sizeof(u32) + sizeof(u16));  // its length and version
  const u32 header_bytes = table.take<u32>();
  Reader header = table;
  table.skip(header_bytes);
  const u8 address_unit = header.take<u8>();
  header.skip(1);
  const s8 line_base = header.take<s8>();
  const u8 line_range = std::max<u8>(header.take<u8>(), 1), first_special = header.take<u8>();

  std::vector<u32> lines;
  u64 address = 0;
  s64 line = 1;
  u32 row_line = 0;
  const auto add_row = [&] {
    lines.resize(std::min(address / kInstructionBytes, instructions + 1), row_line);
    row_line = static_cast<u32>(line);
  };
  while (!table.rest.empty()) {
    const u8 opcode = table.take<u8>();
    if (opcode >= first_special) {
      address += u64{address_unit} * ((opcode - first_special) / line_range);
      line += line_base + (opcode - first_special) % line_range;
      add_row();
    } else if (opcode == kCopy) {
      add_row();
    } else if (opcode == kAdvanceAddress) {
      address += address_unit * table.leb128();
    } else if (opcode == kAdvanceLine) {
      line += table.leb128(true);
    } else if (opcode == kExtended) {
      const s64 bytes = table.leb128();
      const bool ends = Reader(table).take<u8>() == kEndSequence;
      table.skip(bytes);
      if (!ends) continue;
      add_row();
      if (lines.size() == instructions) return lines;
      lines.clear();
      address = row_line = 0;
      line = 1;
    } else {
      for (u8 left = header.part(opcode - 1, 1).take<u8>(); left > 0; --left) table.leb128();
    }
  }
  return {};
}

}  // namespace

std::vector<CubinInstruction> kernel_in_cubin(std::string_view cubin, std::string_view kernel) {
  Reader code = section_named({cubin}, ".text." + std::string(kernel));
  std::vector<CubinInstruction> instructions;
  for (const u32 line : ptx_lines(section_named({cubin}, ".nv_debug_line_sass"),
                                  code.rest.size() / kInstructionBytes)) {
    instructions.push_back({code.take<std::array<u64, 2>>(), line});
  }
  return instructions;
}

}  // namespace cudasim::timing
