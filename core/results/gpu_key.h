// A GPU's hardware key, such as "a100-sxm4-80gb-40gib-mig-3g.40gb".
//
// A driver keeps back up to a tenth of a card's memory, and each reports another amount: one H200 has 139.8
// GiB to CUDA and 140.4 to nvidia-smi. So the key has the size that the card is sold with.
#pragma once

#include <string>
#include <vector>

namespace pawl {

struct GpuIdentity {
  std::string model;
  double memory_bytes = 0;
  std::string mig;

  [[nodiscard]] std::string key() const;
};

// Stored runs may have a GPU's key with the size that its driver reported. Any other key is returned as it
// is.
[[nodiscard]] std::string nominal_key(const std::string& key);
// Returns the other keys of which `key` is the nominal one.
[[nodiscard]] std::vector<std::string> reported_keys(const std::string& key);

}  // namespace pawl
