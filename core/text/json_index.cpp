#include "core/text/json_index.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <forward_list>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

#include "core/error.h"
#include "core/io/limits.h"
#include "core/io/out_of_memory.h"
#include "core/text/json_text.h"
#include "core/text/text.h"

namespace pawl {
namespace {

// Whether a byte ends a run of a string that needs no second look.
constexpr auto kEndsPlainRun = [] {
  std::array<bool, 256> ends{};
  for (int byte = 0; byte < 256; ++byte)
    ends[byte] = byte < ' ' || byte == '"' || byte == '\\' || byte > 0x7F;
  return ends;
}();

struct JsonKey {
  std::string_view name;
  const char* place;
};

// The later of two equal keys, or nothing.
const JsonKey* repeated_key(std::span<JsonKey> keys) {
  constexpr std::size_t kMostComparedInPairs = 32;
  if (keys.size() <= kMostComparedInPairs) {
    for (const JsonKey& key : keys) {
      for (const JsonKey* earlier = keys.data(); earlier != &key; ++earlier) {
        if (same_key(earlier->name, key.name)) return &key;
      }
    }
    return nullptr;
  }
  std::stable_sort(keys.begin(), keys.end(),
                   [](const JsonKey& a, const JsonKey& b) { return a.name < b.name; });
  const auto first = std::adjacent_find(keys.begin(), keys.end(),
                                        [](const JsonKey& a, const JsonKey& b) { return a.name == b.name; });
  return first == keys.end() ? nullptr : &first[1];
}

// Every scan stops at the NUL that ends a std::string, so none checks the length.
class JsonIndexer {
 public:
  JsonIndexer(const std::string& text, const std::string& source_name)
      : text_(text), source_name_(source_name), end_(text.data() + text.size()) {}

  std::vector<JsonNode> index() && {
    // About what tools write, so that the list is seldom moved.
    constexpr std::size_t kBytesPerNode = 12;
    nodes_.reserve(text_.size() / kBytesPerNode);
    const char* rest =
        past_blanks(value(past_blanks(text_.data() + (text_.starts_with("\uFEFF") ? 3 : 0)), 0));
    if (rest != end_) unexpected(rest, "the end");
    return std::move(nodes_);
  }

 private:
  static const char* past_blanks(const char* at) {
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') ++at;
    return at;
  }

  static const char* past_digits(const char* at) {
    while (*at >= '0' && *at <= '9') ++at;
    return at;
  }

  static bool is_delimiter(char letter) {
    return letter == ',' || letter == '\n' || std::strchr(":\"{}[] \t\r", letter) != nullptr;
  }

  static std::string_view word_at(const char* start) {
    const char* end = start;
    while (!is_delimiter(*end)) ++end;
    return {start, end};
  }

  // Each of these reads what starts at its argument, and returns the first byte after it.
  const char* value(const char* at, std::size_t depth) {
    if (*at == '"') return string(at);
    if (*at == '{' || *at == '[') return structure(at, depth + 1);
    const char* end = number(at);
    return end != nullptr ? end : word(at);
  }

  const char* structure(const char* start, std::size_t depth) {
    if (depth > limits::kNesting) fail(start, limits::too_deep());
    const bool is_object = *start == '{';
    const char closing = is_object ? '}' : ']';
    const std::size_t own = nodes_.size();
    const std::size_t first_key = keys_.size();
    add(start, start, is_object ? JsonKind::object : JsonKind::array);
    const char* at = past_blanks(start + 1);
    while (*at != closing) {
      at = past_blanks(value(is_object ? key(at) : at, depth));
      if (*at == closing) break;
      if (*at != ',') unexpected(at, is_object ? "',' or '}'" : "',' or ']'");
      at = past_blanks(at + 1);
    }
    if (const JsonKey* again = repeated_key(std::span(keys_).subspan(first_key))) {
      fail(again->place,
           fmt::format("the key \"{}\" appears twice in one object; keep one", shorten(again->name, 80)));
    }
    keys_.resize(first_key);
    nodes_[own].extent = static_cast<std::uint32_t>(nodes_.size() - own);
    return at + 1;
  }

