#include "core/config/expectations.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {
namespace {

std::vector<Status> read_failures(const YamlValue& value) {
  std::vector<Status> failures;
  for (const YamlValue& item : value.items()) {
    const std::string word = lower(item.text());
    if (contains({"false", "no", "off"}, word)) continue;
    if (contains({"true", "yes", "on"}, word)) return {Status::inaccurate, Status::failed, Status::timeout};
    if (!contains({"inaccurate", "failed", "timeout"}, word))
      item.fail(unknown_word("failure", item.text(), {"true", "false", "inaccurate", "failed", "timeout"}));
    failures.push_back(kStatusWords.parse(word));
  }
  return failures;
}

double read_multiplier(const YamlValue& value) {
  std::string text = lower(value.text());
  if (text.ends_with('x')) text.pop_back();
  const double multiplier = parse_number(trim(text)).value_or(0);
  if (multiplier <= 0)
    value.fail(fmt::format("'{}' is not a multiplier; write a number above zero, such as 2.5", value.text()));
  return multiplier;
}

std::map<std::string, double> read_counts(const YamlValue& map) {
  if (!map.is_map()) map.fail("name the metric of each count, as in 'counts: {graph_breaks: 2}'");
  std::map<std::string, double> counts;
  for (const auto& [metric, value] : map.members()) {
    const double count = parse_number(value.text()).value_or(-1);
    if (count < 0 || count != std::floor(count))
      value.fail(
          fmt::format("'{}' is not a count of {}; write a whole number, such as 2", value.text(), metric));
    counts[metric] = count;
  }
  return counts;
}

}  // namespace

Expectation Expectation::read(const YamlValue& entry) {
  entry.allow_keys(
      {"match", "hardware", "reason", "skip", "fails", "timeout", "accuracy_multiplier", "counts"});
  Expectation read{.match = entry.text_at("match").value_or("*"),
                   .hardware = entry.text_at("hardware").value_or("*"),
                   .reason = entry.text_at("reason").value_or(""),
                   .timeout = entry.duration_at("timeout"),
                   .place = entry.place()};
  if (const auto value = entry.find("skip")) read.skip = value->boolean();
  if (const auto value = entry.find("fails")) read.fails = read_failures(*value);
  if (const auto value = entry.find("accuracy_multiplier"))
    read.accuracy_multiplier = read_multiplier(*value);
  if (const auto value = entry.find("counts")) read.counts = read_counts(*value);
  if (!read.skip && !read.fails && !read.timeout && !read.accuracy_multiplier && read.counts.empty())
    entry.fail("this expectation sets nothing; give it skip, fails, timeout, accuracy_multiplier or counts");
  if (!entry.find("match") && !entry.find("hardware"))
    entry.fail("this expectation names no case; add 'match: NAME', or 'match: \"*\"' for every case");
  return read;
}

std::string Expectation::citation() const {
  return reason.empty() ? place : fmt::format("{}: {}", place, reason);
}

bool Expected::allows(Status failed) const {
  return failure != nullptr && std::count(failure->fails->begin(), failure->fails->end(), failed) > 0;
}

Expected expected_of(const std::vector<Expectation>& expectations, const CaseId& id,
                     const std::string& hardware) {
  Expected expected;
  for (const Expectation& entry : expectations) {
    if (!glob_match(entry.hardware, hardware) || !id.matches(entry.match)) continue;
    if (entry.skip) expected.skip = *entry.skip ? &entry : nullptr;
    if (entry.fails) expected.failure = entry.fails->empty() ? nullptr : &entry;
    if (entry.timeout) expected.timeout = entry.timeout;
    if (entry.accuracy_multiplier) expected.accuracy_multiplier = *entry.accuracy_multiplier;
    for (const auto& count : entry.counts) expected.counts[count.first] = &entry;
  }
  return expected;
}

}  // namespace pawl
