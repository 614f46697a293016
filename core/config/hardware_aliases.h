// The `hardware_aliases` of pawl.yml: measured keys that count as one hardware. The keys that drivers have
// given one model of GPU count as one without an alias.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl {

class YamlValue;

struct HardwareAliases {
  TextMap name_by_key;  // No name is also a key of another name.

  // Throws InputError.
  [[nodiscard]] static HardwareAliases read(const YamlValue& map);

  // Returns the name that the key is joined under, or else the key.
  [[nodiscard]] std::string name_of(const std::string& key) const;
  // Returns every key that counts as `name`, with their common name first.
  [[nodiscard]] std::vector<std::string> keys_of(const std::string& name) const;
  // Renames the hardware, and keeps its measured key for result files and the store.
  void apply(Hardware& hardware) const;
};

}  // namespace pawl
