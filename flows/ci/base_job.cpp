#include "flows/ci/base_job.h"

#include <algorithm>

#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/text/text.h"
#include "flows/compare/comparison.h"
#include "flows/compare/retries.h"
#include "flows/github/post_verdict.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {

void record_build_failure(const Project& project, OptionalStore& store, const std::string& error) {
  const std::string commit = commit_to_measure(project);
  if (commit.empty() || project.event.pull_request || project.repository->is_dirty()) return;
  Run run{.project = project.name,
          .commit = commit,
          .branch = project.current_branch(),
          .time = now(),
          .hardware = runner::this_hardware(),
          .dirty = true,
          .interrupted = true,
          .results = {build_failure(masked(split(error, '\n').front()))}};
  run.id = run_id(run);
  store.record(run);
}

bool failed_in_own_job(const Project& project, OptionalStore& store, const std::string& commit,
                       const std::vector<Run>& stored, const CaseResult& failure) {
  std::vector<Run> runs = stored;
  if (is_build_failure(failure)) {
    store.use([&](store::Store& open) { runs = open.runs_of(project.name, commit, std::nullopt); });
    store.close();
  }
  // The newest run counts, as a job that failed may have been run again.
  if (runs.empty() || runs.front().commit != commit) return status_tells_of_failure(commit);
  const std::vector<CaseResult>& results = runs.front().results;
  return is_build_failure(failure) ? std::any_of(results.begin(), results.end(), is_build_failure)
                                   : has_same_failure(results, failure);
}

}  // namespace pawl::flows
