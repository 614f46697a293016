#include "dashboard_export/hud/hud.h"

#include <fmt/core.h>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "dashboard_export/hud/values.h"
#include "regress/notify/http.h"
#include "regress/notify/retry.h"
#include "regress/report/table.h"

namespace pawl::dashboard {
namespace {

using Json = nlohmann::ordered_json;

std::optional<std::uint64_t> id_variable(const std::string& name) {
  const std::optional<std::string> text = environment_variable(name);
  if (!text) return std::nullopt;
  std::uint64_t id = 0;
  const char* const end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, id);
  if (error != std::errc{} || stop != end) {
    throw InputError(name,
                     fmt::format("'{}' is not an id; set a whole number or unset it", shorten(*text, 40)));
  }
  // To the uploader, 0 means that there is no id.
  return id == 0 ? std::nullopt : std::optional(id);
}

std::string value_or(const TextMap& map, const std::string& key, const std::string& fallback) {
  const auto found = map.find(key);
  return found == map.end() ? fallback : found->second;
}

std::string backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : text) {
    if (byte == '\\' || special.find(byte) != std::string_view::npos) result += '\\';
    result += byte;
  }
  return result;
}

// The case's label, escaped so that no two cases share one: the HUD tells series apart by little else.
std::string model_name(const CaseId& id) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : id.params)
    parts.push_back(backslashed(key, ",=") + '=' + backslashed(value, ",="));
  if (id.version != 1) parts.push_back(fmt::format("v{}", id.version));
  return backslashed(id.name, "[") + (parts.empty() ? "" : '[' + join(parts, ",") + ']');
}

std::string torch_dtype(const CaseId& id) {
  static const TextMap names{
      {"fp64", "float64"}, {"fp32", "float32"}, {"fp16", "float16"}, {"bf16", "bfloat16"}};
  const std::string dtype = value_or(id.params, "dtype", "unknown");
  return value_or(names, dtype, dtype);
}

std::string benchmark_name(const HudContext& context) {
  return context.benchmark_name.empty() ? "pawl" : context.benchmark_name;
}

// A key in a record overrides the upload action's own value, so what is not known is left out.
Json run_fields(const Run& run, const HudContext& context) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(run.time.value_or(now()).time_since_epoch());
  Json fields{{"timestamp", std::max<std::int64_t>(seconds.count(), 0)},
              {"schema_version", "v3"},
              {"name", benchmark_name(context)}};
  const std::string& repository = context.repository.empty() ? run.project : context.repository;
  if (!repository.empty()) fields["repo"] = repository;
  if (!run.branch.empty()) {
    fields["head_branch"] =
        run.pr || run.branch.starts_with("refs/") ? run.branch : "refs/heads/" + run.branch;
  }
  if (!run.commit.empty()) fields["head_sha"] = run.commit;
  if (context.workflow_id) fields["workflow_id"] = *context.workflow_id;
  if (context.run_attempt) fields["run_attempt"] = *context.run_attempt;
  if (context.job_id) fields["job_id"] = *context.job_id;
  fields["dependencies"] = Json::object();
  for (const auto& [tool, version] : run.toolchain) fields["dependencies"][tool] = {{"version", version}};
  return fields;
}

Json runner_json(const Hardware& hardware, const std::string& device) {
  Json runner{{"name", device}, {"type", hardware.name}, {"cpu_info", value_or(hardware.details, "cpu", "")}};
  for (const auto& [field, detail] : {std::pair{"cpu_count", "cores"}, {"avail_mem_in_gb", "memory_gib"}}) {
    const double number = parse_number(value_or(hardware.details, detail, "")).value_or(-1);
    if (number >= 0 && number <= UINT32_MAX) runner[field] = std::llround(number);
  }
  runner["extra_info"] = hardware.details;
  return runner;
}

// A model has passes only in training, and its forward pass there keeps what the backward pass needs.
bool is_training(const CaseResult& result) {
  const std::string pass = value_or(result.id.params, "pass", "");
  return pass == "backward" || pass == "step" || (!pass.empty() && contains(result.tags, "model")) ||
         (result.id.name + '_').find("_backward_") != std::string::npos;
}

