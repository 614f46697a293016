#include "flows/history/withdraw.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/project/run_finder.h"
#include "regress/report/history_report.h"

namespace pawl::flows {
namespace {

constexpr std::size_t kShortestPrefix = 4;

std::vector<store::RunEntry> runs_by_id(RunFinder& finder, const std::string& word) {
  std::vector<store::RunEntry> runs = finder.store().run_entries(finder.project_name(), {.id_prefix = word});
  const auto is_whole = [&](const store::RunEntry& run) { return run.id == word; };
  if (word.size() < kShortestPrefix || std::ranges::any_of(runs, is_whole))
    std::erase_if(runs, std::not_fn(is_whole));
  if (runs.size() > 1) {
    throw InputError(
        fmt::format("'{}' begins the ids of {} runs; give more of it (`pawl history --format json` "
                    "has whole ids)",
                    word, runs.size()));
  }
  return runs;
}

std::vector<store::RunEntry> runs_named(RunFinder& finder, const std::string& word) {
  std::vector<store::RunEntry> by_id = runs_by_id(finder, word);
  const std::optional<std::string> commit = finder.known_commit(word);
  std::vector<store::RunEntry> by_commit;
  if (commit) by_commit = finder.store().run_entries(finder.project_name(), {.commit = commit});
  if (by_commit.empty() && !by_id.empty()) return by_id;
  if (by_commit.empty()) {
    throw InputError(commit ? fmt::format("no run of {} ({}) is stored; `pawl history` shows those that are",
                                          word, short_commit(*commit))
                            : fmt::format("'{}' is neither a run nor a revision; `pawl history` and `pawl "
                                          "withdraw --list` show the ids of runs",
                                          word));
  }
  if (by_id.empty()) return by_commit;
  if (by_id.front().id == word && by_id.front().commit == commit) return by_id;
  throw InputError(fmt::format("'{}' names both the run {} and the commit {}; give the whole of either", word,
                               by_id.front().id, by_commit.front().commit));
}

std::vector<store::RunEntry> find_runs(const Project& project, RunFinder& finder, const std::string& word) {
  if (!project.has_store()) throw InputError("nothing is stored yet; start with `pawl run` or `pawl record`");
  std::vector<store::RunEntry> runs = runs_named(finder, word);
  keep_hardware(runs, finder.hardware(), word, [](const store::RunEntry& run) { return run.hardware; });
  return runs;
}

std::vector<std::string> ids_of(const std::vector<store::RunEntry>& runs) {
  std::vector<std::string> ids;
  ids.reserve(runs.size());
  for (const store::RunEntry& run : runs) ids.push_back(run.id);
  return ids;
}

std::string describe(const store::RunEntry& run) {
  return fmt::format("the run {} of {} on {}", report::short_run_id(run.id), short_commit(run.commit),
                     run.hardware);
}

}  // namespace

void withdraw_runs(const Project& project, const std::string& word,
                   const std::optional<std::string>& hardware, const std::string& reason) {
  RunFinder finder(project, hardware);
  const std::vector<store::RunEntry> runs = find_runs(project, finder, word);
  finder.store().withdraw(finder.project_name(), ids_of(runs), reason);
  for (const store::RunEntry& run : runs)
    inform(run.withdrawn ? describe(run) + " was already withdrawn" : "withdrew " + describe(run));
  inform("nothing is deleted: `pawl withdraw --undo RUN` brings a run back");
}

void bring_back_runs(const Project& project, const std::string& word,
                     const std::optional<std::string>& hardware) {
  RunFinder finder(project, hardware);
  std::vector<store::RunEntry> runs = find_runs(project, finder, word);
  std::erase_if(runs, [](const store::RunEntry& run) { return !run.withdrawn; });
  if (runs.empty()) return inform(fmt::format("no run of {} is withdrawn", word));
  finder.store().bring_back(finder.project_name(), ids_of(runs));
  for (const store::RunEntry& run : runs) inform("brought back " + describe(run));
}

std::vector<store::RunEntry> withdrawn_runs(const Project& project,
                                            const std::optional<std::string>& hardware) {
  const std::string wanted = project.config.hardware_aliases.name_of(hardware.value_or(""));
  std::vector<store::RunEntry> runs;
  if (project.has_store()) {
    store::Store store(project.store_location());
    const std::string name = project.name_in(store);
    if (const std::vector<std::string> known = store.hardware_names(name);
        hardware && !contains(known, wanted))
      throw InputError("--hardware", unknown_word("hardware", *hardware, known));
    runs = store.run_entries(name, {.only_withdrawn = true});
  }
  std::erase_if(runs, [&](const store::RunEntry& run) { return hardware && run.hardware != wanted; });
  if (runs.empty()) inform("no run is withdrawn");
  return runs;
}

}  // namespace pawl::flows
