// The `alerts` of pawl.yml, as docs/alerts.md describes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/receivers.h"
#include "core/config/tolerances.h"
#include "core/results/run.h"

namespace pawl {

struct AlertRule {
  std::string match = "*";  // Globs: on the case's name or label, the metric and the hardware.
  std::string metric = "*";
  std::string hardware = "*";
  std::optional<Tolerance> threshold;
  std::optional<std::vector<std::string>> receivers;

  // Throws InputError.
  [[nodiscard]] static AlertRule read(const YamlValue& entry, const std::vector<Receiver>& known);
};

// What the rules say about one series.
struct AlertPolicy {
  std::optional<double> threshold;  // A fraction; for a metric in dB, decibels.
  std::optional<std::vector<std::string>> receivers;
};

// For each field, the last matching rule that sets it wins. `unit` is the unit of the series.
[[nodiscard]] AlertPolicy alert_rule_for(const std::vector<AlertRule>& rules, const SeriesId& series,
                                         std::string_view unit);

}  // namespace pawl
