#include "flows/torchao/model_results.h"

#include <fmt/core.h>
#include <unistd.h>
#include <algorithm>
#include <map>

#include "core/io/log.h"
#include "flows/github/runner_env.h"
#include "flows/torchao/torchao_csv.h"
#include "regress/report/cell_text.h"
#include "regress/report/recipe_report.h"

namespace pawl::flows {
namespace {

std::vector<const runner::ModelOrigin*> files_of(const runner::Plan& plan) {
  std::vector<const runner::ModelOrigin*> files;
  for (const runner::PlannedCase& planned : plan.cases) {
    if (planned.model && std::find(files.begin(), files.end(), planned.model.get()) == files.end())
      files.push_back(planned.model.get());
  }
  return files;
}

std::vector<ModelResult> results_of(const runner::ModelOrigin* file, const runner::Plan& plan,
                                    const Run& run) {
  std::map<CaseId, const CaseResult*> by_id;
  for (const CaseResult& result : run.results) by_id[result.id] = &result;
  std::vector<ModelResult> found;
  for (const runner::PlannedCase& planned : plan.cases) {
    const CaseResult* result = by_id[planned.empty_result.id];
    if (planned.model.get() == file && result != nullptr)
      found.push_back({&planned, result, by_id[planned.benchmark->baseline_of(planned.empty_result.id)]});
  }
  return found;
}

// Names the file results_DDMMYYYY_HHMMSS in UTC, as torchao does, without overwriting another run of the same
// second.
fs::path unused_csv(const fs::path& folder, const Run& run) {
  const std::string time = format_timestamp(run.time.value_or(now()));
  std::string stem = fmt::format("results_{}{}{}_{}", time.substr(8, 2), time.substr(5, 2), time.substr(0, 4),
                                 time.substr(11, 8));
  std::erase(stem, ':');
  if (run.shard && run.shard->count > 1) stem += fmt::format("_shard{}", run.shard->index);
  fs::path file = folder / (stem + ".csv");
  for (int copy = 2; fs::exists(file); ++copy) file = folder / fmt::format("{}_{}.csv", stem, copy);
  return file;
}

std::string markdown_of(const std::vector<ModelResult>& cases, const Run& run) {
  std::vector<CaseResult> results;
  results.reserve(cases.size());
  for (const ModelResult& one : cases) results.push_back(*one.result);
  const std::string commit = run.commit.empty() ? ""
                                                : fmt::format(" at {}{}", short_commit(run.commit),
                                                              run.dirty ? " with changes" : "");
  return report::render_recipes(results, Format::markdown) +
         fmt::format("Measured{} on {}.\n", commit, report::code_span(run.hardware.name));
}

}  // namespace

void make_model_folders(const runner::Plan& plan) {
  for (const runner::ModelOrigin* file : files_of(plan)) {
    std::error_code error;
    fs::create_directories(file->folder, error);
    if (!error && access(file->folder.c_str(), W_OK) == 0) continue;
    throw EnvironmentError(
        fmt::format("{}: cannot write in {}: {}; change 'output_dir', or give --output-dir", file->file,
                    shown_path(file->folder), error ? error.message() : system_error_text()));
  }
}

void write_model_results(const runner::Plan& plan, const Run& run) {
  for (const runner::ModelOrigin* file : files_of(plan)) {
    const std::vector<ModelResult> cases = results_of(file, plan, run);
    if (cases.empty()) continue;
    const fs::path csv = unused_csv(file->folder, run);
    const fs::path tables = fs::path(csv).replace_extension(".md");
    const std::string markdown = markdown_of(cases, run);
    write_file(csv, torchao_csv(cases));
    write_file(tables, markdown);
    append_job_summary(markdown);
    inform(fmt::format("CSV: {}\ntables: {}", shown_path(csv), shown_path(tables)));
    const auto is_skipped = [](const ModelResult& one) { return one.result->status == Status::skipped; };
    if (std::ranges::all_of(cases, is_skipped)) {
      const bool is_on_cpu = cases.front().result->id.params.at("device") == "cpu";
      warn(fmt::format("every case of {} was skipped{}", file->file,
                       is_on_cpu ? "" : "; to try it on the processor, add --device cpu --shape 16x256x256"));
    }
  }
}

}  // namespace pawl::flows
