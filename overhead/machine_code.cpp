#include "overhead/machine_code.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/text/text.h"

namespace pawl::overhead {
namespace {

using Digests = std::map<std::string_view, std::multiset<std::size_t>>;  // Static functions may share a name.

std::string without_folder(std::string_view bytes, const std::string& folder) {
  return replaced(std::string(bytes), folder, "/");
}

struct Function {
  const ElfSymbol* symbol = nullptr;
  std::string code;  // The function's bytes, with the offsets to other functions and to data zeroed.
  std::vector<std::uint64_t> targets;  // The addresses that those offsets lead to.
  bool is_beyond_valgrind = false;
};

// Only x86 is decoded, and only up to the first bytes that are no instruction. Code that is not decoded keeps
// its addresses, so it differs as soon as anything moves.
Function decode(const ElfFile& file, const ElfSymbol& symbol) {
  Function function{&symbol, std::string(file.bytes_at(symbol.address, symbol.size))};
  std::string& code = function.code;
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  for (std::size_t at = 0;
       file.is_x86 && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data() + at,
                                                                 code.size() - at, &instruction));
       at += instruction.length) {
    const ZydisISAExt extension = instruction.meta.isa_ext;
    function.is_beyond_valgrind |= instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
                                   extension == ZYDIS_ISA_EXT_AVX_VNNI || extension == ZYDIS_ISA_EXT_SHA ||
                                   extension == ZYDIS_ISA_EXT_GFNI || extension == ZYDIS_ISA_EXT_VAES ||
                                   extension == ZYDIS_ISA_EXT_VPCLMULQDQ ||
                                   instruction.meta.category == ZYDIS_CATEGORY_AMX_TILE;
    if ((instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0) continue;
    const auto& raw = instruction.raw;
    const bool is_branch = raw.imm[0].is_relative != 0;
    const std::uint64_t target =
        symbol.address + at + instruction.length + (is_branch ? raw.imm[0].value.s : raw.disp.value);
    if (target - symbol.address < symbol.size) continue;
    function.targets.push_back(target);
    std::memset(code.data() + at + (is_branch ? raw.imm[0].offset : raw.disp.offset), 0,
                (is_branch ? raw.imm[0].size : raw.disp.size) / 8);
  }
  return function;
}

class Program {
 public:
  explicit Program(const Build& build) : build_(build) {
    for (const ElfSymbol& variable : build.file.variables) {
      variables_[variable.address] = &variable;
      boundaries_.insert(variable.address);
    }
    for (const ElfSymbol& symbol : build.file.functions) {
      const Function& function = functions_.emplace_back(decode(build.file, symbol));
      boundaries_.insert(function.targets.begin(), function.targets.end());
    }
    for (const Function& function : functions_) by_address_[function.symbol->address] = &function;
  }

  [[nodiscard]] Digests function_digests() {
    Digests digests;
    for (const Function& function : functions_) {
      std::string text = function.code;
      for (const std::uint64_t target : function.targets) text += std::to_string(digest_at(target));
      digests[function.symbol->name].insert(std::hash<std::string>()(text));
    }
    return digests;
  }

  [[nodiscard]] Digests variable_digests() {
    Digests digests;
    for (const ElfSymbol& variable : build_.file.variables)
      digests[variable.name].insert(digest_at(variable.address));
    return digests;
  }

  // Returns the functions that Valgrind cannot run, and all that they call.
  [[nodiscard]] std::set<std::string_view> unseen_functions() const {
    std::set<const Function*> reached;
    std::vector<const Function*> pending;
    for (const Function& function : functions_) {
      if (function.is_beyond_valgrind) pending.push_back(&function);
    }
    std::set<std::string_view> names;
    while (!pending.empty()) {
      const Function* function = pending.back();
      pending.pop_back();
      if (!reached.insert(function).second) continue;
      names.insert(function->symbol->name);
      for (const std::uint64_t target : function->targets) {
        if (const auto callee = by_address_.find(target); callee != by_address_.end())
          pending.push_back(callee->second);
      }
    }
    return names;
  }

  [[nodiscard]] std::set<std::string, std::less<>> leading_out_of(
      const std::set<std::string, std::less<>>& same) const {
    std::multimap<std::uint64_t, const Function*> callers;
    std::vector<const Function*> pending;
    for (const Function& function : functions_) {
      for (const std::uint64_t target : function.targets) callers.emplace(target, &function);
      if (!same.contains(function.symbol->name)) pending.push_back(&function);
    }
    std::set<std::string, std::less<>> names;
    while (!pending.empty()) {
      const std::uint64_t address = pending.back()->symbol->address;
      names.emplace(pending.back()->symbol->name);
      pending.pop_back();
      while (const auto caller = callers.extract(address)) pending.push_back(caller.mapped());
    }
    return names;
  }

