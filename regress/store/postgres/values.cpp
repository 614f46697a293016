#include "regress/store/postgres/values.h"

#include <endian.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "core/error.h"
#include "core/text/text.h"

namespace pawl::store {
namespace {

constexpr std::string_view kEscape = "\uFFFD";
constexpr Timestamp kPostgresEpoch = std::chrono::sys_days(std::chrono::year(2000) / 1 / 1);

std::string big_endian(std::uint64_t value, int bytes) {
  std::string out;
  append_big_endian(out, value, bytes);
  return out;
}

// Reads a big-endian value, as PostgreSQL's send functions write it.
template <typename Value>
Value value_at(std::string_view bytes, std::size_t offset) {
  if (offset + sizeof(Value) > bytes.size())
    throw EnvironmentError("the store has a number that is cut short; restore it from a backup");
  std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t> bits = 0;
  std::memcpy(&bits, bytes.data() + offset, sizeof bits);
  if constexpr (sizeof(Value) == 4) {
    return std::bit_cast<Value>(be32toh(bits));
  } else {
    return std::bit_cast<Value>(be64toh(bits));
  }
}

// An array has five integers of header, and one more before each element.
template <typename Value>
std::vector<Value> elements_of(std::string_view bytes) {
  constexpr std::size_t kStride = sizeof(int) + sizeof(Value);
  std::vector<Value> values;
  values.reserve(bytes.size() / kStride);
  for (std::size_t at = 6 * sizeof(int); at < bytes.size(); at += kStride)
    values.push_back(value_at<Value>(bytes, at));
  return values;
}

Field jsonb(const std::string& text) {
  constexpr char kFormatVersion = 1;
  return kFormatVersion + text;
}

// A row that was edited by hand may hold a number where pawl writes text.
std::string json_text(const nlohmann::json& value) {
  return value.is_string() ? unescape_text(value.get_ref<const std::string&>()) : value.dump();
}

}  // namespace

std::string escape_text(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte > 0 && byte < 0x80; }))
    return std::string(bytes);
  std::string valid = valid_utf8(bytes);
  if (valid.find(kEscape) == std::string::npos && valid.find('\0') == std::string::npos) return valid;
  std::string text;
  for (std::string_view rest = valid; !rest.empty();) {
    const bool replaced = rest.starts_with(kEscape);
    const std::size_t length = bytes.starts_with(kEscape) ? kEscape.size() : 1;
    for (const char byte : bytes.substr(0, length)) {
      if (replaced || byte == '\0') {
        text += fmt::format("{}{:02x}", kEscape, static_cast<unsigned char>(byte));
      } else {
        text += byte;
      }
    }
    bytes.remove_prefix(length);
    rest.remove_prefix(replaced ? kEscape.size() : 1);
  }
  return text;
}

std::string unescape_text(std::string_view text) {
  std::string bytes;
  for (std::size_t at = text.find(kEscape); at != std::string_view::npos; at = text.find(kEscape)) {
    bytes += text.substr(0, at);
    text.remove_prefix(at + kEscape.size());
    unsigned char byte = 0;
    const std::string_view digits = text.substr(0, 2);
    if (digits.size() == 2 && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      bytes += static_cast<char>(byte);
      text.remove_prefix(2);
    } else {
      bytes += kEscape;
    }
  }
  return bytes.append(text);
}

Field encode(int value) { return big_endian(value, 4); }
Field encode(bool value) { return big_endian(value ? 1 : 0, 1); }
Field encode(double value) { return big_endian(std::bit_cast<std::uint64_t>(value), 8); }
Field encode(Timestamp value) { return big_endian((value - kPostgresEpoch).count(), 8); }
Field encode(const std::string& value) { return escape_text(value); }
Field encode(const Digest& value) { return value.bytes; }

Field encode(const TextMap& value) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [key, text] : value) object[escape_text(key)] = escape_text(text);
  return jsonb(object.dump());
}

Field encode(const std::vector<std::string>& value) {
  if (value.empty()) return jsonb("[]");
  nlohmann::json array = nlohmann::json::array();
  for (const std::string& text : value) array.push_back(escape_text(text));
  return jsonb(array.dump());
}

