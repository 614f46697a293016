#include "core/text/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>
#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/io/read_file.h"
#include "core/text/did_you_mean.h"
#include "core/text/text.h"
#include "core/text/yaml_limits.h"

namespace pawl {
namespace {

// Text pasted from a web page or a word processor often has no-break spaces in its indentation and after
// its colons, or a code fence around it. Some editors indent with tabs, which YAML forbids.
std::string as_typed_plainly(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (line.starts_with("```")) line.clear();
    const std::size_t colon = line.find_first_of(":\"'");
    if (colon != std::string::npos && line[colon] == ':' &&
        line.compare(colon + 1, kNoBreakSpace.size(), kNoBreakSpace) == 0)
      line.replace(colon + 1, kNoBreakSpace.size(), " ");
    std::string indentation;
    std::string_view rest = line;
    while (rest.starts_with(kNoBreakSpace) || rest.substr(0, 1).find_first_of("\t -") == 0) {
      indentation += rest[0] == '\t' ? "  " : rest[0] == '-' ? "-" : " ";
      rest.remove_prefix(rest.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
    }
    line = indentation.append(rest);
  }
  return join(lines, "\n");
}

std::string remedy_for(const std::string& cause) {
  if (cause.find("anchor") != std::string::npos || cause.find("alias") != std::string::npos) {
    return "put a value that starts with * in quotes";
  }
  return "check the indentation, and put quotes around a value that holds ': ', '[' or '{'";
}

}  // namespace

YamlValue::YamlValue(const YAML::Node& node, std::string source_name, int key_line)
    : node_(std::make_shared<const YAML::Node>(node)),
      source_name_(std::move(source_name)),
      key_line_(key_line) {}

YamlValue YamlValue::parse(const std::string& text, const std::string& source_name) {
  check_yaml_size(text.size(), source_name);
  try {
    const std::string plain = as_typed_plainly(text);
    check_yaml_limits(plain, source_name);
    std::vector<YAML::Node> documents;
    for (const YAML::Node& document : YAML::LoadAll(plain)) {
      if (!document.IsNull()) documents.push_back(document);
    }
    if (documents.size() > 1) {
      YamlValue(documents[1], source_name, 0)
          .fail("a second YAML document starts here; remove the '---' above");
    }
    return {documents.empty() ? YAML::Node(YAML::NodeType::Map) : documents.front(), source_name, 0};
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}", source_name, std::max(error.mark.line, 0) + 1),
                     fmt::format("not valid YAML ({}); {}", error.msg, remedy_for(error.msg)));
  }
}

std::string YamlValue::plain_key(const std::string& key) { return replaced(lower(key), "-", "_"); }

bool YamlValue::is_map() const { return node_->IsMap(); }

bool YamlValue::is_null() const { return node_->IsNull(); }

std::vector<std::pair<std::string, YamlValue>> YamlValue::members() const {
  if (!is_map()) fail("expected lines of 'key: value' here, with a space after each colon");
  std::vector<std::pair<std::string, YamlValue>> result;
  std::vector<YamlValue> merged;
  std::set<std::string> keys;
  for (const auto& entry : *node_) {
    const int line = entry.first.Mark().line;
    const std::string key = YamlValue(entry.first, source_name_, line).text();
    YamlValue value(entry.second, source_name_, line);
    if (!keys.insert(key).second)
      throw InputError(value.key_place(), fmt::format("the key '{}' appears twice; keep one", key));
    if (key == "<<") {
      merged = value.items();
    } else {
      result.emplace_back(key, std::move(value));
    }
  }
  for (const YamlValue& source : merged) {
    for (auto& member : source.members()) {
      if (keys.insert(member.first).second) result.push_back(std::move(member));
    }
  }
  return result;
}

std::optional<YamlValue> YamlValue::find(const std::string& key) const {
  for (auto& [written, value] : members()) {
    if (plain_key(written) == key && !value.node_->IsNull()) return std::move(value);
  }
  return std::nullopt;
}

void YamlValue::allow_keys(const std::vector<std::string>& keys) const {
  const std::set<std::string> allowed(keys.begin(), keys.end());
  std::set<std::string> seen;
  for (const auto& [written, value] : members()) {
    const std::string key = plain_key(written);
    if (!allowed.contains(key)) throw InputError(value.key_place(), unknown_word("key", written, keys));
    if (!seen.insert(key).second) {
      throw InputError(value.key_place(), fmt::format("the key '{}' appears twice; keep one", key));
    }
  }
}

void YamlValue::check_version(int newest) const {
  const std::optional<YamlValue> version = find("pawl");
  if (!version) return;
  const int number = parse_integer(version->text()).value_or(0);
  if (number < 1) version->fail(fmt::format("'pawl' is the file's version; write 'pawl: {}'", newest));
  if (number > newest) {
    version->fail(
        fmt::format("this file has version {}, and this pawl reads up to {}; upgrade pawl", number, newest));
  }
}

std::vector<YamlValue> YamlValue::items() const {
  if (!node_->IsSequence()) return {*this};
  std::vector<YamlValue> result;
  for (const auto& item : *node_) result.push_back({item, source_name_, key_line_});
  return result;
}

std::vector<YamlValue> YamlValue::items_at(const std::string& key) const {
  const std::optional<YamlValue> value = find(key);
  return value ? value->items() : std::vector<YamlValue>{};
}

std::string YamlValue::text() const {
  if (node_->IsNull()) fail("a value is missing here; add one, or remove the line");
  if (!node_->IsScalar())
    fail("expected a single value here; put quotes around one that holds ': ', '[' or '{'");
  return trim(node_->Scalar());
}

std::optional<std::string> YamlValue::text_at(const std::string& key) const {
  const std::optional<YamlValue> value = find(key);
  return value ? std::optional(value->text()) : std::nullopt;
}

bool YamlValue::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(*node_, value))
    fail(fmt::format("expected true or false, found '{}'", text()));
  return value;
}

std::optional<Seconds> YamlValue::duration_at(const std::string& key) const {
  const std::optional<YamlValue> value = find(key);
  return value ? std::optional(parse_duration(value->text(), value->place())) : std::nullopt;
}

std::string YamlValue::place() const {
  // yaml-cpp places an absent value at whatever follows it, which may be on a later line.
  if (node_->IsNull() || node_->Mark().is_null()) return key_place();
  return fmt::format("{}:{}", source_name_, node_->Mark().line + 1);
}

std::string YamlValue::key_place() const { return fmt::format("{}:{}", source_name_, key_line_ + 1); }

void YamlValue::fail(const std::string& message) const { throw InputError(place(), message); }

}  // namespace pawl
