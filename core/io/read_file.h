// Reading a file or a pipe of any size, in bounded time and memory.
#pragma once

#include <filesystem>
#include <string>

namespace pawl {

// The bytes of a file; "-" is standard input. Throws InputError, also past a limit.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& file);

// As read_text, with the lower limit of a YAML file.
[[nodiscard]] std::string read_yaml_text(const std::filesystem::path& file);
// Throws InputError past that limit.
void check_yaml_size(std::size_t bytes, const std::string& source_name);

}  // namespace pawl
