// The `expectations` of pawl.yml: what is known about a case on some hardware.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/clock.h"

namespace pawl {

class YamlValue;

struct Expectation {
  std::string match = "*";     // A glob on the case's name or label.
  std::string hardware = "*";  // A glob.
  std::string reason;
  std::optional<bool> skip;
  std::optional<std::vector<Status>> fails;  // The failures that are expected; none for `fails: false`.
  std::optional<Seconds> timeout;
  std::optional<double> accuracy_multiplier;
  std::map<std::string, double> counts;  // By metric.
  std::string place;

  // Throws InputError.
  [[nodiscard]] static Expectation read(const YamlValue& entry);
  // Returns "pawl.yml:12: the reason", or the place alone.
  [[nodiscard]] std::string citation() const;
};

// What the expectations say about one case on one hardware. The pointers lead to the expectations that
// decide.
struct Expected {
  const Expectation* skip = nullptr;     // Null if the case runs.
  const Expectation* failure = nullptr;  // Null if the case should pass.
  std::optional<Seconds> timeout;
  double accuracy_multiplier = 1;
  std::map<std::string, const Expectation*> counts;

  [[nodiscard]] bool allows(Status failed) const;
};

// For each field, and for each count, the last matching entry that sets it wins.
[[nodiscard]] Expected expected_of(const std::vector<Expectation>& expectations, const CaseId& id,
                                   const std::string& hardware);

}  // namespace pawl
