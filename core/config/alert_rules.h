// The `alerts` of pawl.yml, as docs/alerts.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/receivers.h"
#include "core/results/run.h"

namespace pawl {

struct AlertRule {
  std::string match = "*";  // Globs: on the case's name or label, the metric and the hardware.
  std::string metric = "*";
  std::string hardware = "*";
  std::optional<double> threshold;  // A fraction; for `sqnr`, decibels.
  std::optional<std::vector<std::string>> receivers;

  // Throws InputError.
  [[nodiscard]] static AlertRule read(const YamlValue& entry, const std::vector<Receiver>& known);
};

// For each field, the last matching rule that sets it wins.
[[nodiscard]] AlertRule alert_rule_for(const std::vector<AlertRule>& rules, const SeriesId& series);

}  // namespace pawl
