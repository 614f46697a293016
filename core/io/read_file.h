// Reading a file or a pipe of any size, in bounded time and memory.
#pragma once

#include <filesystem>
#include <string>

namespace pawl {

// Reads a file's bytes; "-" is standard input. Throws InputError, also for a file that is too large.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& file);

// Works like read_text(), with the lower limit of a YAML file.
[[nodiscard]] std::string read_yaml_text(const std::filesystem::path& file);
// Throws InputError if `bytes` is above the limit of a YAML file.
void check_yaml_size(std::size_t bytes, const std::string& source_name);

}  // namespace pawl
