// The parts of a 64-bit program or library that are loaded into memory.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/files.h"

namespace pawl::overhead {

struct ElfSection {
  std::string_view name;
  std::uint64_t address = 0;
  std::string_view bytes;  // It is empty for a section of zeros.
  bool is_code = false;
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

class ElfFile {
 public:
  // It is null if the file is none, or is damaged.
  [[nodiscard]] static std::unique_ptr<const ElfFile> read(const fs::path& file);

  // The bytes from that address to the end of its section, or to `size`.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address, std::uint64_t size) const;
  [[nodiscard]] const ElfSection* section_at(std::uint64_t address) const;

  bool is_x86 = false;
  std::vector<ElfSection> sections;  // The build's id is left out, as it covers the debug information too.
  std::vector<ElfSymbol> functions;  // Both lists are empty in a stripped file.
  std::vector<ElfSymbol> variables;
  std::set<std::uint64_t> pointers;  // The loader writes an address at each of these.

 private:
  void parse();

  std::string bytes_;
};

}  // namespace pawl::overhead