Digest Digest::of(const std::vector<std::string_view>& names) {
  std::string message;
  for (const std::string_view name : names)
    message.append(std::to_string(name.size())).append(":").append(name);
  // Looking the algorithm up takes longer than hashing a name.
  static const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> sha256(
      EVP_MD_fetch(nullptr, "SHA256", nullptr), EVP_MD_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  if (!sha256 || EVP_Digest(message.data(), message.size(), hash.data(), nullptr, sha256.get(), nullptr) != 1)
    throw EnvironmentError("OpenSSL offers no SHA-256; check its configuration (OPENSSL_CONF)");
  constexpr std::size_t kUuidBytes = 16;
  return {std::string(hash.begin(), hash.begin() + kUuidBytes)};
}

void append_big_endian(std::string& out, std::uint64_t value, int bytes) {
  std::array<char, sizeof value> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<char>(value >> (56 - 8 * i));
  out.append(all.end() - bytes, bytes);
}

void append_field(std::string& out, const Field& field) {
  constexpr std::uint64_t kNullLength = 0xFFFFFFFF;
  append_big_endian(out, field ? field->size() : kNullLength, 4);
  if (field) out += *field;
}

Field encode(const ArrayParameter& parameter) {
  constexpr int kDimensions = 1;
  constexpr int kFirstIndex = 1;
  std::string array;
  for (const int word : {kDimensions, parameter.has_null_ ? 1 : 0, static_cast<int>(parameter.type_),
                         parameter.size_, kFirstIndex}) {
    append_big_endian(array, word, 4);
  }
  array += parameter.elements_;
  return array;
}

const std::string& ResultRow::take() {
  const Field& field = fields_.at(next_++);
  if (!field)
    throw EnvironmentError("the store lacks a row that another refers to; restore it from a backup");
  return *field;
}

int ResultRow::integer() { return parse_integer(take()).value(); }
bool ResultRow::boolean() { return take() == "t"; }
double ResultRow::number() { return value_at<double>(take(), 0); }
std::string ResultRow::text() { return unescape_text(take()); }

Timestamp ResultRow::time() {
  return kPostgresEpoch + std::chrono::microseconds(value_at<std::int64_t>(take(), 0));
}

std::vector<int> ResultRow::integers() { return elements_of<int>(take()); }
std::vector<double> ResultRow::numbers() { return elements_of<double>(take()); }

std::string keyed_numbers_sql(std::string_view key, std::string_view number) {
  return fmt::format("string_agg(int4send({}) || float8send({}), NULL)", key, number);
}

KeyedNumbers ResultRow::keyed_numbers() {
  constexpr std::size_t kStride = sizeof(int) + sizeof(double);
  const std::string& bytes = take();
  KeyedNumbers pairs;
  pairs.reserve(bytes.size() / kStride);
  for (std::size_t at = 0; at < bytes.size(); at += kStride)
    pairs.push_back({value_at<int>(bytes, at), value_at<double>(bytes, at + sizeof(int))});
  return pairs;
}

std::string keyed_lists_sql(std::string_view key, std::string_view list) {
  return fmt::format(
      "coalesce(string_agg(int4send({0}) || array_send({1}), NULL) FILTER (WHERE cardinality({1}) > 0), '')",
      key, list);
}

KeyedLists ResultRow::keyed_lists() {
  KeyedLists lists;
  for (std::string_view rest = take(); !rest.empty();) {
    const std::size_t count = value_at<std::uint32_t>(rest, 4 * sizeof(int));
    const std::string_view array =
        rest.substr(sizeof(int), 5 * sizeof(int) + count * (sizeof(int) + sizeof(double)));
    lists.emplace_back(value_at<int>(rest, 0), elements_of<double>(array));
    rest.remove_prefix(sizeof(int) + array.size());
  }
  return lists;
}

TextMap ResultRow::text_map() {
  const nlohmann::json object = nlohmann::json::parse(take());
  TextMap map;
  for (const auto& member : object.items())
    map.emplace(unescape_text(member.key()), json_text(member.value()));
  return map;
}

std::vector<std::string> ResultRow::text_list() {
  const std::string& text = take();
  std::vector<std::string> list;
  if (text == "[]") return list;
  for (const nlohmann::json& item : nlohmann::json::parse(text)) list.push_back(json_text(item));
  return list;
}

}  // namespace pawl::store
