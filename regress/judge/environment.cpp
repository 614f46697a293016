#include "regress/judge/environment.h"

#include <fmt/core.h>

#include "core/text/text.h"

namespace pawl::judge {

std::string toolchain_change(const Run& base, const Run& head) {
  std::vector<std::string> changes;
  for (const auto& [part, version] : head.toolchain) {
    const auto before = base.toolchain.find(part);
    if (before != base.toolchain.end() && before->second != version) {
      changes.push_back(fmt::format("{} {} → {}", part, before->second, version));
    }
  }
  return join(changes, ", ");
}

bool same_hardware(const Run& base, const Run& head) {
  return base.hardware.name.empty() || head.hardware.name.empty() || base.hardware.name == head.hardware.name;
}

}  // namespace pawl::judge
