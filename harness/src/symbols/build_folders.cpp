// The numbers and layouts are those of the DWARF standard, versions 2 to 5, with 32-bit offsets.
#include "symbols/build_folders.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <vector>

#include "base/limits.hpp"

namespace vramledger {
namespace {

// Past the end it gives zeros, which end every list in DWARF.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t number(std::size_t bytes) {
    std::uint64_t value = 0;
    std::ranges::copy(take(bytes), reinterpret_cast<char*>(&value));
    return value;
  }

  std::uint64_t leb128() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = number(1);
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  std::string text() {
    std::string letters(take(rest_.find('\0')));
    take(1);
    return letters;
  }

 private:
  std::string_view rest_;
};

// How a value is stored. These are the forms that GCC uses to describe a unit.
enum class dwarf_form : std::uint64_t {
  addr = 0x01,
  data2 = 0x05,
  data4 = 0x06,
  data8 = 0x07,
  string = 0x08,
  data1 = 0x0b,
  flag = 0x0c,
  strp = 0x0e,
  sec_offset = 0x17,
  flag_present = 0x19,
  line_strp = 0x1f,
  implicit_const = 0x21,
};

struct dwarf_attribute {
  std::uint64_t name = 0;
  dwarf_form form{};
};

std::vector<dwarf_attribute> attributes_in_abbreviation(byte_reader table, std::uint64_t wanted) {
  while (const std::uint64_t code = table.leb128()) {
    table.leb128();  // the tag
    table.take(1);   // whether it has children
    std::vector<dwarf_attribute> attributes;
    while (const std::uint64_t name = table.leb128()) {
      attributes.push_back({name, dwarf_form{table.leb128()}});
      if (attributes.back().form == dwarf_form::implicit_const) table.leb128();
    }
    table.leb128();  // the closing pair's form
    if (code == wanted) return attributes;
  }
  return {};
}

// Gives where the unit's abbreviations start.
std::uint64_t read_unit_header(byte_reader& unit) {
  constexpr std::uint64_t skeleton_of_split_unit = 4;
  unit.take(4);  // the length
  const bool is_version_5 = unit.number(2) == 5;
  const std::uint64_t kind = is_version_5 ? unit.number(1) : 0;
  if (is_version_5) unit.take(1);  // the size of an address
  const std::uint64_t abbreviations = unit.number(4);
  if (!is_version_5) unit.take(1);
  if (kind == skeleton_of_split_unit) unit.take(8);  // the id of its other half
  return abbreviations;
}

// A number reads as no text. After an unknown form, nothing more can be read.
std::optional<std::string> read_as_text(byte_reader& unit, dwarf_form form,
                                        const elf_file& module) {
  const auto text_in = [&](const char* section) {
    return byte_reader(module.read(section, unit.number(4), PATH_MAX)).text();
  };
  const auto skip = [&](std::size_t bytes) {
    unit.take(bytes);
    return "";
  };
  switch (form) {
    case dwarf_form::string: return unit.text();
    case dwarf_form::strp: return text_in(".debug_str");
    case dwarf_form::line_strp: return text_in(".debug_line_str");
    case dwarf_form::flag_present:
    case dwarf_form::implicit_const: return skip(0);
    case dwarf_form::flag:
    case dwarf_form::data1: return skip(1);
    case dwarf_form::data2: return skip(2);
    case dwarf_form::sec_offset:
    case dwarf_form::data4: return skip(4);
    case dwarf_form::addr:
    case dwarf_form::data8: return skip(8);
  }
  return std::nullopt;
}

std::string folder_of_unit(const elf_file& module, std::uint64_t unit_start) {
  constexpr std::uint64_t comp_dir = 0x1b;
  constexpr std::size_t enough = 64 * kib;  // for a unit's first entry, and for its abbreviations
  const std::string head = module.read(".debug_info", unit_start, enough);
  byte_reader unit(head);
  const std::string table = module.read(".debug_abbrev", read_unit_header(unit), enough);
  for (const auto [name, form] : attributes_in_abbreviation(byte_reader(table), unit.leb128())) {
    const std::optional<std::string> text = read_as_text(unit, form, module);
    if (!text) break;
    if (name == comp_dir) return *text;
  }
  return "";
}

}  // namespace

build_folders::build_folders(const std::string& module_path) : module_(module_path) {
  constexpr std::size_t enough = 256 * mib;  // for 16 million functions
  const std::string index = module_.read(".debug_aranges", 0, enough);
  for (byte_reader units(index); !units.is_at_end();) {
    byte_reader ranges(units.take(units.number(4)));
    ranges.take(2);  // the version
    const std::uint64_t unit = ranges.number(4);
    ranges.take(6);  // the sizes of an address and a segment, and padding
    while (!ranges.is_at_end()) {
      const std::uint64_t start = ranges.number(8);
      const std::uint64_t bytes = ranges.number(8);
      // Code that the linker dropped starts at 0. Of an inline function's copies it keeps the
      // first.
      if (start != 0 && bytes != 0) code_by_start_.emplace(start, code_range{bytes, unit});
    }
  }
}

std::string build_folders::at(std::uint64_t address) {
  const auto after = code_by_start_.upper_bound(address);
  if (after == code_by_start_.begin()) return "";
  const auto& [start, code] = *std::prev(after);
  if (address - start >= code.bytes) return "";
  const auto [entry, is_new] = folder_by_unit_.try_emplace(code.unit);
  std::string& folder = entry->second;
  if (is_new) folder = folder_of_unit(module_, code.unit);
  return folder.starts_with('/') ? folder : "";
}

}  // namespace vramledger
