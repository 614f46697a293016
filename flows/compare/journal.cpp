#include "flows/compare/journal.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/fetch.h"
#include "regress/report/verdict_file.h"
#include "regress/report/wording.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {
namespace {

std::string end_named(const Repository& repository, const std::string& revision) {
  if (const std::optional<std::string> commit = repository.resolve(revision)) return *commit;
  throw InputError(fmt::format(
      "'{}' is no revision of this repository; {}", revision,
      suggestion_or(revision, repository.branches(),
                    repository.is_shallow() ? "run `git fetch --unshallow`" : "check it, or fetch it")));
}

std::string short_digest(const std::vector<std::string>& parts) {
  return sha256_hex(join(parts, "\n")).substr(0, 16);
}

std::string options_text(const Project& project, const MeasureOptions& options) {
  const runner::CaseQuery& request = options.request;
  return short_digest(
      {options.hardware.value_or(runner::this_hardware().name),
       fs::exists(project.config_file) ? read_text(project.config_file) : "", join(request.patterns, "\n"),
       join(request.tags, "\n"), report::params_json({"", request.params}),
       fmt::format("{} {} {} {} {} {}", request.all, request.nightly,
                   request.settings.measure ? kMeasureWords.name(*request.settings.measure) : "",
                   request.settings.timeout.value_or(Seconds(0)).count(), options.accuracy.bound.value_or(-1),
                   request.models.engine ? runner::kEngineWords.name(*request.models.engine) : "")});
}

}  // namespace

void require_history_to_measure(const Project& project) {
  if (!project.repository) throw InputError("there is no git checkout here; run this in the repository");
  if (project.config.benchmarks.empty())
    throw InputError("pawl.yml names no benchmarks, so nothing would differ; add some under 'benchmarks:'");
  if (project.repository->is_shallow()) fetch_whole_history(project);
}

std::pair<std::string, std::string> ends_of_range(const Repository& repository, const std::string& older,
                                                  const std::string& newer) {
  const std::string first = end_named(repository, older);
  const std::string last = end_named(repository, newer);
  const std::optional<std::string> shared = repository.merge_base(first, {last});
  if (shared == first && first != last) return {first, last};
  const std::string remedy = first == last    ? "they are the same commit"
                             : shared == last ? "give the older one first"
                             : shared         ? "start from " + short_commit(*shared) + ", which they share"
                             : repository.is_shallow() ? "run `git fetch --unshallow`"
                                                       : "they share no history";
  throw InputError(fmt::format("'{}' does not come before '{}'; {}", older, newer, remedy));
}

judge::Verdict compare_commits(const Project& project, BaseSide& base, BuiltSide& head,
                               const CompareRequest& request) {
  judge::Verdict verdict = compare_sides(project, base, head, request).verdict();
  for (const judge::Doubt& doubt : std::exchange(verdict.doubts, {})) {
    if (doubt.kind == DoubtKind::sides) throw Error(ExitStatus::undecided, doubt.cause + " " + doubt.remedy);
    if (doubt.kind == DoubtKind::budget) verdict.notes.push_back(doubt.cause + " " + doubt.remedy);
  }
  verdict.base = {base.commit};
  verdict.head = {head.commit};
  return verdict;
}

Journal::Journal(const Project& project, const std::string& job, const std::string& folder,
                 const MeasureOptions& options, std::vector<std::string> settings, bool restart) {
  settings.push_back(options_text(project, options));
  folder_ = project.folder(folder + "-" + short_digest(settings));
  lock_ = try_lock_file(folder_ / "lock");
  if (!lock_.is_open())
    throw EnvironmentError(fmt::format("another pawl is on this {}; wait for it, or stop it", job));
  std::size_t kept = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const fs::path extension = entry.path().extension();
    if (extension != ".json" && extension != ".skipped") continue;
    if (restart) fs::remove_all(entry.path());
    ++kept;
  }
  if (kept > 0 && !restart)
    inform(fmt::format("resuming after {}; --restart begins anew", count_of(kept, "step")));
}

std::optional<judge::Verdict> Journal::comparison(const std::vector<std::string>& question) const {
  const fs::path file = folder_ / (short_digest(question) + ".json");
  if (!fs::exists(file)) return std::nullopt;
  try {
    return report::read_verdict_file(JsonValue::parse(read_text(file), shown_path(file)));
  } catch (const InputError& error) {
    warn(fmt::format("measuring again, as a kept comparison cannot be read ({})", error.what()));
    return std::nullopt;
  }
}

void Journal::keep_comparison(const std::vector<std::string>& question, const judge::Verdict& verdict) const {
  write_file(folder_ / (short_digest(question) + ".json"), report::verdict_file_text(verdict));
}

std::optional<std::string> Journal::problem_of(const std::string& commit) const {
  const fs::path file = folder_ / (commit + ".skipped");
  return fs::exists(file) ? std::optional(read_text(file)) : std::nullopt;
}

void Journal::keep_problem(const std::string& commit, const std::string& problem) const {
  write_file(folder_ / (commit + ".skipped"), problem);
}

void Journal::forget() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace pawl::flows
