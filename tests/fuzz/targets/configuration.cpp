// pawl.yml, with its rules, expectations, receivers and aliases, and pawl-accepted.yml.
#include <cmath>

#include "core/config/acceptances.h"
#include "core/config/config.h"
#include "core/io/files.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

void read_config(const std::string& bytes) {
  const Config config = parse_config(decode_text(bytes), kInput);
  const SeriesId series{"xeon", {"softmax", {{"n", "8"}}}, "time"};
  const Policy policy = policy_for(config.rules, series.id, series.metric, {});
  for (const double tolerance : {policy.tolerance, policy.paired_tolerance,
                                 alert_rule_for(config.alerts, series, "ns").threshold.value_or(0)})
    require(std::isfinite(tolerance) && tolerance >= 0, "a tolerance is a number from 0 up");
  require(expected_of(config.expectations, series.id, series.hardware).accuracy_multiplier > 0,
          "a multiplier is above 0");
  for (const auto& [key, name] : config.hardware_aliases.name_by_key)
    require(config.hardware_aliases.name_of(name) == name, "an alias leads to no other");
}

void read_acceptances(const std::string& bytes) {
  const std::string text = decode_text(bytes);
  std::vector<Acceptance> none;
  // The call below must cope with a broken file too.
  mark_already_in_base(none, text);
  std::vector<Acceptance> acceptances = parse_acceptances(text, kInput);
  mark_already_in_base(acceptances, text);
  for (const Acceptance& acceptance : acceptances) {
    require(acceptance.already_in_base, "a file that has not changed accepts nothing");
    const std::vector<Acceptance> again =
        read_back(acceptance.line(), [](const std::string& own) { return parse_acceptances(own, kInput); });
    require(again.size() == 1 &&
                again[0].covers({acceptance.hardware, {acceptance.cases.front()}, acceptance.metric}),
            "a written line covers what it was written for");
  }
}

}  // namespace

Parsers configuration_parsers() { return {{'c', read_config}, {'a', read_acceptances}}; }

}  // namespace pawl::fuzz
