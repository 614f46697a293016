#include "cli/flags/selection.h"

#include <fmt/core.h>

#include "cli/flags/common.h"
#include "core/results/shard_plan.h"
#include "core/text/text.h"
#include "flows/output/list.h"
#include "runner/torchao/shapes.h"

namespace pawl::cli {
namespace {

TextMap forced_params(const Arguments& arguments) {
  TextMap params;
  for (const std::string& assignment : arguments.values("--param")) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError("--param",
                       fmt::format("'{}' has no '='; write KEY=VALUE, such as dtype=bf16", assignment));
    }
    params[trim(assignment.substr(0, equals))] = trim(assignment.substr(equals + 1));
  }
  if (arguments.has("--use-compile") && arguments.has("--use-jit")) {
    throw InputError("--use-compile and --use-jit exclude each other; give one");
  }
  if (arguments.has("--use-compile")) params["mode"] = "compiled";
  if (arguments.has("--use-jit")) params["mode"] = "jit";
  if (const auto device = arguments.value("--device")) params["device"] = lower(*device);
  if (const auto shape = arguments.value("--shape"))
    params["shape"] = runner::Shape::parse(*shape, "--shape").text();
  if (const auto mode = arguments.value("--compile-mode")) {
    const std::vector<std::string> modes{"default", "max-autotune", "max-autotune-no-cudagraphs"};
    params["compile_mode"] = modes[choose_word("compile mode", *mode, modes, "--compile-mode")];
  }
  return params;
}

std::optional<Shard> shard_from(const Arguments& arguments, const std::string& machine) {
  const std::optional<std::string> text = arguments.value("--shard");
  const Shard asked = text ? Shard::parse(*text, "--shard") : Shard{};
  const std::optional<std::string> file = arguments.value("--plan");
  if (!file) return text ? std::optional(asked) : std::nullopt;
  const ShardPlan plan = read_plan_file(JsonValue::parse(read_text(*file), *file));
  if (asked.count != plan.shards) {
    throw InputError(*file,
                     fmt::format("this plan has {}; give --shard I/{}, as its output `shards` lists them",
                                 count_of(plan.shards, "shard"), plan.shards));
  }
  if (!plan.machine_names.empty() && !contains(plan.machine_names, machine)) {
    throw InputError("--machine", machine.empty() ? "the plan names its machines; give one of " +
                                                        join(plan.machine_names, ", ")
                                                  : unknown_word("machine", machine, plan.machine_names));
  }
  return plan.shard(asked.index);
}

}  // namespace

std::optional<Seconds> duration_flag(const Arguments& arguments, const std::string& flag) {
  const std::optional<std::string> text = arguments.value(flag);
  return text ? std::optional(parse_duration(*text, flag)) : std::nullopt;
}

Options budget_option() {
  return {{"--budget", Takes::value, "DURATION",
           "The most time for paired measuring (default: pawl.yml's, or 10m)"},
          {"--seed", Takes::value, "N", "Fixes the order in which the two sides take their turns"}};
}

Options case_options() {
  return {{"selection", Takes::values, "SUITE or GLOB",
           "Suites, suite and model files, names and globs (default: pawl.yml's, or quick)"},
          {"--suite", Takes::values, "SUITE", "The same as naming it"},
          {"--tag", Takes::values, "TAG", "Only cases with this tag, such as short; !TAG for those without"},
          {"--all", Takes::nothing, "", "Every case of every benchmark, the long ones too"},
          {"--nightly", Takes::nothing, "",
           "The nightly's entries of pawl.yml, or else the built-in nightly suite"},
          {"--param", Takes::values, "KEY=VALUE", "Give this value to every case that has the parameter"},
          {"--device", Takes::value, "cpu|cuda", "Run on this device"},
          {"--engine", Takes::value, "native|torch|both",
           "What runs the models (default: the file's, or native)"},
          {"--shape", Takes::value, "MxKxN", "Run at this one shape, in place of a model file's own"},
          {"--use-compile", Takes::nothing, "", "Run operators compiled"},
          {"--use-jit", Takes::nothing, "", "Run operators traced"},
          {"--compile-mode", Takes::value, "default|max-autotune|max-autotune-no-cudagraphs",
           "How operators are compiled"},
          {"--measure", Takes::value, "time|instructions", "Time the cases, or count them under callgrind"},
          {"--no-build", Takes::nothing, "", "Do not run pawl.yml's build first"}};
}

