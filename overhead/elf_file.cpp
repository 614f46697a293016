#include "overhead/elf_file.h"

#include <elf.h>

#include <fstream>
#include <stdexcept>

namespace pawl::overhead {
namespace {

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  const std::string_view part = bytes.substr(offset, size);
  if (part.size() != size) throw std::out_of_range("the file is cut short");
  return part;
}

template <typename Record>
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  return records;
}

std::string_view name_at(std::string_view names, std::uint64_t offset) {
  const std::string_view rest = names.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::unique_ptr<const ElfFile> ElfFile::read(const fs::path& file) {
  constexpr std::string_view kStart = "\177ELF\2\1";
  auto elf = std::make_unique<ElfFile>();
  std::ifstream stream(file, std::ios::binary);
  elf->bytes_.resize(kStart.size());
  if (!stream.read(elf->bytes_.data(), kStart.size()) || elf->bytes_ != kStart) return nullptr;
  elf->bytes_.resize(fs::file_size(file));
  if (!stream.seekg(0).read(elf->bytes_.data(), static_cast<std::streamsize>(elf->bytes_.size())))
    return nullptr;
  try {
    elf->parse();
  } catch (const std::out_of_range&) {
    return nullptr;
  }
  return elf->sections.empty() ? nullptr : std::move(elf);
}

void ElfFile::parse() {
  const auto header = records_in<Elf64_Ehdr>(part_of(bytes_, 0, sizeof(Elf64_Ehdr))).front();
  is_x86 = header.e_machine == EM_X86_64;
  const auto headers =
      records_in<Elf64_Shdr>(part_of(bytes_, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto content = [&](const Elf64_Shdr& section) {
    return section.sh_type == SHT_NOBITS ? std::string_view()
                                         : part_of(bytes_, section.sh_offset, section.sh_size);
  };
  for (const Elf64_Shdr& section : headers) {
    const std::string_view name = name_at(content(headers.at(header.e_shstrndx)), section.sh_name);
    const bool is_loaded = (section.sh_flags & SHF_ALLOC) != 0;
    if (is_loaded && !name.ends_with("build-id") && !name.ends_with("buildid"))
      sections.push_back({name, section.sh_addr, content(section), (section.sh_flags & SHF_EXECINSTR) != 0});
    if (is_loaded && section.sh_type == SHT_RELA) {
      for (const Elf64_Rela& relocation : records_in<Elf64_Rela>(content(section)))
        pointers.insert(relocation.r_offset);
    }
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& symbol : records_in<Elf64_Sym>(content(section))) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_OBJECT))
        continue;
      (type == STT_FUNC ? functions : variables)
          .push_back({name_at(content(headers.at(section.sh_link)), symbol.st_name), symbol.st_value,
                      symbol.st_size});
    }
  }
}

const ElfSection* ElfFile::section_at(std::uint64_t address) const {
  for (const ElfSection& section : sections) {
    if (address >= section.address && address - section.address < section.bytes.size()) return &section;
  }
  return nullptr;
}

std::string_view ElfFile::bytes_at(std::uint64_t address, std::uint64_t size) const {
  const ElfSection* section = section_at(address);
  return section == nullptr ? std::string_view() : section->bytes.substr(address - section->address, size);
}

}  // namespace pawl::overhead