 private:
  // Returns a digest of the data at the address. A variable counts as a whole. A constant has no symbol, so
  // it is taken to end where something else begins.
  std::size_t digest_at(std::uint64_t address) {
    const ElfSection* section = build_.file.section_at(address);
    // Code needs no digest here, as the trace shows which functions were called.
    if (section == nullptr || section->is_code) return 0;
    const auto after = variables_.upper_bound(address);
    const ElfSymbol* variable = after == variables_.begin() ? nullptr : std::prev(after)->second;
    const bool is_variable = variable != nullptr && address - variable->address < variable->size;
    const std::uint64_t start = is_variable ? variable->address : address;
    const auto [known, is_new] = digests_.try_emplace(start);
    if (is_new)
      known->second =
          std::hash<std::string>()(is_variable ? data_at(start, variable->size) : constant_at(start));
    return known->second + (address - start);
  }

  [[nodiscard]] std::string data_at(std::uint64_t address, std::uint64_t size) const {
    std::string data(build_.file.bytes_at(address, size));
    const std::set<std::uint64_t>& pointers = build_.file.pointers;
    for (auto pointer = pointers.lower_bound(address);
         pointer != pointers.end() && *pointer + 8 <= address + data.size(); ++pointer)
      std::memset(data.data() + (*pointer - address), 0, 8);
    return without_folder(data, build_.folder);
  }

  [[nodiscard]] std::string constant_at(std::uint64_t address) const {
    const auto next = boundaries_.upper_bound(address);
    std::string data = data_at(address, next == boundaries_.end() ? npos : *next - address);
    // A switch's jump table holds offsets to code, which move with any change, so it is ignored.
    std::int32_t distance = 0;
    if (data.size() >= sizeof distance) std::memcpy(&distance, data.data(), sizeof distance);
    if (const ElfSection* target = build_.file.section_at(address + distance);
        distance < 0 && target != nullptr && target->is_code)
      return {};
    data.erase(data.find_last_not_of('\0') + 1);
    return data;
  }

  const Build& build_;
  std::vector<Function> functions_;
  std::map<std::uint64_t, const Function*> by_address_;
  std::map<std::uint64_t, const ElfSymbol*> variables_;
  std::set<std::uint64_t> boundaries_;
  std::map<std::uint64_t, std::size_t> digests_;
};

std::string gpu_code_of(const ElfFile& file) {
  std::string code;
  for (const ElfSection& section : file.sections) {
    if (any_glob_matches({"*fatbin*", "*nv_relfatbin*", "*offload*"}, section.name) &&
        !section.name.ends_with("Segment"))
      code += section.bytes;
  }
  return code;
}

}  // namespace

bool loads_same_bytes(const Build& one, const Build& other) {
  const std::vector<ElfSection>& sections = one.file.sections;
  return std::equal(sections.begin(), sections.end(), other.file.sections.begin(), other.file.sections.end(),
                    [&](const ElfSection& ones, const ElfSection& others) {
                      return ones.address == others.address &&
                             (ones.bytes == others.bytes || without_folder(ones.bytes, one.folder) ==
                                                                without_folder(others.bytes, other.folder));
                    });
}

CodeChanges compare_code(const Build& one, const Build& other) {
  Program ones(one);
  Program others(other);
  CodeChanges changes;
  const Digests other_functions = others.function_digests();
  for (const auto& [name, digests] : ones.function_digests()) {
    if (const auto found = other_functions.find(name);
        found != other_functions.end() && found->second == digests)
      changes.same_functions.emplace(name);
  }
  changes.leading_to_changes = others.leading_out_of(changes.same_functions);
  const Digests other_variables = others.variable_digests();
  for (const auto& [name, digests] : ones.variable_digests()) {
    const auto found = other_variables.find(name);
    changes.has_other_data |= found != other_variables.end() && found->second != digests;
  }
  std::set<std::string_view> unseen = ones.unseen_functions();
  unseen.merge(others.unseen_functions());
  changes.has_unseen_change = one.file.functions.empty() || other.file.functions.empty() ||
                              gpu_code_of(one.file) != gpu_code_of(other.file) ||
                              std::any_of(unseen.begin(), unseen.end(), [&](std::string_view name) {
                                return !changes.same_functions.contains(name);
                              });
  return changes;
}

}  // namespace pawl::overhead
