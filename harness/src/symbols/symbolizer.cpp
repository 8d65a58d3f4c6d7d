#include "symbols/symbolizer.hpp"

namespace vramledger {

std::vector<source_frame> symbolizer::by_addr2line(const std::string& path, known_module& module,
                                                   std::uint64_t address) {
  if (!module.functions) {
    module.functions.emplace(module.file);
    if (module.format.has_lines || module.format.may_lie_elsewhere) module.lines.emplace(path);
  }
  std::vector<source_frame> frames;
  if (module.lines) frames = module.lines->frames_at(address);
  if (frames.empty()) frames.emplace_back().set_symbol(module.functions->at(address));
  return frames;
}

std::vector<source_frame> symbolizer::look_up(std::string_view module_path,
                                              std::uint64_t module_base, std::uint64_t address) {
  const std::string path(module_path);
  known_module& module = modules_.try_emplace(path, path).first->second;
  if (!backtrace_reader::is_built_in || module.format.is_unusual)
    return by_addr2line(path, module, address - module_base);
  std::vector<source_frame> frames = backtrace_.frames_at(path, module_base, address);
  if (frames.empty()) frames.emplace_back();
  return frames;
}

symbolizer::obstacle symbolizer::obstacle_in(std::string_view file_name) const {
  for (const auto& [path, module] : modules_) {
    if (base_name(path) != file_name || !module.format.has_lines) continue;
    if (module.lines && !module.lines->answers()) return obstacle::no_addr2line;
    if (module.format.is_split) return obstacle::split_dwarf;
    if (module.format.is_unusual) return obstacle::unusual_format;
  }
  return obstacle::none;
}

}  // namespace vramledger
