#include "core/text/json.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/text/did_you_mean.h"
#include "core/text/json_index.h"
#include "core/text/text.h"

namespace pawl {

using nlohmann::json;

struct JsonValue::Document {
  std::string source_name;
  std::string text;
  std::vector<JsonNode> nodes;
};

namespace {

constexpr double kLargestExactInteger = 0x1p53;

const char* kind_name(JsonKind kind) {
  constexpr std::array kNames{"null", "boolean", "number", "string", "string", "array", "object"};
  return kNames.at(static_cast<std::size_t>(kind));
}

json library_value(const JsonNode& node, const std::string& text) {
  if (node.kind == JsonKind::null) return nullptr;
  if (!node.is_structured()) return json::parse(node.token_in(text));
  json whole = node.kind == JsonKind::array ? json::array() : json::object();
  std::string buffer;
  for (const JsonNode* part = &node + 1; part != node.end(); part = part->end()) {
    json& slot =
        whole.is_array() ? whole.emplace_back() : whole[std::string(json_string(*part++, text, buffer))];
    slot = library_value(*part, text);
  }
  return whole;
}

// Gives a path such as "results[3].status".
std::string path_to(const JsonNode* wanted, const JsonNode* root, const std::string& text) {
  std::string path;
  std::string buffer;
  for (const JsonNode* parent = root; parent != wanted;) {
    const JsonNode* child = parent + 1;
    std::size_t index = 0;
    for (; child->end() <= wanted; child = child->end()) ++index;
    if (parent->kind == JsonKind::array) {
      path += fmt::format("[{}]", index);
    } else {
      path.append(path.empty() ? "" : ".").append(json_string(child[-1], text, buffer));
    }
    parent = child;
  }
  return path;
}

}  // namespace

std::string dump_json(const nlohmann::ordered_json& value, int indent) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

nlohmann::ordered_json json_object(std::size_t members) {
  auto object = nlohmann::ordered_json::object();
  object.get_ref<nlohmann::ordered_json::object_t&>().reserve(members);
  return object;
}

nlohmann::ordered_json json_number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return nullptr;
  if (*value == std::round(*value) && std::abs(*value) < kLargestExactInteger) {
    return static_cast<std::int64_t>(*value);
  }
  return *value;
}

JsonValue::JsonValue(std::shared_ptr<const Document> document, const JsonNode* node)
    : document_(std::move(document)), node_(node) {}

JsonValue JsonValue::parse(std::string text, std::string source_name) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw InputError(source_name, "it is empty, where JSON was expected");
  }
  return take(text, std::move(source_name));
}

