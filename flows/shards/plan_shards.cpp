#include "flows/shards/plan_shards.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/results/shard_plan.h"
#include "core/results/statistics.h"
#include "core/text/text.h"
#include "flows/github/job_selection.h"
#include "flows/github/runner_env.h"
#include "flows/project/optional_store.h"
#include "runner/plan/shard_balance.h"

namespace pawl::flows {
namespace {

// Only a few runs count, so that a case that has become slow is soon planned as slow.
constexpr std::size_t kRunsRemembered = 5;

using SecondsByRun = std::map<int, double, std::greater<>>;

double typical(const SecondsByRun& runs) {
  std::vector<double> newest;
  for (auto run = runs.begin(); run != runs.end() && newest.size() < kRunsRemembered; ++run)
    newest.push_back(run->second);
  return median(newest);
}

runner::Durations stored_durations(const Project& project) {
  if (!project.has_store()) return {};
  std::vector<store::PastDuration> past;
  OptionalStore(project).use([&](store::Store& store) { past = store.recent_durations(project.name); });
  std::map<CaseId, SecondsByRun> cases;
  std::map<std::string, SecondsByRun> suites;
  for (const store::PastDuration& one : past) {
    cases[one.id][one.run] = one.duration.count();
    suites[one.suite][one.run] += one.duration.count();
  }
  runner::Durations durations;
  for (const auto& [id, runs] : cases) durations.cases[id] = typical(runs);
  for (const auto& [name, runs] : suites) durations.commands[name] = typical(runs);
  return durations;
}

// Builds first, as a worker left by an earlier commit would list that commit's cases. Commands are not asked
// for their cases, so they need no build.
runner::Plan list_fresh_cases(const Project& project, MeasureOptions options) {
  select_for_event(project, options.request);
  const std::vector<BenchmarkEntry>& entries = project.config.benchmarks;
  const auto is_command = [](const BenchmarkEntry& entry) { return !entry.command.empty(); };
  if (options.build && runner::uses_configured_entries(options.request, entries) &&
      !std::ranges::all_of(entries, is_command)) {
    build_checkout(project);
  }
  options.build = false;
  return plan_for_listing(project, options);
}

report::Table load_table(const runner::Balance& balanced, bool with_seconds) {
  report::Table table{{{"shard"},
                       report::numeric_column("cases"),
                       report::numeric_column("commands"),
                       report::numeric_column("seconds")}};
  for (const runner::ShardLoad& load : balanced.loads) {
    table.rows.push_back({fmt::format("{}/{}", table.rows.size() + 1, balanced.loads.size()),
                          std::to_string(load.cases), std::to_string(load.commands),
                          with_seconds ? report::raw_number(std::round(load.seconds * 10) / 10) : ""});
  }
  return table;
}

}  // namespace

report::Table plan_shards(const Project& project, const PlanOptions& options) {
  const runner::Plan whole = list_fresh_cases(project, options.measure);
  const runner::Balance balanced = runner::balance(
      whole, options.shards > 1 ? stored_durations(project) : runner::Durations{}, options.shards);
  ShardPlan plan{.time = now(),
                 .shards = static_cast<int>(balanced.loads.size()),
                 .machines = options.machines,
                 .machine_names = options.machine_names,
                 .split = balanced.split};
  plan.split.commit = commit_to_measure(project);
  if (project.event.pull_request) plan.pr = project.event.pull_request->number;
  plan.id = plan_id(plan);

  const std::size_t parts = plan.split.cases.size() + plan.split.commands.size();
  if (plan.shards < options.shards) {
    inform(fmt::format("there is work for only {}, so the plan has no more", count_of(plan.shards, "shard")));
  }
  if (plan.shards > 1 && balanced.guessed == parts) {
    inform("no stored duration is at hand, so each shard gets an even share");
  } else if (plan.shards > 1 && balanced.guessed > 0) {
    inform(fmt::format("no duration is stored for {} of {} cases and commands; each counts as the median",
                       balanced.guessed, parts));
  }
  const fs::path file = options.file ? *options.file : project.folder("plan") / "plan.json";
  write_file(file, plan_file_text(plan));
  inform("plan: " + shown_path(file));
  std::vector<std::string> shards;
  for (int index = 1; index <= plan.shards; ++index) shards.push_back(Shard{index, plan.shards}.text());
  set_step_outputs({{"shards", dump_json(shards)}});
  return load_table(balanced, balanced.guessed < parts);
}

}  // namespace pawl::flows
