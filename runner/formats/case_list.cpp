#include "runner/formats/case_list.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/case_map.h"
#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

bool is_key(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

// Drops the metrics that are not numbers. A case's main metric stays, so that the judge can say that the case
// has stopped measuring.
void leave_out_non_finite(CaseResult& result, ResultText& source) {
  for (auto metric = result.metrics.begin(); metric != result.metrics.end();) {
    const std::string& name = metric->first;
    if (std::isfinite(metric->second.value) || result.metrics.size() == 1 || name == "time" ||
        name == "instructions" || name == "error") {
      ++metric;
      continue;
    }
    source.warn(0, fmt::format("{} of {} is not a number, and is left out", name, result.id.label()));
    metric = result.metrics.erase(metric);
  }
}

}  // namespace

CaseResult& CaseList::add(CaseId id, TextMap tie_breakers, std::size_t line) {
  const std::size_t bytes = limits::label_bytes(id.name, id.params);
  if (const auto excess = limits::name_excess("case", bytes))
    source_.fail(line, fmt::format("case number {}: {}", cases_.size() + 1, *excess));
  if (const auto excess = tally_.add(1, bytes + limits::label_bytes("", tie_breakers)))
    source_.fail(line, *excess);
  tie_breakers_.push_back(std::move(tie_breakers));
  return cases_.emplace_back(CaseResult{.id = std::move(id)});
}

void CaseList::break_ties(const std::vector<std::size_t>& alike) {
  std::size_t described = 0;
  std::map<std::pair<std::string, std::string>, std::size_t> holders;
  for (const std::size_t index : alike) {
    if (!tie_breakers_[index].empty()) ++described;
    for (const auto& entry : tie_breakers_[index]) ++holders[entry];
  }
  for (const std::size_t index : alike) {
    for (const auto& entry : tie_breakers_[index]) {
      if (!entry.second.empty() && holders[entry] < described) cases_[index].id.params.insert(entry);
    }
  }
}

CaseList::Ties CaseList::ties() const {
  CaseMap<std::size_t> firsts(cases_.size());
  Ties by_first;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    const std::size_t first = firsts.add(cases_[index].id, index).first;
    if (first != index) by_first.try_emplace(first, 1, first).first->second.push_back(index);
  }
  return by_first;
}

Run CaseList::finish(Run run) {
  const Ties groups = ties();
  for (const auto& [first, alike] : groups) break_ties(alike);
  const bool has_ties = !groups.empty();
  std::map<CaseId, int> occurrences;
  run.results.reserve(cases_.size());
  for (CaseResult& result : cases_) {
    if (result.id.name.empty())
      source_.fail(0, fmt::format("case number {} has no name; give it one", run.results.size() + 1));
    while (has_ties) {
      const int occurrence = ++occurrences[result.id];
      if (occurrence == 1) break;
      if (occurrence == 2) {
        source_.warn(0, fmt::format("several cases are named {}, and only their order tells them apart; "
                                    "give each its own name",
                                    result.id.label()));
      }
      std::string& number = result.id.params["occurrence"];
      number += fmt::format("{}{}", number.empty() ? "" : ".", occurrence);
    }
    leave_out_non_finite(result, source_);
    run.results.push_back(std::move(result));
  }
  return run;
}

std::vector<Run> run_of_documents(ResultText& source, bool (*is_wanted)(const JsonValue&),
                                  const std::function<void(const JsonValue&, CaseList&, Run&)>& read) {
  const std::vector<JsonValue> documents = source.take_documents(is_wanted);
  if (documents.empty()) return {};
  std::vector<Run> runs(1);
  CaseList cases(source);
  for (const JsonValue& document : documents) read(document, cases, runs.front());
  runs.front() = cases.finish(std::move(runs.front()));
  return runs;
}

CaseId split_parameters(std::string_view name, char separator) {
  TextMap params;
  for (std::size_t slash = name.rfind('/'); slash != npos && slash > 0; slash = name.rfind('/')) {
    const std::string_view part = name.substr(slash + 1);
    const std::size_t mark = part.find(separator);
    if (mark == npos || mark != part.rfind(separator) || !is_key(part.substr(0, mark))) break;
    if (!params.emplace(part.substr(0, mark), part.substr(mark + 1)).second) break;
    name = name.substr(0, slash);
  }
  return {std::string(name), std::move(params)};
}

Metric duration(double value, std::string_view unit) {
  if (unit.ends_with("/op") || unit.ends_with("/iter")) unit = unit.substr(0, unit.rfind('/'));
  return {.unit = std::string(unit), .value = value, .better = Better::lower};
}

Metric rate(double value, std::string unit) {
  return {.unit = std::move(unit), .value = value, .better = Better::higher};
}

Metric bare_metric(std::string_view name, double value) {
  if (lower(name).find("instruction") == npos) return {.value = value};
  return {.unit = "count", .value = value, .better = Better::lower, .exact = true};
}

bool add_sample(CaseResult& result, const std::string& name, const Metric& sample) {
  Metric& metric = result.metrics.try_emplace(name, sample).first->second;
  const std::optional<double> factor = conversion_factor(sample.unit, metric.unit);
  if (factor) metric.samples.push_back(sample.value * *factor);
  return factor.has_value();
}

void take_median(Metric& metric) {
  if (metric.samples.empty()) return;
  const bool is_finite =
      std::ranges::all_of(metric.samples, [](double sample) { return std::isfinite(sample); });
  if (!is_finite) metric.samples.clear();
  metric.value = median(metric.samples);
}

void take_medians(CaseResult& result) {
  for (auto& entry : result.metrics) take_median(entry.second);
}

void mark(CaseResult& result, Status status, const std::string& reason) {
  if (is_failure(result.status) || result.status == status) return;
  result.status = status;
  result.reason = reason;
}

}  // namespace pawl::runner
