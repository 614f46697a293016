// Finds the items of a JSON list in a file, without holding the file in memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/io/files.h"

namespace pawl {

struct ByteRange {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// The result is empty unless the file is strict JSON in UTF-8, and a list of objects that all have `key`.
[[nodiscard]] std::vector<ByteRange> find_listed_objects(const fs::path& file, std::string_view key);

// Reads the range through decode_text(). Throws InputError.
[[nodiscard]] std::string read_range(const fs::path& file, const ByteRange& range);

}  // namespace pawl
