#include "runner/measure/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text/text.h"
#include "overhead/profile.h"
#include "runner/measure/worker.h"
#include "runner/profiles/files.h"
#include "runner/torchao/conventions.h"

namespace pawl::runner {

void check_accuracy(CaseResult& result, std::optional<double> bound, double multiplier) {
  const auto found = result.metrics.find("error");
  if (found == result.metrics.end()) return;
  Metric& error = found->second;
  // A command that has applied its own bound knows nothing of the multiplier.
  if (result.status == Status::inaccurate && multiplier != 1 && error.bound && error.value > *error.bound) {
    result.status = Status::ok;
    result.reason.clear();
  }
  if (result.status != Status::ok) return;
  if (bound) error.bound = bound;
  if (error.bound) *error.bound *= multiplier;
  if (!error.bound || error.value <= *error.bound) return;
  result.status = Status::inaccurate;
  result.reason = std::isnan(error.value)
                      ? "the error is not a finite number"
                      : fmt::format("the error {:.3g} is past its bound {:.3g}", error.value, *error.bound);
  result.reason = sqnr_failure(result, error.value, *error.bound).value_or(result.reason);
}

CaseResult skipped(const CaseResult& result, const std::string& reason) {
  return {.id = result.id,
          .status = Status::skipped,
          .reason = reason,
          .suite = result.suite,
          .tags = result.tags};
}

// The name is safe in any file system and artifact.
std::string profile_name(const CaseId& id) {
  constexpr std::size_t kMostBytes = 120;
  std::string name = id.label().substr(0, kMostBytes);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return fmt::format("callgrind.out.{}.{}", name, hash_for_file_name(id));
}

bool is_profile_name(const std::string& name) {
  return any_glob_matches({"callgrind.out.*.????????????", "callgrind.out.*.????????????.*"}, name);
}

Metric instructions_per_iteration(const std::string& profile, double iterations, const fs::path& root,
                                  const std::vector<std::string>& left_out) {
  Metric count = profile.empty()
                     ? Metric{}
                     : overhead::read_instructions(profile, "callgrind's profile", root, left_out);
  if (!is_valid("instructions", count)) throw CaseEnded(Status::failed, "callgrind counted nothing");
  count.value = std::round(count.value / iterations);
  for (FunctionCost& function : count.functions) function.cost = std::round(function.cost / iterations);
  return count;
}

int iterations_to_count(double instructions) {
  constexpr double kMostInstructions = 3e8;
  for (const int iterations : {100, 20}) {
    if (iterations * instructions <= kMostInstructions) return iterations;
  }
  return 1;
}

}  // namespace pawl::runner
