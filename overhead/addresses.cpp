#include "overhead/addresses.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdio>
#include <memory>
#include <ranges>

#include "core/text/text.h"

namespace pawl::overhead {
namespace {

std::string readable_name(const char* symbol) {
  // A short C name, such as "f", is also the mangled form of a type.
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      std::string_view(symbol).starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                                 : nullptr,
      std::free);
  return stable_function_name(demangled ? demangled.get() : symbol);
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// Names the addresses within one program or library.
class ModuleNamer {
 public:
  ModuleNamer(Dwfl_Module* module, AddressFrames& addresses, const SourceNames& sources)
      : module_(module), addresses_(addresses), sources_(sources), elf_(dwfl_module_getelf(module, &bias_)) {}

  void name_symbols() {
    for (int index = 1, count = dwfl_module_getsymtab(module_); index < count; ++index) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
      if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const auto inside = within(start, start + symbol.st_size);
      const std::string readable = inside.empty() ? "" : readable_name(name);
      for (auto& [address, frames] : inside) frames.front().name = readable;
    }
  }

  // Only the file's own debug information is read. That of the system's libraries is large, and says little.
  void add_lines_and_inlined_calls() {
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> debug(dwarf_begin_elf(elf_, DWARF_C_READ, nullptr),
                                                             dwarf_end);
    for (Dwarf_CU* unit = nullptr;
         debug && dwarf_get_units(debug.get(), unit, &unit, nullptr, nullptr, &unit_, nullptr) == 0;) {
      const std::vector<AddressFrames::value_type*> inside = within(unit_);
      if (inside.empty() || dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0) continue;
      add_inlined_calls(unit_);
      for (AddressFrames::value_type* found : inside) {
        Dwarf_Line* line = dwarf_getsrc_die(&unit_, found->first - bias_);
        int number = 0;
        if (dwarf_lineno(line, &number) == 0)
          place(found->second.back(), dwarf_linesrc(line, nullptr, nullptr), number);
      }
    }
  }

 private:
  [[nodiscard]] std::ranges::subrange<AddressFrames::iterator> within(std::uint64_t start,
                                                                      std::uint64_t end) const {
    return {addresses_.lower_bound(start), addresses_.lower_bound(std::max(start, end))};
  }

  [[nodiscard]] std::vector<AddressFrames::value_type*> within(Dwarf_Die& entry) const {
    std::vector<AddressFrames::value_type*> found;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      // The linker leaves the code that it has discarded at address 0.
      for (auto& inside : within(start + bias_, start > 1 ? end + bias_ : 0)) {
        if (!inside.second.empty()) found.push_back(&inside);
      }
    }
    return found;
  }

  void place(Frame& frame, const char* file, int line) {
    const char* folder = text_of(unit_, DW_AT_comp_dir);
    if (file == nullptr || line == 0) return;
    const auto [known, is_new] = file_names_.try_emplace(file);
    if (is_new) known->second = sources_.name(fs::path(folder == nullptr ? "" : folder) / file).name;
    frame = {frame.name, known->second, line};
  }

  void add_inlined_calls(Dwarf_Die& parent) {
    Dwarf_Die entry;
    for (int status = dwarf_child(&parent, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
      if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) {
        const std::vector<AddressFrames::value_type*> inside = within(entry);
        if (inside.empty()) continue;
        const char* symbol = text_of(entry, DW_AT_linkage_name);
        if (symbol == nullptr) symbol = text_of(entry, DW_AT_name);
        const std::string name = readable_name(symbol == nullptr ? "" : symbol);
        const char* file = dwarf_filesrc(files_, number_of(entry, DW_AT_call_file), nullptr, nullptr);
        for (AddressFrames::value_type* found : inside) {
          place(found->second.back(), file, static_cast<int>(number_of(entry, DW_AT_call_line)));
          found->second.push_back({name, found->second.back().file});
        }
      }
      add_inlined_calls(entry);
    }
  }

  Dwfl_Module* module_;
  AddressFrames& addresses_;
  const SourceNames& sources_;
  GElf_Addr bias_ = 0;
  Elf* elf_;
  Dwarf_Die unit_{};
  Dwarf_Files* files_ = nullptr;
  std::map<const char*, std::string> file_names_;
};

}  // namespace

void name_addresses(AddressFrames& addresses, const fs::path& maps, const SourceNames& sources,
                    const std::vector<std::string>& left_out) {
  // The standard search for debug information may ask a server.
  static constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> process(dwfl_begin(&kCallbacks), dwfl_end);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(maps.c_str(), "re"), std::fclose);
  if (!process || !file) return;
  dwfl_linux_proc_maps_report(process.get(), file.get());
  dwfl_report_end(process.get(), nullptr, nullptr);
  std::map<Dwfl_Module*, AddressFrames> by_module;
  for (const auto& [address, frames] : addresses) by_module[dwfl_addrmodule(process.get(), address)][address];
  for (auto& [module, own] : by_module) {
    const char* path =
        dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    const std::string name = path == nullptr ? "" : fs::path(path).filename();
    if (any_glob_matches(left_out, name)) continue;
    for (auto& [address, frames] : own)
      frames = {{name.empty() ? "(no symbol)" : nameless_code_in(name), name}};
    if (path != nullptr) {
      ModuleNamer namer(module, own, sources);
      namer.name_symbols();
      namer.add_lines_and_inlined_calls();
    }
    for (auto& [address, frames] : own) addresses[address] = std::move(frames);
  }
}

}  // namespace pawl::overhead
