#include "core/config/hardware_aliases.h"

#include <fmt/core.h>

#include "core/results/gpu_key.h"
#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {

HardwareAliases HardwareAliases::read(const YamlValue& map) {
  if (!map.is_map()) map.fail("give each name its keys, as in 'hardware_aliases: {NAME: [KEY, KEY]}'");
  HardwareAliases aliases;
  for (const auto& member : map.members()) {
    const std::string& name = member.first;
    const auto join_to_name = [&](const std::string& key, const YamlValue& where) {
      if (key.empty() || key.find_first_of("*?") != std::string::npos)
        where.fail(
            fmt::format("'{}' is not a hardware key; write it in full, as `pawl history` shows it", key));
      const std::string& owner = aliases.name_by_key.try_emplace(nominal_key(key), name).first->second;
      if (owner != name) {
        where.fail(fmt::format("'{}' belongs to both '{}' and '{}'; list all of their keys under one name",
                               key, owner, name));
      }
    };
    join_to_name(name, member.second);
    for (const YamlValue& key : member.second.items()) join_to_name(key.text(), key);
  }
  return aliases;
}

std::string HardwareAliases::name_of(const std::string& key) const {
  const std::string nominal = nominal_key(key);
  const auto found = name_by_key.find(nominal);
  return found == name_by_key.end() ? nominal : found->second;
}

std::vector<std::string> HardwareAliases::keys_of(const std::string& name) const {
  std::vector<std::string> keys{name_of(name)};
  for (const auto& [key, joined] : name_by_key) {
    if (joined == keys.front() && key != joined) keys.push_back(key);
  }
  for (const std::string& key : std::vector(keys)) {
    for (const std::string& reported : reported_keys(key)) add_once(keys, reported);
  }
  return keys;
}

void HardwareAliases::apply(Hardware& hardware) const {
  const std::string key = hardware.key();
  hardware.name = name_of(key);
  hardware.measured_as = hardware.name == key ? "" : key;
}

}  // namespace pawl
