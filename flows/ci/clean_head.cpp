#include "flows/ci/clean_head.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/text/text.h"
#include "flows/compare/retries.h"
#include "regress/judge/steps/failures.h"

namespace pawl::flows {
namespace {

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 5;
  const std::size_t unnamed = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - unnamed);
  return join(names, ", ") + (unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

judge::Doubt doubt_of_copy(const std::string& failure, const CheckoutFiles& files) {
  return {
      DoubtKind::sides, fmt::format("A fresh copy of the head cannot do what the checkout did: {}.", failure),
      fmt::format("Put every step in pawl.yml's 'build:', and name the data that it needs under 'inputs:'{}.",
                  files.leftovers.empty() ? "" : "; the copy lacks " + some_of(files.leftovers))};
}

// Returns the failures that only the checkout had, and that pass when tried again. A failure that the
// checkout always has, and the copy never, comes from a stale build and is left out.
std::vector<CaseResult> failures_by_chance(Measurement checkout, const Run& copy,
                                           const MeasureOptions& options) {
  return retry_failures(checkout, nullptr, options.accuracy, [&](const CaseResult& failure) {
    return std::ranges::none_of(copy.results, [&](const CaseResult& result) {
      return result.id == failure.id && is_failure(result.status);
    });
  });
}

// Edits the copy's results so that they can stand for the head. Describes the first case that only the
// checkout can run, if there is one.
std::optional<std::string> reconcile(const Measurement& checkout, Measurement& copy,
                                     const MeasureOptions& options) {
  std::map<CaseId, CaseResult> in_checkout;
  for (const CaseResult& result : checkout.execution.run.results) in_checkout[result.id] = result;
  const auto is_only_in_copy = [&](const CaseResult& result) {
    const auto found = in_checkout.find(result.id);
    return is_failure(result.status) && (found == in_checkout.end() || !is_failure(found->second.status));
  };
  // A failure that passes on a retry is not the copy's fault, so it is kept and judged like any other.
  std::vector<CaseResult> standing = retry_failures(copy, nullptr, options.accuracy, is_only_in_copy);
  std::optional<std::string> lost;
  std::vector<CaseResult>& results = copy.execution.run.results;
  for (CaseResult& result : results) {
    if (is_only_in_copy(result)) {
      if (!lost) lost = fmt::format("'{}' fails there, as {}", result.id.label(), result.reason);
      result = {result.id, Status::skipped, "it runs only in the checkout", result.suite};
    } else if (is_failure(result.status) && !lost &&
               !judge::is_same_failure(result, in_checkout.at(result.id))) {
      // The base may fail like the copy, which would excuse the checkout's own failure.
      lost = fmt::format("'{}' fails sooner there, as {}", result.id.label(), result.reason);
    }
    if (result.status != Status::skipped) in_checkout.erase(result.id);
  }
  // A command that fails in both the checkout and the copy may hide the cases that come after the failure.
  const bool has_all_cases = std::ranges::none_of(results, is_command_failure);
  for (const auto& [id, result] : in_checkout) {
    if (result.status == Status::ok && has_all_cases && !lost)
      lost = fmt::format("'{}' does not run there", id.label());
  }
  for (CaseResult& failure : failures_by_chance(checkout, copy.execution.run, options))
    standing.push_back(std::move(failure));
  for (CaseResult& failure : standing) {
    std::erase_if(results, [&](const CaseResult& result) { return result.id == failure.id; });
    results.push_back(std::move(failure));
  }
  return lost;
}

// Says why the checkout may differ from a fresh build of the head. Returns empty text if it cannot differ.
std::string why_unlike(const Project& project, const BuiltSide& checkout, const CheckoutFiles& files,
                       const MeasureOptions& options) {
  if (checkout.measured.has_changed) return "its tracked files changed while it was built or measured";
  if (!options.build && project.config.build) return "it was not built just now";
  return files.leftovers.empty() ? ""
                                 : "it had files that a fresh one lacks, such as " + files.leftovers.front();
}

void name_like(const Run& checkout, Run& copy) {
  copy.commit = checkout.commit;
  copy.branch = checkout.branch;
  copy.pr = checkout.pr;
  copy.merged_into = checkout.merged_into;
  copy.dirty = checkout.dirty;
  copy.id = run_id(copy);
}

}  // namespace

void build_afresh_if_unlike(const Project& project, Head& head, const CheckoutFiles& files,
                            const MeasureOptions& options, const std::string& base) {
  const std::string why = why_unlike(project, head.checkout, files, options);
  if (why.empty()) return;
  inform(fmt::format("building the head afresh, as the base will be, because {}", why));
  const CheckoutWatch& watch = *head.checkout.measured.watch;
  if (watch.has_switched() && !files.uncommitted.empty()) {
    head.doubt = doubt_of_moving_checkout();
    return;
  }
  try {
    head.copy = build_side(project, project.config, options,
                           {.worktree = {watch.commit(),
                                         {project.repository->root(), files.uncommitted},
                                         OtherSubmodules::left_out,
                                         base},
                            .reading = FirstReading::full,
                            .suite_root = watch.has_switched() ? std::nullopt : std::optional(project.root)});
  } catch (const Error& error) {
    head.doubt = doubt_of_copy(masked(split(error.what(), '\n').front()), files);
    return;
  }
  if (const std::optional<std::string> lost = reconcile(head.checkout.measured, head.copy->measured, options))
    head.doubt = doubt_of_copy(*lost, files);
  name_like(head.checkout.run(), head.copy->run());
}

judge::Doubt doubt_of_moving_checkout() {
  return {DoubtKind::sides, "The checkout changed while it was being measured.",
          "Run pawl again, and leave the checkout alone meanwhile."};
}

}  // namespace pawl::flows
