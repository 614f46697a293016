#include "core/text/json_index.h"

#include <fmt/core.h>
#include <rapidjson/reader.h>
#include <utf8.h>
#include <algorithm>
#include <forward_list>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "core/error.h"
#include "core/io/limits.h"
#include "core/io/out_of_memory.h"
#include "core/text/encoding.h"
#include "core/text/json.h"
#include "core/text/text.h"

namespace pawl {

// A stream for RapidJSON's in-place mode that writes nothing. The reader then hands each string and number to
// the handler as it is written in the text, and copies none.
struct UnwrittenJsonStream {
  using Ch = char;
  const char* start;
  const char* at;

  [[nodiscard]] char Peek() const { return *at; }
  char Take() { return *at++; }
  [[nodiscard]] std::size_t Tell() const { return at - start; }
  [[nodiscard]] char* PutBegin() const { return const_cast<char*>(at); }
  void Put(char /*decoded*/) const {}
  [[nodiscard]] std::size_t PutEnd(const char* begin) const { return at - begin; }
};

}  // namespace pawl

// The reader finds a number's start only if it reads the number from a copy of the stream.
template <>
struct rapidjson::StreamTraits<pawl::UnwrittenJsonStream> : rapidjson::StreamTraits<rapidjson::StringStream> {
};

namespace pawl {
namespace {

constexpr std::string_view kJsonDelimiters{"\0,:\"{}[] \t\r\n", 12};
constexpr const char* kBadJsonString =
    "a string has a bad escape, or is not UTF-8; write a backslash as \\\\";

std::string_view json_word_at(std::string_view text, std::size_t start) {
  return text.substr(start, text.find_first_of(kJsonDelimiters, start) - start);
}

// A number of up to 200 characters is below 1e300, unless it has a positive exponent of three digits or more.
bool may_overflow(std::string_view number) {
  const auto mark =
      std::find_if(number.rbegin(), number.rend(), [](char at) { return at < '0' || at > '9'; });
  return number.size() > 200 ||
         (mark - number.rbegin() > 2 && mark != number.rend() && *mark != '.' && *mark != '-');
}

// RapidJSON knows Python's NaN and Infinity, but not printf's nan and inf. It also takes a number such as
// 0e999 for too large, by its exponent or its length alone.
bool is_unknown_to_reader(std::string_view word) {
  return is_non_finite_word(word) || (may_overflow(word) && nlohmann::json::accept(word));
}

// Puts a plain number of the same length in place of each such word, which keeps every offset. A word that is
// changed inside a string does no harm, as values are read from the original.
std::string with_plain_numbers(std::string text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = json_word_at(text, at);
    if (is_unknown_to_reader(word)) text.replace(at, word.size(), "0." + std::string(word.size() - 2, '0'));
    at += word.size() + 1;
  }
  return text;
}

struct JsonKey {
  std::string_view name;
  std::size_t offset;
};

// Returns the later of two equal keys, or null.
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

// Receives the reader's events, and lists a node for each value and key.
class JsonIndexer : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonIndexer> {
 public:
  // The reader reads `parsed`, which is `text` or with_plain_numbers(text).
  JsonIndexer(const std::string& text, const std::string& parsed, const std::string& source_name)
      : text_(text), source_name_(source_name), stream_{parsed.data(), parsed.data()} {}

  // Returns nothing if the reader stops at a number that it does not know.
  std::optional<std::vector<JsonNode>> index() && {
    // Tools write about this many bytes for each node, so the list is seldom moved.
    constexpr std::size_t kBytesPerNode = 12;
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;
    nodes_.reserve(text_.size() / kBytesPerNode);
    if (text_.starts_with(kByteOrderMark)) stream_.at += kByteOrderMark.size();
    const rapidjson::ParseErrorCode error = rapidjson::Reader().Parse<kFlags>(stream_, *this).Code();
    // The reader takes a NUL for the end of the text.
    if (error != rapidjson::kParseErrorNone || stream_.Tell() != text_.size()) {
      if (stream_.start == text_.data() && is_unknown_to_reader(json_word_at(text_, word_start())))
        return std::nullopt;
      explain(error);
    }
    if (const std::size_t bad = is_ascii(text_) ? npos : utf8::find_invalid(text_); bad != npos)
      refuse(bad, kBadJsonString);
    return std::move(nodes_);
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON's handlers have no virtual methods.
  bool Null() { return add(stream_.Tell() - 4, 4, JsonKind::null); }
  bool Bool(bool value) { return add(stream_.Tell() - (value ? 4 : 5), value ? 4 : 5, JsonKind::boolean); }
  bool StartObject() { return open(JsonKind::object); }
  bool StartArray() { return open(JsonKind::array); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*items*/) { return close(); }

  bool RawNumber(const char* start, rapidjson::SizeType size, bool /*copy*/) {
    const std::size_t offset = start - stream_.start;
    const std::string_view token(&text_[offset], size);
    // Only NaN and infinity have a letter after their sign.
    if (token[token[0] == '-' || token[0] == '+' ? 1 : 0] > '9') {
      if (!is_non_finite_word(token)) unexpected(offset, "a value");
      return add(offset, size, JsonKind::null);
    }
    if (may_overflow(token) && !nlohmann::json::accept(token)) refuse_as_too_large(offset);
    return add(offset, size, JsonKind::number);
  }

  bool String(const char* content, rapidjson::SizeType size, bool /*copy*/) {
    const std::size_t offset = content - 1 - stream_.start;
    const std::string_view token(&text_[offset], size + 2);
    if (next_backslash_ >= offset + token.size()) return add(offset, token.size(), JsonKind::text);
    next_backslash_ = text_.find('\\', offset + token.size());
    // nlohmann/json will unescape the string, and unlike the reader it refuses half of a surrogate pair.
    if (!nlohmann::json::accept(token)) refuse(offset, kBadJsonString);
    return add(offset, token.size(), JsonKind::escaped_text);
  }

  bool Key(const char* content, rapidjson::SizeType size, bool copy) {
    String(content, size, copy);
    const JsonNode& node = nodes_.back();
    std::string_view name(&text_[node.offset + 1], size);
    if (node.kind == JsonKind::escaped_text) name = json_string(node, text_, decoded_keys_.emplace_front());
    keys_.push_back({name, node.offset});
    return true;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  struct OpenValue {
    std::size_t node;
    std::size_t first_key;
  };

  bool add(std::size_t offset, std::size_t size, JsonKind kind) {
    nodes_.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size), kind});
    return true;
  }

