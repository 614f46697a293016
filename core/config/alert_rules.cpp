#include "core/config/alert_rules.h"

#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {

AlertRule AlertRule::read(const YamlValue& entry, const std::vector<Receiver>& known) {
  if (!entry.is_map())
    entry.fail("write each entry of 'alerts' as a rule, such as {metric: time, threshold: 10%}");
  entry.allow_keys({"match", "metric", "hardware", "threshold", "receivers"});
  AlertRule rule{.match = entry.text_at("match").value_or("*"),
                 .metric = entry.text_at("metric").value_or("*"),
                 .hardware = entry.text_at("hardware").value_or("*")};
  if (const auto value = entry.find("threshold"))
    rule.threshold = Tolerance::parse(value->text(), rule.metric, value->place());
  if (const auto list = entry.find("receivers")) {
    std::vector<std::string> names;
    for (const YamlValue& name : list->items())
      add_once(names, receiver_named(known, name.text(), name.place()).name);
    rule.receivers = names;
  }
  if (!rule.threshold && !rule.receivers)
    entry.fail("this rule sets nothing; give it a threshold or receivers");
  return rule;
}

AlertPolicy alert_rule_for(const std::vector<AlertRule>& rules, const SeriesId& series,
                           std::string_view unit) {
  AlertPolicy merged;
  for (const AlertRule& rule : rules) {
    if (!glob_match(rule.metric, series.metric) || !glob_match(rule.hardware, series.hardware) ||
        !series.id.matches(rule.match))
      continue;
    if (rule.threshold && rule.threshold->fits(rule.metric, series.metric, unit))
      merged.threshold = rule.threshold->amount;
    if (rule.receivers) merged.receivers = rule.receivers;
  }
  return merged;
}

}  // namespace pawl
