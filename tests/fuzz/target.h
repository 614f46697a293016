// A fuzz target is a group of parsers. An input's first byte picks one, and its second is passed over, so
// that a seed can start with a letter on a line of its own.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"

namespace pawl::fuzz {

// The name of every input. Every refusal must start with it.
inline constexpr const char* kInput = "input";

struct Parser {
  char key;
  // Throws InputError to refuse the bytes. Anything else that it throws is a finding.
  void (*read)(const std::string& bytes);
};

using Parsers = std::vector<Parser>;

#define PAWL_FUZZ_TARGET(name) Parsers name##_parsers();
#include "tests/fuzz/targets.def"
#undef PAWL_FUZZ_TARGET

struct Target {
  std::string name;
  Parsers parsers;

  // Returns the refusal, or empty text if the input was accepted.
  [[nodiscard]] std::string run(std::string_view input) const;
};

[[nodiscard]] std::vector<Target> all_targets();

// require() and require_equal() throw std::logic_error, which is a finding.
void require(bool holds, std::string_view property);
void require_equal(const std::string& left, const std::string& right, std::string_view property);

// Calls `read` on what pawl itself has written, which it may not refuse.
template <typename Read>
auto read_back(const std::string& written, Read read) {
  try {
    return read(written);
  } catch (const InputError& error) {
    throw std::logic_error("pawl refuses what it wrote: " + std::string(error.what()) + '\n' + written);
  }
}

// Splits the bytes into their first line and the rest.
[[nodiscard]] std::pair<std::string, std::string> two_parts(const std::string& bytes);

}  // namespace pawl::fuzz
