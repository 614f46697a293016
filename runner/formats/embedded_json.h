// Separates a tool's JSON results from the log lines around them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pawl::runner {

// Both parts keep their lines where they were, so that errors name the line of the whole text.
struct EmbeddedJson {
  std::size_t count = 0;
  std::string json;  // The one document, or a list of several.
  std::string rest;
};

// Whether the text starts with JSON that soon shows one of `keys`. Such a text usually holds nothing else.
[[nodiscard]] bool starts_as_results(std::string_view text, const std::vector<std::string_view>& keys);

// Takes out the JSON objects and lists that start a line and hold one of `keys`. Any other JSON counts as
// part of the log.
[[nodiscard]] EmbeddedJson separate_json(std::string_view text, const std::vector<std::string_view>& keys);

}  // namespace pawl::runner
