#include "runner/torchao/keys.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/text/did_you_mean.h"
#include "core/text/text.h"

namespace pawl::runner {

void check_keys(const YamlValue& map, const std::vector<std::string>& known) {
  std::vector<std::string> allowed = known;
  for (const auto& [written, value] : map.members()) {
    const auto resembles = [&word = written](const std::string& key) { return is_near_miss(word, key); };
    const std::string key = YamlValue::plain_key(written);
    if (contains(known, key) || std::ranges::any_of(known, resembles)) continue;
    warn(fmt::format("{}: the key '{}' means nothing here, and is ignored (choose from: {})",
                     value.key_place(), shorten(written, 80), join(known, ", ")));
    allowed.push_back(key);
  }
  map.allow_keys(allowed);
}

std::optional<int> whole_number(std::string_view text) {
  std::string digits = trim(text);
  std::erase(digits, '_');
  return parse_integer(digits);
}

std::optional<int> whole_number_at(const YamlValue& map, const std::string& key, int least) {
  const std::optional<YamlValue> value = map.find(key);
  if (!value) return std::nullopt;
  const std::optional<int> number = whole_number(value->text());
  if (!number || *number < least)
    value->fail(fmt::format("'{}' is '{}'; write a whole number, {} or more", key, value->text(), least));
  return number;
}

}  // namespace pawl::runner
