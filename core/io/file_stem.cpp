#include "core/io/file_stem.h"

#include <algorithm>
#include <cctype>

#include "core/text/text.h"

namespace pawl {

std::string safe_file_stem(const std::string& text) {
  constexpr std::size_t kLongest = 80;
  std::string stem = text.substr(0, kLongest);
  const auto is_awkward = [](unsigned char byte) {
    return byte >= 0x80 || (std::isalnum(byte) == 0 && byte != '-' && byte != '_' && byte != '.');
  };
  std::replace_if(stem.begin(), stem.end(), is_awkward, '_');
  if (stem.starts_with('.') || stem.starts_with('-')) stem.front() = '_';
  return stem == text ? stem : stem + "-" + sha256_hex(text).substr(0, 8);
}

}  // namespace pawl