std::optional<JsonValue> JsonValue::try_parse(std::string& text, const std::string& source_name) {
  try {
    return take(text, source_name);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

JsonValue JsonValue::take(std::string& text, std::string source_name) {
  std::vector<JsonNode> nodes = index_json(text, source_name);
  auto document =
      std::make_shared<Document>(Document{std::move(source_name), std::move(text), std::move(nodes)});
  const JsonNode* root = document->nodes.data();
  return {std::move(document), root};
}

bool JsonValue::is_object() const { return node_->kind == JsonKind::object; }
bool JsonValue::is_array() const { return node_->kind == JsonKind::array; }
bool JsonValue::is_text() const {
  return node_->kind == JsonKind::text || node_->kind == JsonKind::escaped_text;
}
bool JsonValue::is_number() const { return node_->kind == JsonKind::number; }
bool JsonValue::is_null() const { return node_->kind == JsonKind::null; }
bool JsonValue::is_non_finite() const { return is_null() && node_->token_in(document_->text) != "null"; }

const JsonNode* JsonValue::member(std::string_view key) const {
  const JsonNode* const end = node_->end();
  std::string buffer;
  for (const JsonNode* name = node_ + 1; name != end; name = name[1].end()) {
    if (same_key(json_string(*name, document_->text, buffer), key)) return name + 1;
  }
  return nullptr;
}

bool JsonValue::has(std::string_view key) const { return is_object() && member(key) != nullptr; }

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  if (!is_object()) fail_as_not("an object {…}");
  const JsonNode* found = member(key);
  if (found == nullptr || found->kind == JsonKind::null) return std::nullopt;
  return JsonValue(document_, found);
}

JsonValue JsonValue::at(std::string_view key) const {
  std::optional<JsonValue> found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing; add it", key));
  return std::move(*found);
}

void JsonValue::visit_members(const std::function<void(std::string_view, const JsonValue&)>& visit) const {
  if (!is_object()) fail_as_not("an object {…}");
  JsonValue value = *this;
  std::string buffer;
  for (const JsonNode* name = node_ + 1; name != node_->end(); name = name[1].end()) {
    value.node_ = name + 1;
    visit(json_string(*name, document_->text, buffer), value);
  }
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string, JsonValue>> result;
  visit_members([&](std::string_view key, const JsonValue& value) { result.emplace_back(key, value); });
  std::sort(result.begin(), result.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return result;
}

std::vector<JsonValue> JsonValue::items() const {
  if (!is_array()) fail_as_not("a list […]");
  std::vector<JsonValue> result;
  for (const JsonNode* item = node_ + 1; item != node_->end(); item = item->end())
    result.push_back(JsonValue(document_, item));
  return result;
}

void JsonValue::check_spelling(const std::vector<std::string>& keys) const {
  std::optional<std::vector<std::string>> absent;
  visit_members([&](std::string_view key, const JsonValue& value) {
    if (contains(keys, key)) return;
    if (!absent) std::erase_if(absent.emplace(keys), [&](const std::string& known) { return has(known); });
    for (const std::string& known : *absent) {
      if (is_near_miss(key, known)) value.fail(unknown_word("key", key, {known}));
    }
  });
}

std::string JsonValue::text() const {
  if (is_null() || node_->is_structured()) fail_as_not("text");
  if (std::string buffer; is_text()) return std::string(json_string(*node_, document_->text, buffer));
  const std::string_view token = node_->token_in(document_->text);
  const bool is_exact = token != "-0" && (parse_as<std::int64_t>(token) || parse_as<std::uint64_t>(token));
  return is_exact || node_->kind == JsonKind::boolean ? std::string(token) : dump_json(json_number(number()));
}

double JsonValue::number() const {
  // index_json() has refused numbers that are too large, so a number that is out of range is nearly zero.
  if (is_number()) return parse_as<double>(node_->token_in(document_->text)).value_or(0);
  if (is_null()) return std::numeric_limits<double>::quiet_NaN();
  if (!is_text()) fail_as_not("a number");
  const std::string written = trim(text());
  if (const std::optional<double> value = parse_number(written)) return *value;
  if (is_non_finite_word(written)) return std::numeric_limits<double>::quiet_NaN();
  fail(fmt::format("expected a number such as 1234.5, found '{}'", shorten(written, 80)));
}

std::int64_t JsonValue::integer() const {
  if (is_number()) {
    if (const auto exact = parse_as<std::int64_t>(node_->token_in(document_->text))) return *exact;
  }
  const double value = number();
  if (value != std::round(value) || std::abs(value) >= kLargestExactInteger) fail("expected a whole number");
  return static_cast<std::int64_t>(value);
}

bool JsonValue::boolean() const {
  if (node_->kind != JsonKind::boolean) fail_as_not("true or false");
  return node_->token_in(document_->text) == "true";
}

std::string JsonValue::text_at(std::string_view key) const {
  const std::optional<JsonValue> found = find(key);
  return found ? found->text() : "";
}

bool JsonValue::flag_at(std::string_view key) const {
  const std::optional<JsonValue> found = find(key);
  return found && found->boolean();
}

std::optional<double> JsonValue::number_at(std::string_view key) const {
  const std::optional<JsonValue> found = find(key);
  const double value = found ? found->number() : NAN;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::vector<JsonValue> JsonValue::items_at(std::string_view key) const {
  const std::optional<JsonValue> found = find(key);
  return found ? found->items() : std::vector<JsonValue>{};
}

std::vector<std::string> JsonValue::texts_at(std::string_view key) const {
  std::vector<std::string> texts;
  for (const JsonValue& item : items_at(key)) texts.push_back(item.text());
  return texts;
}

std::map<std::string, std::string> JsonValue::text_map_at(std::string_view key) const {
  std::map<std::string, std::string> texts;
  if (const std::optional<JsonValue> found = find(key)) {
    found->visit_members([&](std::string_view name, const JsonValue& value) {
      const bool is_plain = !value.is_null() && !value.node_->is_structured();
      texts.emplace(name, is_plain ? value.text() : library_value(*value.node_, document_->text).dump());
    });
  }
  return texts;
}

std::string JsonValue::place() const {
  const std::string path = path_to(node_, document_->nodes.data(), document_->text);
  const std::string line =
      fmt::format("{}:{}", document_->source_name, line_at(document_->text, node_->offset));
  return path.empty() ? line : line + ": " + path;
}

void JsonValue::fail_as_not(std::string_view expected) const {
  fail(fmt::format("expected {}, found {}", expected, kind_name(node_->kind)));
}

void JsonValue::fail(const std::string& message) const { throw InputError(place(), message); }

}  // namespace pawl
