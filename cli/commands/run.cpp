// `pawl run`, and `pawl list`, which shows the cases that it would measure.
#include <fmt/core.h>
#include <algorithm>
#include <exception>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "core/io/log.h"
#include "core/results/gpu_hardware.h"
#include "core/results/result_file.h"
#include "flows/github/post_verdict.h"
#include "flows/output/list.h"
#include "flows/output/plots.h"
#include "flows/project/unstored_runs.h"
#include "flows/torchao/model_results.h"
#include "regress/judge/steps/known_failures.h"
#include "regress/report/run_report.h"

namespace pawl::cli {
namespace {

ExitStatus list_cases(const flows::Project& project, const flows::MeasureOptions& options, Format format) {
  print(flows::render_plan(flows::plan_for_listing(project, options), format));
  return ExitStatus::passed;
}

struct RunArguments : MeasuringArguments, ProfileArguments, ReportArguments {
  Given out;
  bool no_store = false;
  bool visualize = false;
  Given plot_dir;
  bool list = false;
  Given output_json_for_dashboard;
};

// If --out turns out to be unwritable after the run, the results go to the default file and are not lost.
void write_results(const flows::Project& project, const Run& run, const std::optional<std::string>& out) {
  const auto default_file = [&] { return project.folder("results") / (run.id.substr(0, 12) + ".json"); };
  const fs::path file = out ? fs::path(*out) : default_file();
  try {
    write_file(file, result_file_text(run));
  } catch (const EnvironmentError& error) {
    if (!out) throw;
    try {
      write_file(default_file(), result_file_text(run));
    } catch (const EnvironmentError& second) {
      throw EnvironmentError(
          fmt::format("{}\nNor could the results be kept elsewhere: {}", error.what(), second.what()));
    }
    throw EnvironmentError(
        fmt::format("{}\nThe results are in {} instead", error.what(), shown_path(default_file())));
  }
  inform("results: " + shown_path(file));
}

// The folder is made before the run, so that a bad one costs no measuring.
std::optional<fs::path> plot_folder(const RunArguments& arguments, const flows::Project& project) {
  const Given& folder = arguments.plot_dir;
  if (!arguments.visualize) {
    if (folder) throw InputError("--plot-dir", "it goes with --visualize; add that");
    return std::nullopt;
  }
  return folder ? made_folder(*folder, "--plot-dir") : project.folder("plots");
}

// The HUD file's name needs a dot or a slash. Any other word after its flag is a suite or a benchmark.
void settle_hud_file(RunArguments& arguments) {
  Given& file = arguments.output_json_for_dashboard;
  if (!file || file->find_first_of("./") != std::string::npos) return;
  if (!file->empty()) arguments.selection.push_back(*file);
  file = "benchmark-results.json";
}

ExitStatus handle_run(RunArguments& arguments) {
  settle_hud_file(arguments);
  const Format format = format_from(arguments);
  flows::MeasureOptions options = measuring_from(arguments);
  const flows::Project project = project_from(arguments);
  if (arguments.out == "-") throw InputError("--out", "it takes a file; --format json prints the results");
  if (arguments.list) return list_cases(project, options, format);

  options.request.profile = profiles_from(arguments, project);
  const std::optional<fs::path> plots = plot_folder(arguments, project);
  const flows::Measurement checkout = flows::measure_checkout(project, options, flows::FileLog::off);
  const runner::PlanResult& result = checkout.execution;
  const Run& measured = result.run;
  if (result.stopped_by_signal && measured.results.empty()) throw Interrupted();
  // What was measured is kept even if it cannot be shown.
  std::exception_ptr unprinted;
  try {
    print(report::render_run(measured, format));
  } catch (const std::exception&) {
    unprinted = std::current_exception();
  }
  write_results(project, measured, arguments.out);
  flows::write_model_results(checkout.plan, measured);
  if (const Given& hud_file = arguments.output_json_for_dashboard) {
    write_file(*hud_file, flows::hud_records(project, {measured}, arguments.benchmark_name));
    inform("HUD records: " + *hud_file);
  }
  std::optional<store::Store> store;
  if (!arguments.no_store) flows::store_run(project, store, measured);
  if (result.stopped_by_signal) throw Interrupted();
  if (unprinted) std::rethrow_exception(unprinted);
  const std::vector<Run> parts = split_by_hardware({measured}, project.config.hardware_aliases);
  if (plots) flows::write_plots(parts, *plots);
  const auto failed = [&](const Run& part) {
    return judge::has_unexpected_failure(part, project.config.expectations);
  };
  return std::any_of(parts.begin(), parts.end(), failed) ? ExitStatus::blocked : ExitStatus::passed;
}

struct ListArguments : MeasuringArguments, ReportArguments {};

ExitStatus handle_list(const ListArguments& arguments) {
  return list_cases(project_from(arguments), measuring_from(arguments), format_from(arguments));
}

}  // namespace

Subcommand run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  const Flags own{
      {"--out", &arguments->out, "FILE", "The result file (default: one in .pawl/results)"},
      {"--no-store", &arguments->no_store, "", "Leave the database alone"},
      {"--visualize", &arguments->visualize, "", "Write an SVG plot of each kernel, against its shapes"},
      {"--plot-dir", &arguments->plot_dir, "DIR", "Where plots go (default: .pawl/plots)"},
      {"--list", &arguments->list, "", "Only show the cases"},
      {"--output-json-for-dashboard", &arguments->output_json_for_dashboard, "[FILE]",
       "Also write HUD records (default: benchmark-results.json)"}};
  return {"run", "Measure, write a result file and store it",
          "pawl run 'softmax_*' --param dtype=bf16 --out softmax.json",
          measuring_flags(*arguments) + profile_flags(*arguments) + own + report_flags(*arguments),
          [arguments] { return handle_run(*arguments); }};
}

Subcommand list_command() {
  const auto arguments = std::make_shared<ListArguments>();
  return {"list", "Show the cases that would run", "pawl list 'softmax_*' --tag short",
          selection_flags(*arguments) + report_flags(*arguments),
          [arguments] { return handle_list(*arguments); }};
}

}  // namespace pawl::cli