  bool open(JsonKind kind) {
    if (open_.size() == limits::kNesting) fail(stream_.Tell(), limits::too_deep());
    open_.push_back({nodes_.size(), keys_.size()});
    return add(stream_.Tell() - 1, 0, kind);
  }

  bool close() {
    const OpenValue closed = open_.back();
    open_.pop_back();
    if (const JsonKey* again = repeated_key(std::span(keys_).subspan(closed.first_key))) {
      fail(again->offset,
           fmt::format("the key \"{}\" appears twice in one object; keep one", shorten(again->name, 80)));
    }
    keys_.resize(closed.first_key);
    nodes_[closed.node].extent = static_cast<std::uint32_t>(nodes_.size() - closed.node);
    return true;
  }

  // The reader may stop inside a word, or just after it.
  [[nodiscard]] std::size_t word_start() const {
    return std::string_view(text_).substr(0, stream_.Tell()).find_last_of(kJsonDelimiters) + 1;
  }

  [[noreturn]] void explain(rapidjson::ParseErrorCode error) const {
    const std::size_t at = stream_.Tell();
    switch (error) {
      case rapidjson::kParseErrorNone:
      case rapidjson::kParseErrorDocumentRootNotSingular:
        unexpected(at, "the end");
      case rapidjson::kParseErrorObjectMissName:
        unexpected(at, "a key in double quotes");
      case rapidjson::kParseErrorObjectMissColon:
        unexpected(at, "':'");
      case rapidjson::kParseErrorObjectMissCommaOrCurlyBracket:
        unexpected(at, "',' or '}'");
      case rapidjson::kParseErrorArrayMissCommaOrSquareBracket:
        unexpected(at, "',' or ']'");
      case rapidjson::kParseErrorNumberTooBig:
        refuse_as_too_large(word_start());
      case rapidjson::kParseErrorStringMissQuotationMark:
      case rapidjson::kParseErrorStringEscapeInvalid:
      case rapidjson::kParseErrorStringUnicodeEscapeInvalidHex:
      case rapidjson::kParseErrorStringUnicodeSurrogateInvalid:
        refuse(at, static_cast<unsigned char>(text_[at]) < ' '
                       ? "a string holds a line break or a control character; close it, or escape that"
                       : kBadJsonString);
      default:
        break;
    }
    // A bad word at the very end of a list or an object may be the start of a good one.
    const bool is_cut = !open_.empty() && text_.find_first_of(kJsonDelimiters, at) == npos;
    unexpected(is_cut ? text_.size() : word_start(), "a value");
  }

  [[noreturn]] void unexpected(std::size_t at, std::string_view expected) const {
    const std::string_view word = json_word_at(text_, at);
    const std::string found = printable(shorten(word.empty() ? std::string_view(&text_[at], 1) : word, 40));
    refuse(at, fmt::format("{} '{}'; expected {}", word.empty() ? "unexpected" : "invalid literal", found,
                           expected));
  }

  [[noreturn]] void refuse_as_too_large(std::size_t at) const {
    refuse(at, fmt::format("the number {} is too large", shorten(json_word_at(text_, at), 40)));
  }

  [[noreturn]] void refuse(std::size_t at, const std::string& cause) const {
    fail(at, at == text_.size() ? "the JSON ends early; the file is cut short, so write it again"
                                : fmt::format("not valid JSON ({})", cause));
  }

  [[noreturn]] void fail(std::size_t at, const std::string& message) const {
    throw InputError(fmt::format("{}:{}", source_name_, line_at(text_, at)), message);
  }

  const std::string& text_;
  const std::string& source_name_;
  UnwrittenJsonStream stream_;
  std::size_t next_backslash_ = text_.find('\\');  // Strings that end before it have no escapes.
  std::vector<JsonNode> nodes_;
  std::vector<OpenValue> open_;
  std::vector<JsonKey> keys_;  // The keys so far of every open object.
  std::forward_list<std::string> decoded_keys_;
};

}  // namespace

std::vector<JsonNode> index_json(const std::string& text, const std::string& source_name) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max())
    throw InputError(source_name, "its JSON is larger than 4 GiB; split it");
  const ReadingInput reading(source_name);
  std::optional<std::vector<JsonNode>> nodes = JsonIndexer(text, text, source_name).index();
  if (!nodes) nodes = JsonIndexer(text, with_plain_numbers(text), source_name).index();
  return std::move(nodes).value();
}

std::string unescape_json(std::string_view token) { return nlohmann::json::parse(token).get<std::string>(); }

}  // namespace pawl