  const char* key(const char* start) {
    if (*start != '"') unexpected(start, "a key in double quotes");
    const char* end = string(start);
    std::string_view name(start + 1, end - 1);
    if (nodes_.back().kind == JsonKind::escaped_text)
      name = json_string(nodes_.back(), text_, decoded_keys_.emplace_front());
    keys_.push_back({name, start});
    const char* colon = past_blanks(end);
    if (*colon != ':') unexpected(colon, "':'");
    return past_blanks(colon + 1);
  }

  const char* string(const char* start) {
    const char* at = start + 1;
    while (!kEndsPlainRun[static_cast<unsigned char>(*at)]) ++at;
    return *at == '"' ? add(start, at + 1, JsonKind::text) : unusual_string(start, at);
  }

  // The library knows the rules of escapes, surrogates and UTF-8.
  const char* unusual_string(const char* start, const char* at) {
    bool has_escapes = false;
    for (; *at != '"'; ++at) {
      if (*at == '\\') {
        has_escapes = true;
        ++at;
      }
      if (static_cast<unsigned char>(*at) < ' ')
        refuse(at, "a string holds a line break or a control character; close it, or escape that");
    }
    if (!nlohmann::json::accept(start, at + 1))
      refuse(start, "a string has a bad escape, or is not UTF-8; write a backslash as \\\\");
    return add(start, at + 1, has_escapes ? JsonKind::escaped_text : JsonKind::text);
  }

  // Null if it is no number.
  const char* number(const char* start) {
    const char* digits = start + (*start == '-' ? 1 : 0);
    const char* const whole_end = *digits == '0' ? digits + 1 : past_digits(digits);
    const char* at = whole_end;
    if (at == digits) return nullptr;
    if (*at == '.') {
      digits = at + 1;
      at = past_digits(digits);
      if (at == digits) return nullptr;
    }
    // With fewer digits than these, a number is below 1e300.
    bool may_overflow = whole_end - start > 200;
    if (*at == 'e' || *at == 'E') {
      digits = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
      at = past_digits(digits);
      if (at == digits) return nullptr;
      may_overflow = may_overflow || at - digits > 2;
    }
    if (!is_delimiter(*at)) return nullptr;
    if (may_overflow && !nlohmann::json::accept(start, at))
      refuse(start, fmt::format("the number {} is too large", shorten({start, at}, 40)));
    return add(start, at, at == whole_end ? JsonKind::integer : JsonKind::real);
  }

  const char* word(const char* start) {
    const std::string_view written = word_at(start);
    const char* end = start + written.size();
    if (written == "true" || written == "false") return add(start, end, JsonKind::boolean);
    if (written == "null" || is_non_finite_word(written)) return add(start, end, JsonKind::null);
    unexpected(end == end_ && !nodes_.empty() ? end : start, "a value");
  }

  const char* add(const char* start, const char* end, JsonKind kind) {
    nodes_.push_back(
        {static_cast<std::uint32_t>(start - text_.data()), static_cast<std::uint32_t>(end - start), kind});
    return end;
  }

  [[noreturn]] void unexpected(const char* at, std::string_view expected) const {
    const std::string_view written = word_at(at);
    const std::string found = printable(shorten(written.empty() ? std::string_view(at, 1) : written, 40));
    refuse(at, fmt::format("{} '{}'; expected {}", written.empty() ? "unexpected" : "invalid literal", found,
                           expected));
  }

  [[noreturn]] void refuse(const char* at, const std::string& cause) const {
    fail(at, at == end_ ? "the JSON ends early; the file is cut short, so write it again"
                        : fmt::format("not valid JSON ({})", cause));
  }

  [[noreturn]] void fail(const char* at, const std::string& message) const {
    throw InputError(fmt::format("{}:{}", source_name_, line_at(text_, at - text_.data())), message);
  }

  const std::string& text_;
  const std::string& source_name_;
  const char* end_;
  std::vector<JsonNode> nodes_;
  std::vector<JsonKey> keys_;  // Of every open object.
  std::forward_list<std::string> decoded_keys_;
};

}  // namespace

std::vector<JsonNode> index_json(const std::string& text, const std::string& source_name) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max())
    throw InputError(source_name, "its JSON is larger than 4 GiB; split it");
  const ReadingInput reading(source_name);
  return JsonIndexer(text, source_name).index();
}

std::string unescape_json(std::string_view token) { return nlohmann::json::parse(token).get<std::string>(); }

}  // namespace pawl
