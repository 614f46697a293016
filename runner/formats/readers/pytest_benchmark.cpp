// pytest-benchmark's JSON, written by --benchmark-json or saved by --benchmark-save.
#include <algorithm>

#include "core/text/text.h"
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"

namespace pawl::runner {
namespace {

constexpr std::size_t kLongestParameter = 60;

bool is_pytest_benchmark(const JsonValue& document) {
  return has_row_with(document, "benchmarks", {"stats"}) ||
         (document.has("machine_info") && document.has("benchmarks") && document.at("benchmarks").is_array());
}

// An object is written as its repr, which can hold an address that changes from run to run.
bool is_steady(const JsonValue& value) {
  if (value.is_null() || value.is_object() || value.is_array()) return false;
  const std::string text = value.text();
  return text.size() <= kLongestParameter && !text.starts_with("UNSERIALIZABLE");
}

// The text in the brackets is kept as `id`, unless it is only the values again.
CaseId id_of(const JsonValue& row) {
  const std::string full_name = row.at(row.has("fullname") ? "fullname" : "name").text();
  const std::size_t open = full_name.find('[', full_name.find("::") == npos ? 0 : full_name.find("::"));
  if (open == npos || open == 0 || !full_name.ends_with(']')) return {full_name};
  CaseId id{full_name.substr(0, open)};
  const std::string brackets = full_name.substr(open + 1, full_name.size() - open - 2);
  std::vector<std::string> values;
  if (const std::optional<JsonValue> params = row.find("params")) {
    for (const auto& [key, value] : params->members()) {
      if (!is_steady(value)) continue;
      id.params[key] = value.text();
      for (std::string& part : split(lower(value.text()), '-')) values.push_back(std::move(part));
    }
  }
  std::vector<std::string> parts = split(lower(brackets), '-');
  std::ranges::sort(parts);
  std::ranges::sort(values);
  if (parts != values) id.params[id.params.contains("id") ? "test_id" : "id"] = brackets;
  return id;
}

Metric time_of(const JsonValue& stats) {
  Metric time = duration(number_in(stats, stats.has("median") ? "median" : "mean"), "s");
  const std::vector<JsonValue> data = stats.items_at("data");
  // A list that someone has shortened is not the samples.
  if (stats.number_at("rounds").value_or(data.size()) != static_cast<double>(data.size())) return time;
  for (const JsonValue& sample : data) {
    if (sample.is_text() && !parse_number(sample.text())) return duration(time.value, "s");
    time.samples.push_back(sample.number());
  }
  return time;
}

Run header_of(const JsonValue& document) {
  Run run{.time = parse_timestamp(document.text_at("datetime"))};
  if (const std::optional<JsonValue> machine = document.find("machine_info");
      machine && machine->has("python_version"))
    run.toolchain["python"] = machine->text_at("python_version");
  const std::optional<JsonValue> commit = document.find("commit_info");
  // Outside a repository, the id is a word.
  if (!commit || commit->text_at("id").size() < 40) return run;
  run.commit = commit->text_at("id");
  run.dirty = commit->flag_at("dirty");
  if (!commit->text_at("branch").starts_with('(')) run.branch = commit->text_at("branch");
  return run;
}

}  // namespace

std::vector<Run> read_pytest_benchmark(ResultText& source) {
  std::vector<Run> runs;
  for (const JsonValue& document : source.take_documents(is_pytest_benchmark)) {
    CaseList cases(source);
    for (const JsonValue& row : document.at("benchmarks").items())
      cases.add(id_of(row), {{"id", row.text_at("param")}}).metrics["time"] = time_of(row.at("stats"));
    runs.push_back(cases.finish(header_of(document)));
  }
  return runs;
}

}  // namespace pawl::runner
