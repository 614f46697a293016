// Reads JSON from outside pawl. Every accessor checks the type, and its error names the file, line and path.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"

namespace pawl {

// The result is valid UTF-8, whatever the strings hold. A negative `indent` gives one line.
[[nodiscard]] std::string dump_json(const nlohmann::ordered_json& value, int indent = -1);

// Returns an empty object with room for so many members. An object that grows copies all that it has.
[[nodiscard]] nlohmann::ordered_json json_object(std::size_t members);

// A whole number is written without a fraction, and one that is not finite as null.
[[nodiscard]] nlohmann::ordered_json json_number(std::optional<double> value);

// Gives the result of ==, but seldom calls memcmp for keys that differ.
[[nodiscard]] inline bool same_key(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || (a.front() == b.front() && a.back() == b.back() && a == b));
}

struct JsonNode;

class JsonValue {
 public:
  // Bare NaN and Infinity, as Python and printf write them, read as null. Throws InputError.
  [[nodiscard]] static JsonValue parse(std::string text, std::string source_name);
  // Takes the text only if all of it is one JSON value.
  [[nodiscard]] static std::optional<JsonValue> try_parse(std::string& text, const std::string& source_name);

  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_null() const;
  // Whether the value is a null that was written as NaN or Infinity.
  [[nodiscard]] bool is_non_finite() const;

  // Each look-up reads through the object, so visit the members of one that may be large.
  [[nodiscard]] bool has(std::string_view key) const;
  // find() and at() take a member that is null for absent.
  [[nodiscard]] std::optional<JsonValue> find(std::string_view key) const;
  [[nodiscard]] JsonValue at(std::string_view key) const;
  // Returns the members sorted by key.
  [[nodiscard]] std::vector<std::pair<std::string, JsonValue>> members() const;
  // Visits the members in the order of the text, and copies nothing.
  void visit_members(const std::function<void(std::string_view key, const JsonValue&)>& visit) const;
  [[nodiscard]] std::vector<JsonValue> items() const;
  // Refuses a key that is a near miss of one of `keys`. Other keys pass, as a newer pawl may write them.
  void check_spelling(const std::vector<std::string>& keys) const;

  // Numbers and booleans read as they print.
  [[nodiscard]] std::string text() const;
  // Null reads as NaN, and a number in quotes as the number.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] bool boolean() const;

  // The *_at functions read a member that may be absent, and then give an empty value or false.
  [[nodiscard]] std::string text_at(std::string_view key) const;
  [[nodiscard]] bool flag_at(std::string_view key) const;
  [[nodiscard]] std::optional<double> number_at(std::string_view key) const;
  [[nodiscard]] std::vector<JsonValue> items_at(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts_at(std::string_view key) const;
  [[nodiscard]] std::map<std::string, std::string> text_map_at(std::string_view key) const;

  // Calls `read`, and adds this value's place to an InputError that it throws.
  template <typename Read>
  auto located(Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  // Reads the text as one of the words of an EnumWords.
  template <typename Words>
  [[nodiscard]] auto word(const Words& words) const {
    const std::string written = text();
    return located([&] { return words.parse(written); });
  }

  // Gives a place such as "results.json:12: results[3].status". That takes a pass over the text, so use it
  // for errors only.
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  struct Document;
  JsonValue(std::shared_ptr<const Document> document, const JsonNode* node);
  [[nodiscard]] static JsonValue take(std::string& text, std::string source_name);

  [[nodiscard]] const JsonNode* member(std::string_view key) const;
  [[noreturn]] void fail_as_not(std::string_view expected) const;

  std::shared_ptr<const Document> document_;
  const JsonNode* node_;
};

}  // namespace pawl
