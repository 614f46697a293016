#include "flows/ci/clean_head.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/secrets.h"
#include "core/text.h"
#include "flows/compare/retries.h"

namespace pawl {
namespace {

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 5;
  const std::size_t unnamed = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - unnamed);
  return join(names, ", ") + (unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

Doubt doubt_of_copy(const std::string& failure, const CheckoutFiles& files) {
  return {
      DoubtKind::sides, fmt::format("A fresh copy of the head cannot do what the checkout did: {}.", failure),
      fmt::format("Put every step in pawl.yml's 'build:', and name the data that it needs under 'inputs:'{}.",
                  files.leftovers.empty() ? "" : "; the copy lacks " + some_of(files.leftovers))};
}

// Returns the first failure that only the copy has.
std::optional<std::string> reconcile(const Run& checkout, Measurement& copy, const MeasureOptions& options) {
  std::set<CaseId> failed_in_checkout;
  for (const CaseResult& result : checkout.results) {
    if (is_failure(result.status)) failed_in_checkout.insert(result.id);
  }
  const auto is_only_in_copy = [&](const CaseResult& result) {
    return is_failure(result.status) && !failed_in_checkout.contains(result.id);
  };
  // A failure that passes here when it is tried again is the head's own, and is judged as any other.
  std::vector<CaseResult> standing = retry_failures(copy, nullptr, options.accuracy, is_only_in_copy);
  std::optional<std::string> lost;
  std::vector<CaseResult>& results = copy.execution.run.results;
  for (CaseResult& result : results) {
    if (!is_only_in_copy(result)) continue;
    if (!lost) lost = fmt::format("'{}' fails there, as {}", result.id.label(), result.reason);
    result = {result.id, Status::skipped, "it runs only in the checkout", result.suite};
  }
  std::copy_if(checkout.results.begin(), checkout.results.end(), std::back_inserter(standing),
               [](const CaseResult& result) { return is_failure(result.status); });
  for (CaseResult& failure : standing) {
    std::erase_if(results, [&](const CaseResult& result) { return result.id == failure.id; });
    results.push_back(std::move(failure));
  }
  return lost;
}

}  // namespace

std::string why_checkout_is_unlike(const Project& project, const BuiltSide& checkout,
                                   const CheckoutFiles& files, const MeasureOptions& options) {
  if (checkout.measured.has_changed) return "its tracked files changed while it was built or measured";
  if (!options.build && project.config.build) return "it was not built just now";
  return files.leftovers.empty() ? ""
                                 : "it had files that a fresh one lacks, such as " + files.leftovers.front();
}

CleanHead build_clean_head(const Project& project, const BuiltSide& checkout, const CheckoutFiles& files,
                           const MeasureOptions& options, const std::string& base) {
  const CheckoutWatch& watch = *checkout.measured.watch;
  if (watch.has_switched() && !files.uncommitted.empty()) return {.doubt = doubt_of_moving_checkout()};
  CleanHead clean;
  try {
    clean.built =
        build_side(project, project.config, options,
                   {.worktree = {watch.commit(),
                                 {project.repository->root(), files.uncommitted},
                                 OtherSubmodules::left_out,
                                 base},
                    .suite_root = watch.has_switched() ? std::nullopt : std::optional(project.root)});
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    return {.doubt = doubt_of_copy(masked(split(error.what(), '\n').front()), files)};
  }
  if (const std::optional<std::string> lost = reconcile(checkout.run(), clean.built->measured, options))
    clean.doubt = doubt_of_copy(*lost, files);
  return clean;
}

Doubt doubt_of_moving_checkout() {
  return {DoubtKind::sides, "The checkout changed while it was being measured.",
          "Run pawl again, and leave the checkout alone meanwhile."};
}

}  // namespace pawl
