#include "core/results/result_file.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/io/limits.h"
#include "core/results/case_map.h"
#include "core/results/statistics.h"
#include "core/text/text.h"

namespace pawl {
namespace {

using Json = nlohmann::ordered_json;

int positive_integer(const JsonValue& value) {
  const std::int64_t number = value.integer();
  if (number < 1 || number > std::numeric_limits<int>::max()) value.fail("expected a whole number from 1 up");
  return static_cast<int>(number);
}

double from_zero_up(const JsonValue& value, const char* complaint) {
  const double number = value.number();
  if (!std::isfinite(number) || number < 0) value.fail(complaint);
  return number;
}

FunctionCost read_function(const JsonValue& object) {
  static const std::vector<std::string> keys{"name", "file", "line", "cost"};
  object.check_spelling(keys);
  return {object.at("name").text(), object.text_at("file"), read_line_number(object),
          read_cost(object.at("cost"))};
}

CaseResult read_case(const JsonValue& object) {
  static const std::vector<std::string> keys{"name",  "params", "version", "status",  "reason",
                                             "suite", "tags",   "metrics", "duration"};
  object.check_spelling(keys);
  CaseResult result{.id = read_case_id(object),
                    .reason = object.text_at("reason"),
                    .suite = object.text_at("suite"),
                    .tags = object.texts_at("tags")};
  if (const auto status = object.find("status")) result.status = status->word(kStatusWords);
  if (const auto duration = object.find("duration"))
    result.duration = Seconds(from_zero_up(*duration, "expected seconds, from 0 up"));
  if (const auto metrics = object.find("metrics")) {
    for (const auto& [name, metric] : metrics->members()) result.metrics[name] = read_metric(metric);
  }
  return result;
}

Hardware read_hardware(const JsonValue& header) {
  const std::optional<JsonValue> hardware = header.find("hardware");
  if (!hardware) return {};
  if (hardware->is_text()) return {hardware->text()};
  hardware->check_spelling({"name"});
  TextMap details = header.text_map_at("hardware");
  details.erase("name");
  return {hardware->text_at("name"), details};
}

Run read_header(const JsonValue& header) {
  header.check_spelling({"id", "project", "commit", "branch", "time", "hardware", "toolchain", "pr", "dirty",
                         "interrupted", "shard", "selection", "merged_into", "machine", "machines", "plan"});
  Run run{.id = header.text_at("id"),
          .project = header.text_at("project"),
          .commit = header.text_at("commit"),
          .branch = header.text_at("branch"),
          .hardware = read_hardware(header),
          .toolchain = header.text_map_at("toolchain"),
          .dirty = header.flag_at("dirty"),
          .interrupted = header.flag_at("interrupted"),
          .merged_into = header.text_at("merged_into"),
          .machine = header.text_at("machine")};
  if (const auto time = header.find("time")) {
    run.time = parse_timestamp(time->text());
    if (!run.time)
      time->fail(fmt::format("'{}' is not a time; write it as 2026-12-25T03:00:00Z", time->text()));
  }
  if (const auto pr = header.find("pr")) run.pr = positive_integer(*pr);
  if (const auto shard = header.find("shard")) {
    const std::string text = shard->text();
    run.shard = shard->located([&] { return Shard::parse(text, ""); });
    run.shard->plan = header.text_at("plan");
    if (const auto machines = header.find("machines")) run.shard->machines = positive_integer(*machines);
  }
  if (const auto selection = header.find("selection")) {
    selection->check_spelling({"suites", "globs", "tags", "params"});
    run.selection = {selection->texts_at("suites"), selection->texts_at("globs"), selection->texts_at("tags"),
                     selection->text_map_at("params")};
  }
  return run;
}

Run read_run(const JsonValue& file) {
  check_format_version(file, "result file", kResultFileVersion);
  file.check_spelling({"pawl", "run", "results"});
  const std::optional<JsonValue> header = file.find("run");
  Run run = header ? read_header(*header) : Run{};
  const std::vector<JsonValue> items = file.at("results").items();
  if (const auto excess = limits::case_excess(static_cast<double>(items.size())))
    file.at("results").fail(*excess);
  run.results.reserve(items.size());  // `seen` refers to the results, so they must not move.
  CaseMap<bool> seen(items.size());
  for (const JsonValue& item : items) {
    run.results.push_back(read_case(item));
    const CaseId& id = run.results.back().id;
    if (!seen.add(id).second) {
      item.fail(fmt::format("the case {} appears twice; give each its own name or params", id.label()));
    }
  }
  return run;
}

template <typename Collection>
void set_unless_empty(Json& object, const char* key, const Collection& value) {
  if (!value.empty()) object[key] = value;
}

Json metric_json(const Metric& metric) {
  Json object{{"unit", metric.unit}};
  if (metric.better) object["better"] = kBetterWords.name(*metric.better);
  object["value"] = json_number(metric.value);
  if (metric.exact) object["exact"] = *metric.exact;
  if (metric.tolerance) object["tolerance"] = json_number(metric.tolerance);
  if (metric.derived) object["derived"] = true;
  if (metric.margin) object["margin"] = json_number(metric.margin);
  if (metric.resolution) object["resolution"] = json_number(metric.resolution);
  set_unless_empty(object, "suite", metric.suite);
  if (metric.bound) object["bound"] = json_number(metric.bound);
  for (const double sample : metric.samples) object["samples"].push_back(json_number(sample));
  for (const FunctionCost& function : metric.functions) {
    Json& item = object["functions"].emplace_back(Json{{"name", function.name}});
    set_unless_empty(item, "file", function.file);
    if (function.line != 0) item["line"] = function.line;
    item["cost"] = json_number(function.cost);
  }
  return object;
}

Json case_json(const CaseResult& result) {
  Json object = json_object(9);
  write_case_id(result.id, object);
  object["status"] = kStatusWords.name(result.status);
  set_unless_empty(object, "reason", result.reason);
  set_unless_empty(object, "suite", result.suite);
  set_unless_empty(object, "tags", result.tags);
  if (result.duration) object["duration"] = json_number(result.duration->count());
  object["metrics"] = Json::object();
  for (const auto& [name, metric] : result.metrics) object["metrics"][name] = metric_json(metric);
  return object;
}

Json header_json(const Run& run) {
  Json header = Json::object();
  set_unless_empty(header, "id", run.id);
  set_unless_empty(header, "project", run.project);
  set_unless_empty(header, "commit", run.commit);
  set_unless_empty(header, "branch", run.branch);
  if (run.time) header["time"] = format_timestamp(*run.time);
  if (!run.hardware.name.empty() || !run.hardware.details.empty())
    header["hardware"]["name"] = run.hardware.key();
  for (const auto& [key, value] : run.hardware.details) header["hardware"][key] = value;
  set_unless_empty(header, "toolchain", run.toolchain);
  if (run.pr) header["pr"] = *run.pr;
  if (run.dirty) header["dirty"] = true;
  if (run.interrupted) header["interrupted"] = true;
  set_unless_empty(header, "merged_into", run.merged_into);
  set_unless_empty(header, "machine", run.machine);
  if (run.shard) {
    header["shard"] = run.shard->text();
    set_unless_empty(header, "plan", run.shard->plan);
    if (run.shard->machines != 1) header["machines"] = run.shard->machines;
  }
  Json selection;
  set_unless_empty(selection, "suites", run.selection.suites);
  set_unless_empty(selection, "globs", run.selection.globs);
  set_unless_empty(selection, "tags", run.selection.tags);
  set_unless_empty(selection, "params", run.selection.params);
  set_unless_empty(header, "selection", selection);
  return header;
}

std::vector<std::string> case_lines(const Run& run) {
  std::vector<std::string> lines;
  lines.reserve(run.results.size());
  for (const CaseResult& result : run.results) lines.push_back(dump_json(case_json(result)));
  return lines;
}

}  // namespace

void check_format_version(const JsonValue& document, const std::string& kind, int newest) {
  if (!document.is_object() || !document.find("pawl")) {
    document.fail(fmt::format("this is not a pawl {}, which starts {{\"pawl\": {}, …", kind, newest));
  }
  const JsonValue version = document.at("pawl");
  if (positive_integer(version) > newest) {
    version.fail(fmt::format("this {} has version {}, and this pawl reads up to {}; upgrade pawl", kind,
                             version.integer(), newest));
  }
}

CaseId read_case_id(const JsonValue& object) {
  CaseId id{object.at("name").text(), object.text_map_at("params")};
  if (id.name.empty()) object.at("name").fail("the name is empty; give the case one");
  if (const auto excess = limits::name_excess("case", limits::label_bytes(id.name, id.params)))
    object.fail(*excess);
  if (const auto version = object.find("version")) id.version = positive_integer(*version);
  return id;
}

void write_case_id(const CaseId& id, Json& object) {
  object["name"] = id.name;
  object["params"] = id.params;
  if (id.version != 1) object["version"] = id.version;
}

int read_line_number(const JsonValue& object) {
  const std::optional<JsonValue> line = object.find("line");
  return line && line->integer() != 0 ? positive_integer(*line) : 0;
}

double read_cost(const JsonValue& value) { return from_zero_up(value, "expected a count from 0 up"); }

Metric read_metric(const JsonValue& object) {
  static const std::vector<std::string> keys{"unit",    "better", "value",      "samples",
                                             "exact",   "bound",  "functions",  "tolerance",
                                             "derived", "margin", "resolution", "suite"};
  object.check_spelling(keys);
  Metric metric{.unit = object.text_at("unit"),
                .bound = object.number_at("bound"),
                .derived = object.flag_at("derived")};
  if (const auto tolerance = object.find("tolerance")) {
    metric.tolerance = from_zero_up(
        *tolerance, "expected a fraction from 0 up, such as 0.05, or decibels for a metric in dB");
  }
  if (const auto margin = object.find("margin"))
    metric.margin = from_zero_up(*margin, "expected a number from 0 up");
  metric.suite = object.text_at("suite");
  if (const auto step = object.find("resolution"))
    metric.resolution = from_zero_up(*step, "expected a number from 0 up");
  if (const auto better = object.find("better")) metric.better = better->word(kBetterWords);
  if (const auto exact = object.find("exact")) metric.exact = exact->boolean();
  for (const JsonValue& sample : object.items_at("samples")) metric.samples.push_back(sample.number());
  for (const JsonValue& item : object.items_at("functions")) metric.functions.push_back(read_function(item));
  if (const auto value = object.find("value")) {
    metric.value = value->number();
  } else if (!metric.samples.empty() && !object.has("value") &&
             std::all_of(metric.samples.begin(), metric.samples.end(),
                         [](double x) { return std::isfinite(x); })) {
    metric.value = median(metric.samples);
  }
  return metric;
}

std::vector<Run> read_result_file(const JsonValue& document) {
  if (!document.is_array()) return {read_run(document)};
  std::vector<Run> runs;
  for (const JsonValue& item : document.items()) runs.push_back(read_run(item));
  if (runs.empty()) document.fail("the list holds no result file");
  return runs;
}

// Each case takes one line, so that the file reads well in a diff and samples do not take a line each.
std::string result_file_text(const Run& run) {
  return fmt::format("{{\"pawl\": {},\n \"run\": {},\n \"results\": [\n  {}\n ]}}\n", kResultFileVersion,
                     dump_json(header_json(run)), join(case_lines(run), ",\n  "));
}

std::string result_file_text(const std::vector<Run>& runs) {
  if (runs.size() == 1) return result_file_text(runs.front());
  std::vector<std::string> files;
  files.reserve(runs.size());
  for (const Run& run : runs) files.push_back(trim(result_file_text(run)));
  return "[" + join(files, ",\n") + "]\n";
}

std::string run_id(const Run& run) {
  if (!run.id.empty()) return run.id;
  Json header = header_json(run);
  // The same file recorded from another branch is the same run.
  header.erase("branch");
  std::vector<std::string> lines = case_lines(run);
  std::sort(lines.begin(), lines.end());
  return sha256_hex(dump_json(header) + join(lines, "\n")).substr(0, 32);
}

}  // namespace pawl
