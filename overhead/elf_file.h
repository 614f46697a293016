// Reads the parts of a 64-bit program or library that are loaded into memory.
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
  std::string_view bytes;  // A section of zeros has no bytes in the file.
  bool is_code = false;
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

class ElfFile {
 public:
  // Returns null if the file is no 64-bit ELF file, or is damaged.
  [[nodiscard]] static std::unique_ptr<const ElfFile> read(const fs::path& file);

  // Returns `size` bytes from the address, or fewer if its section ends sooner.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address, std::uint64_t size) const;
  [[nodiscard]] const ElfSection* section_at(std::uint64_t address) const;

  bool is_x86 = false;
  std::vector<ElfSection> sections;  // The build's id is left out, as it covers the debug information too.
  std::vector<ElfSymbol> functions;  // A stripped file has neither functions nor variables.
  std::vector<ElfSymbol> variables;
  std::set<std::uint64_t> pointers;  // The loader writes a pointer at each of these addresses.

 private:
  void parse();

  std::string bytes_;
};

}  // namespace pawl::overhead
