// Reads YAML that people write. Every accessor checks the kind, and its error names the file and line.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/text/clock.h"

namespace YAML {
class Node;
}

namespace pawl {

class YamlValue {
 public:
  // Empty text is a map with no keys. Throws InputError.
  [[nodiscard]] static YamlValue parse(const std::string& text, const std::string& source_name);

  // Spells a key as find() and allow_keys() compare it.
  [[nodiscard]] static std::string plain_key(const std::string& key);

  [[nodiscard]] bool is_map() const;
  [[nodiscard]] bool is_null() const;

  // Returns the members in order, with their keys as written and with "<<" merged.
  [[nodiscard]] std::vector<std::pair<std::string, YamlValue>> members() const;
  // find() and allow_keys() ignore letter case and take "-" for "_". A key with no value is absent.
  [[nodiscard]] std::optional<YamlValue> find(const std::string& key) const;
  void allow_keys(const std::vector<std::string>& keys) const;
  // Refuses a "pawl" key above `newest`. A file without one has version 1.
  void check_version(int newest) const;

  // A single value counts as a list of one.
  [[nodiscard]] std::vector<YamlValue> items() const;
  [[nodiscard]] std::vector<YamlValue> items_at(const std::string& key) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<std::string> text_at(const std::string& key) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::optional<Seconds> duration_at(const std::string& key) const;

  template <typename Words>
  [[nodiscard]] auto word_at(const std::string& key, const Words& words) const {
    const std::optional<YamlValue> value = find(key);
    return value ? std::optional(words.parse(value->text(), value->place())) : std::nullopt;
  }

  // Gives a place such as "pawl.yml:12".
  [[nodiscard]] std::string place() const;
  // Gives the place of the key that this value belongs to.
  [[nodiscard]] std::string key_place() const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  YamlValue(const YAML::Node& node, std::string source_name, int key_line);

  std::shared_ptr<const YAML::Node> node_;
  std::string source_name_;
  int key_line_;
};

}  // namespace pawl
