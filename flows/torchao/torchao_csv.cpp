#include "flows/torchao/torchao_csv.h"

#include <fmt/core.h>
#include <cmath>
#include <map>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/report/table.h"
#include "runner/torchao/model_file.h"

namespace pawl::flows {
namespace {

using Number = std::optional<double>;

enum class Products { high_precision, float8 };

// The cases of one row, by their mode or their pass.
struct JoinedCases {
  std::map<std::string, const ModelResult*> parts;

  [[nodiscard]] const CaseResult* own(const std::string& part) const {
    return parts.contains(part) ? parts.at(part)->result : nullptr;
  }
  [[nodiscard]] const CaseResult* baseline(const std::string& part) const {
    return parts.contains(part) ? parts.at(part)->baseline : nullptr;
  }
  // Returns the case that the columns with no mode or pass in their name describe.
  [[nodiscard]] const ModelResult& chief() const {
    for (const char* part : {"compiled", "step"}) {
      if (parts.contains(part)) return *parts.at(part);
    }
    return *parts.begin()->second;
  }
};

// Returns the value in `unit`, or in the metric's own unit if `unit` is empty.
Number value_of(const CaseResult* result, const std::string& name, const std::string& unit = "") {
  if (result == nullptr || !result->metrics.contains(name)) return std::nullopt;
  const Metric& metric = result->metrics.at(name);
  const Number factor = unit.empty() ? 1 : conversion_factor(metric.unit, unit);
  return factor && is_valid(name, metric) ? Number(metric.value * *factor) : std::nullopt;
}

Number milliseconds(const CaseResult* result) { return value_of(result, "time", "ms"); }

// Rounds to two decimals, as torchao does. An inaccurate case has no speedup.
Number speedup(const CaseResult* result, const CaseResult* over) {
  const Number time = milliseconds(result);
  const Number other = milliseconds(over);
  if (!time || !other || result->status != Status::ok || over->status != Status::ok) return std::nullopt;
  return std::round(*other / *time * 100) / 100;
}

// Builds a row and its header together, so that they cannot drift apart.
class RowWriter {
 public:
  explicit RowWriter(const JoinedCases& row)
      : row_(row),
        chief_(row.chief()),
        planned_(*chief_.planned),
        params_(planned_.benchmark->params_of(planned_.empty_result.id)) {}

  void append_to(report::Table& table, const std::vector<std::string>& metrics) {
    add_configuration();
    if (planned_.model->is_training) {
      add_training();
    } else {
      add_inference();
    }
    add_outcome(metrics);
    table.columns = std::move(columns_);
    table.rows.push_back(std::move(cells_));
  }

 private:
  void text(const std::string& title, std::string cell) {
    columns_.push_back({title});
    cells_.push_back(std::move(cell));
  }
  void number(const std::string& title, Number value) {
    columns_.push_back(report::numeric_column(title));
    cells_.push_back(report::raw_number(value));
  }
  void flag(const std::string& title, bool value) { text(title, value ? "True" : "False"); }

  [[nodiscard]] std::string param(const std::string& name) const {
    return params_.contains(name) ? params_.at(name) : "";
  }

  void add_configuration() {
    const runner::Shape shape = runner::Shape::parse(param("shape"), "");
    const bool is_compiled = param("mode") == "compiled";
    const std::string& name = planned_.empty_result.id.name;
    text("name", name != planned_.benchmark->name
                     ? name
                     : fmt::format("benchmark_{}_{}_m{}_k{}_n{}{}", param("recipe"), param("model"), shape.m,
                                   shape.k, shape.n, is_compiled ? "_compile" : ""));
    text("quantization", param("recipe"));
    text("sparsity", param("sparsity") == runner::kNoSparsity ? "" : param("sparsity"));
    number("m", shape.m);
    number("k", shape.k);
    number("n", shape.n);
    text("high_precision_dtype", runner::torch_dtype_of(param("dtype")));
    flag("use_torch_compile", is_compiled);
    text("torch_compile_mode", is_compiled ? param("compile_mode") : "");
    text("device", param("device"));
    text("model_type", param("model"));
    text("output_dir", shown_path(planned_.model->folder));
    flag("enable_profiler", planned_.profile.trace);
    flag("enable_memory_profiler", planned_.profile.memory);
  }

  void add_profiles() {
    const bool has_run = milliseconds(chief_.result).has_value();
    const runner::ProfileFiles files =
        has_run ? runner::written_profiles(planned_.profile, planned_.empty_result.id)
                : runner::ProfileFiles{};
    const auto path = [&](const char* title, const fs::path& file) {
      text(title, file.empty() ? "" : shown_path(file));
    };
    path("profiler_json_path", files.trace);
    path("memory_profile_path", files.memory_timeline);
    path("memory_visualization_path", files.memory_picture);
    const Number peak = value_of(chief_.result, "peak_memory", "MB");
    text("memory_stats",
         peak ? fmt::format("{{'allocated_bytes.all.peak': {}}}", report::raw_number(peak)) : "");
  }

  // Adds torchao's columns of 2025, and then those that replaced them in 2026.
  void add_inference() {
    number("baseline_inference_time_in_ms", milliseconds(chief_.baseline));
    number("model_inference_time_in_ms", milliseconds(chief_.result));
    number("speedup", speedup(chief_.result, chief_.baseline));
    add_profiles();
    for (const char* mode : {"eager", "compiled"}) {
      number(fmt::format("baseline_model_{}_inference_time_in_ms", mode), milliseconds(row_.baseline(mode)));
      number(fmt::format("quantized_model_{}_inference_time_in_ms", mode), milliseconds(row_.own(mode)));
    }
    number("eager speedup on baseline", speedup(row_.own("eager"), row_.baseline("eager")));
    number("compile speedup on baseline", speedup(row_.own("compiled"), row_.baseline("compiled")));
    number("eager vs compile speedup", speedup(row_.own("compiled"), row_.own("eager")));
  }