void add_case_fields(Json& record, const Run& run, const CaseResult& result, const HudContext& context) {
  const CaseId& id = result.id;
  const std::string device = value_or(id.params, "device", "cpu");
  const std::string mode = value_or(id.params, "mode", "default");
  TextMap extra_info{{"device", device},
                     {"arch", run.hardware.name},
                     {"operator_name", id.name},
                     {"use_compile", mode == "compiled" ? "true" : "false"}};
  // The HUD's page for language models reads this key, and takes a case that lacks it for compiled.
  extra_info["compile"] = extra_info.at("use_compile");
  if (id.params.contains("compile_mode")) extra_info["torch_compile_mode"] = id.params.at("compile_mode");
  if (!result.suite.empty()) extra_info["suite"] = result.suite;
  if (run.pr) extra_info["pr"] = std::to_string(*run.pr);
  if (run.dirty) extra_info["dirty"] = "true";

  if (!run.hardware.name.empty()) record["runners"] = Json::array({runner_json(run.hardware, device)});
  record["benchmark"] = {{"name", benchmark_name(context)},
                         {"mode", is_training(result) ? "training" : "inference"},
                         {"dtype", torch_dtype(id)},
                         {"extra_info", extra_info}};
  record["model"] = {{"name", model_name(id)},
                     {"type", "micro-benchmark"},
                     {"backend", value_or(id.params, "backend", mode)},
                     {"origins", Json::array({"pawl"})},
                     {"extra_info", id.params}};
  record["inputs"] = Json::object();
  if (id.params.contains("shape")) {
    record["inputs"]["input"] = {{"dtype", torch_dtype(id)},
                                 {"extra_info", {{"shape", id.params.at("shape")}}}};
  }
}

// A record holds the value and not the samples, because the HUD would show their mean and pawl judges their
// median.
Json metric_json(const std::string& name, const Metric& metric, const HudValue& shown) {
  TextMap extra_info{
      {"unit", shown.unit}, {"source_value", report::raw_number(metric.value)}, {"source_unit", metric.unit}};
  if (metric.better) extra_info["better"] = kBetterWords.name(*metric.better);
  if (metric.exact) extra_info["exact"] = *metric.exact ? "true" : "false";
  if (metric.bound) extra_info["source_bound"] = report::raw_number(metric.bound);
  return {{"name", fmt::format("{} ({})", name, shown.unit)},
          {"benchmark_values", Json::array({json_number(shown.value)})},
          {"target_value", json_number(shown.target)},
          {"extra_info", extra_info}};
}

void warn_left_out(const std::vector<std::string>& names, std::string_view noun) {
  if (names.empty()) return;
  warn(fmt::format("the HUD records leave out {}: {}{}", count_of(names.size(), noun),
                   printable(shorten(names.front(), 200)), names.size() > 1 ? ", …" : ""));
}

}  // namespace

HudContext hud_context_from_environment() {
  return {.repository = environment_variable("GITHUB_REPOSITORY").value_or(""),
          .workflow_id = id_variable("GITHUB_RUN_ID"),
          .run_attempt = id_variable("GITHUB_RUN_ATTEMPT"),
          .job_id = id_variable("PAWL_JOB_ID")};
}

std::string hud_json(const std::vector<Run>& runs, const HudContext& context) {
  std::vector<std::string> records;
  std::vector<std::string> failed;
  std::vector<std::string> invalid;
  for (const Run& run : runs) {
    const Json shared = run_fields(run, context);
    for (const CaseResult& result : run.results) {
      if (is_failure(result.status)) failed.push_back(result.id.label());
      if (result.status != Status::ok) continue;
      Json record = shared;
      add_case_fields(record, run, result, context);
      for (const auto& [name, metric] : result.metrics) {
        const std::vector<HudValue> values = hud_values(name, metric);
        if (values.empty()) invalid.push_back(name + " of " + result.id.label());
        for (const HudValue& value : values) {
          record["metric"] = metric_json(name, metric, value);
          records.push_back(dump_json(record));
        }
      }
    }
  }
  warn_left_out(failed, "failed case");
  warn_left_out(invalid, "invalid value");
  return "[" + join(records, ",\n ") + "]\n";
}

void post_hud(const std::string& url, const std::optional<std::string>& token, const std::string& json) {
  const std::optional<notify::Origin> origin = notify::Origin::of(url);
  if (!origin) throw InputError("the HUD's URL is not valid; write it as https://HOST/PATH");
  const notify::HttpRequest request{.method = "POST",
                                    .url = url,
                                    .token = token ? notify::checked_token(*token, "the HUD's token") : "",
                                    .json = json,
                                    .time_limit = Seconds(120)};
  const std::string server = "the HUD at " + origin->text();
  notify::Retries retries(server);
  while (true) {
    const notify::HttpReply reply = notify::send_request(request);
    if (reply.ok()) return;
    // After any other failure the records may be in, and a second post would double them.
    const bool not_taken = !reply.was_sent || reply.status == 503 || notify::is_rate_limit(reply);
    if (not_taken && retries.wait_after(reply)) continue;
    const bool refused = reply.status == 401 || reply.status == 403;
    throw EnvironmentError(fmt::format("{} did not confirm the records ({}); check {}", server,
                                       reply.describe(),
                                       refused ? "its token" : "the URL and the server's log"));
  }
}

}  // namespace pawl::dashboard
