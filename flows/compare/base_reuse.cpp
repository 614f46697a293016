#include "flows/compare/base_reuse.h"

#include <algorithm>
#include <functional>
#include <map>

#include "regress/judge/environment.h"

namespace pawl::flows {
namespace {

// The stored run must report every part of the head's toolchain, as a part that it omits may have been
// anything.
bool has_same_toolchain(const Run& stored, const Run& head) {
  return std::includes(stored.toolchain.begin(), stored.toolchain.end(), head.toolchain.begin(),
                       head.toolchain.end());
}

bool has_values_for(const CaseResult& base, const CaseResult& head) {
  if (head.status == Status::skipped) return true;
  const auto has = [&](const char* name) {
    const auto found = base.metrics.find(name);
    return !head.metrics.contains(name) || (found != base.metrics.end() && is_valid(name, found->second));
  };
  return base.status == Status::ok && has("time") && has("instructions");
}

}  // namespace

bool measures_differently(const Project& project, const std::string& commit) {
  const Config& now = project.config;
  // A pawl.yml that git does not track is taken to have been the same at every commit.
  const Config before = project.config_at(commit).value_or(now);
  const auto suite_changed = [&](const BenchmarkEntry& entry) {
    const std::optional<std::string> text =
        entry.suite.empty() ? std::nullopt : project.file_at(commit, entry.suite);
    return text && fs::exists(project.root / entry.suite) && *text != read_text(project.root / entry.suite);
  };
  return before.build != now.build ||
         !std::equal(before.benchmarks.begin(), before.benchmarks.end(), now.benchmarks.begin(),
                     now.benchmarks.end(), std::mem_fn(&BenchmarkEntry::runs_like)) ||
         std::any_of(now.benchmarks.begin(), now.benchmarks.end(), suite_changed);
}

bool can_reuse_base(const std::vector<Run>& stored, const std::string& base, const Run& head) {
  std::vector<const Run*> whole;
  std::map<CaseId, const CaseResult*> newest;
  for (const Run& run : stored) {
    if (run.commit != base || !judge::same_hardware(run, head)) continue;
    // Runs come newest first, and a run of another toolchain makes all older runs unusable.
    if (!has_same_toolchain(run, head)) break;
    for (const CaseResult& result : run.results) newest.emplace(result.id, &result);
    if (!run.interrupted && std::none_of(run.results.begin(), run.results.end(), is_command_failure))
      whole.push_back(&run);
  }
  return std::all_of(head.results.begin(), head.results.end(), [&](const CaseResult& result) {
    if (const auto found = newest.find(result.id); found != newest.end())
      return has_values_for(*found->second, result);
    return std::any_of(whole.begin(), whole.end(), [&](const Run* run) { return run->selected(result); });
  });
}

}  // namespace pawl::flows