  // torchao's shares are of an H100's peak on any device, which says nothing about a processor.
  void add_rate(const std::string& prefix, const CaseResult* step, Products products) {
    const Number rate = value_of(step, "flops", "FLOP/s");
    const double peak = products == Products::float8 ? 3958e12 : param("dtype") == "fp32" ? 67e12 : 1979e12;
    number(prefix + "tops_sec", rate);
    number(prefix + "pct_top_peak",
           rate && param("device").starts_with("cuda") ? Number(*rate / peak) : std::nullopt);
  }

  void add_training() {
    // A recipe's name may set the scaling, in place of the keys.
    const std::string recipe = param("recipe");
    const bool is_disabled = recipe.ends_with("disabled");
    const bool is_rowwise = recipe.find("row") != std::string::npos || recipe.ends_with("axiswise");
    std::vector<std::string> types;
    for (const char* operand : {"input", "weight", "grad_output"}) {
      const std::string key = std::string("scaling_type_") + operand;
      const std::string type = is_disabled ? "disabled" : param(key);
      text(key, type);
      types.push_back(fmt::format("{}:{}", operand, type));
    }
    const bool is_float8 = recipe != runner::kBaselineRecipe;
    const bool casts = is_float8 && !is_disabled && param("scaling_type_input") != "disabled";
    const std::string granularity = is_rowwise ? "rowwise" : param("scaling_granularity");
    text("scaling_granularity", granularity);
    flag("use_fast_accum", param("use_fast_accum") == "true");
    number("repeat_n", planned_.model->repeat_n);
    number("model_inference_time_in_ms", std::nullopt);
    add_profiles();
    const TextMap titles{
        {"forward", "forward_time_ms"}, {"backward", "backward_time_ms"}, {"step", "total_time_ms"}};
    const auto passes = {"forward", "backward", "step"};
    for (const char* pass : passes) number(titles.at(pass), milliseconds(row_.own(pass)));
    for (const char* pass : passes) number("reference_" + titles.at(pass), milliseconds(row_.baseline(pass)));
    number("speedup", speedup(row_.own("step"), row_.baseline("step")));
    text("scaling_repr", is_float8 ? granularity + " " + join(types, " ") : "");
    add_rate("ref_", row_.baseline("step"), Products::high_precision);
    add_rate("", row_.own("step"), casts ? Products::float8 : Products::high_precision);
  }

  void add_outcome(const std::vector<std::string>& metrics) {
    const CaseResult* worst = chief_.result;
    for (const auto& [part, found] : row_.parts) {
      if (!is_failure(worst->status) && found->result->status != Status::ok) worst = found->result;
    }
    text("engine", param("backend").empty() ? "native" : param("backend"));
    text("status", kStatusWords.name(worst->status));
    text("reason", worst->reason);
    number("peak_memory_bytes", value_of(chief_.result, "peak_memory", "bytes"));
    number("weight_bytes", value_of(chief_.result, "weight_bytes", "bytes"));
    number("compile_time_ms", value_of(chief_.result, "compile_time", "ms"));
    for (const std::string& metric : metrics) number(metric, value_of(chief_.result, metric));
  }

  const JoinedCases& row_;
  const ModelResult& chief_;
  const runner::PlannedCase& planned_;
  TextMap params_;
  std::vector<report::Column> columns_;
  std::vector<std::string> cells_;
};

// Returns the usual metrics, whether or not this run has them, and then any other that has no column yet.
std::vector<std::string> further_metrics(const std::vector<ModelResult>& cases) {
  const std::vector<std::string> placed{"time",        "speedup",      "flops",
                                        "peak_memory", "weight_bytes", "compile_time"};
  std::vector<std::string> names{"sqnr", "sqnr_dense", "tokens_per_second", "perplexity",
                                 "perplexity_change"};
  for (const ModelResult& one : cases) {
    for (const auto& [name, metric] : one.result->metrics) {
      if (!contains(placed, name)) add_once(names, name);
    }
  }
  return names;
}

}  // namespace

std::string torchao_csv(const std::vector<ModelResult>& cases) {
  const bool is_training = cases.front().planned->model->is_training;
  const char* const joined = is_training ? "pass" : "mode";
  std::vector<JoinedCases> rows;
  std::map<CaseId, std::size_t> positions;
  for (const ModelResult& one : cases) {
    CaseId key = one.result->id;
    const std::string part = key.params.extract(joined).mapped();
    if (!is_training) key.params.erase("compile_mode");
    const auto position = positions.try_emplace(key, rows.size()).first;
    // A case that comes again, in another compile mode, starts a new row.
    if (position->second < rows.size() && rows[position->second].parts.contains(part))
      position->second = rows.size();
    if (position->second == rows.size()) rows.emplace_back();
    rows[position->second].parts[part] = &one;
  }
  const std::vector<std::string> metrics = further_metrics(cases);
  report::Table table;
  for (const JoinedCases& row : rows) RowWriter(row).append_to(table, metrics);
  return report::render_table(table, Format::csv);
}

}  // namespace pawl::flows