Options selection_options() {
  return case_options() +
         Options{{"--shard", Takes::value, "I/N", "Only part I of N"},
                 {"--plan", Takes::value, "FILE", "Split as `pawl plan` did, and not by a hash of each case"},
                 {"--machine", Takes::value, "NAME", "Which machine of the matrix this job is"}};
}

Options measuring_options() {
  return selection_options() +
         Options{
             {"--tolerance", Takes::value, "BOUND", "The accuracy bound, in place of each benchmark's own"},
             {"--exit-on-accuracy-failure", Takes::nothing, "", "Stop at the first inaccurate case"},
             {"--max-time", Takes::value, "DURATION", "The most time to sample one case (default: 1s)"},
             {"--timeout", Takes::value, "DURATION", "The most time for all of one case (default: 5m)"},
             {"--time-limit", Takes::value, "DURATION",
              "Refuse a model file that would take longer (default: 6h)"},
             {"--output-dir", Takes::value, "FOLDER", "In place of a model file's output_dir"},
             {"--hardware", Takes::value, "NAME", "Store under this name instead of the measured one"}} +
         benchmark_name_option();
}

flows::MeasureOptions measuring_from(const Arguments& arguments) {
  flows::MeasureOptions options{.build = !arguments.has("--no-build"),
                                .hardware = arguments.value("--hardware")};
  runner::CaseQuery& request = options.request;
  request.patterns = arguments.values("selection");
  for (const std::string& suite : arguments.values("--suite")) request.patterns.push_back(suite);
  request.tags = arguments.values("--tag");
  request.all = arguments.has("--all");
  request.nightly = arguments.has("--nightly");
  request.params = forced_params(arguments);
  request.settings = {.max_time = duration_flag(arguments, "--max-time"),
                      .timeout = duration_flag(arguments, "--timeout")};
  if (const auto measure = arguments.value("--measure"))
    request.settings.measure = kMeasureWords.parse(*measure, "--measure");
  request.models = {.output_dir = arguments.value("--output-dir"),
                    .time_limit = duration_flag(arguments, "--time-limit")};
  if (const auto engine = arguments.value("--engine"))
    request.models.engine = runner::kEngineWords.parse(*engine, "--engine");
  if (const auto seed = arguments.value("--seed")) {
    const int number = parse_integer(*seed).value_or(-1);
    if (number < 0) throw InputError("--seed", fmt::format("'{}' is not a whole number from 0 up", *seed));
    options.seed = number;
  }
  options.machine = trim(arguments.value("--machine").value_or(""));
  request.shard = shard_from(arguments, options.machine);
  if (const auto bound = arguments.value("--tolerance")) {
    options.accuracy.bound = parse_number(*bound).value_or(-1);
    if (options.accuracy.bound < 0.0) {
      throw InputError(
          "--tolerance",
          fmt::format(
              "'{}' is not an accuracy bound, such as 1e-3; tolerances for regressions go in pawl.yml",
              *bound));
    }
  }
  options.accuracy.stop_at_failure = arguments.has("--exit-on-accuracy-failure");
  return options;
}

ExitStatus list_cases(const flows::Project& project, const flows::MeasureOptions& options, Format format) {
  print(flows::render_plan(flows::plan_for_listing(project, options), format));
  return ExitStatus::passed;
}

}  // namespace pawl::cli
