// Lists where each value lies in a JSON text. A library's tree takes several times the time and memory of
// this list, and cannot say on which line a value stood.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

enum class JsonKind : std::uint8_t { null, boolean, number, text, escaped_text, array, object };

// Nodes are in the text's order: a list is followed by its items, and an object by its keys and values in
// turn.
struct JsonNode {
  std::uint32_t offset = 0;
  // A list or an object counts its nodes, its own included. Any other value counts its bytes, quotes too.
  std::uint32_t extent = 0;
  JsonKind kind = JsonKind::null;

  [[nodiscard]] bool is_structured() const { return kind == JsonKind::array || kind == JsonKind::object; }
  // Returns the first node that is no part of this value.
  [[nodiscard]] const JsonNode* end() const { return this + (is_structured() ? extent : 1); }
  // Returns the value as it is written. The node must not be a list or an object.
  [[nodiscard]] std::string_view token_in(const std::string& text) const { return {&text[offset], extent}; }
};

// Bare non-finite numbers are null, and a comma may trail. Throws InputError if the text is otherwise not
// JSON, nests too deeply, or repeats a key in one object.
[[nodiscard]] std::vector<JsonNode> index_json(const std::string& text, const std::string& source_name);

// `token` is a valid string, with its quotes.
[[nodiscard]] std::string unescape_json(std::string_view token);

// Returns a string's content. The view is of `text`, or of `buffer` if the string has escapes.
[[nodiscard]] inline std::string_view json_string(const JsonNode& node, const std::string& text,
                                                  std::string& buffer) {
  const std::string_view token = node.token_in(text);
  if (node.kind == JsonKind::text) return token.substr(1, token.size() - 2);
  return buffer = unescape_json(token);
}

}  // namespace pawl
