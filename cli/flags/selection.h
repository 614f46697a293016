// The flags that choose cases and say how to measure and profile them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/parser.h"
#include "flows/project/measure.h"
#include "flows/project/project.h"
#include "runner/profiles/files.h"

namespace pawl::cli {

struct BudgetArguments {
  Given budget;
  Given seed;
};
[[nodiscard]] Flags budget_flags(BudgetArguments& arguments);
[[nodiscard]] std::optional<Seconds> budget_from(const BudgetArguments& arguments);
[[nodiscard]] std::optional<std::uint64_t> seed_from(const BudgetArguments& arguments);

// A command that declares only some of these flags leaves the other members empty.
struct MeasuringArguments : BudgetArguments {
  std::vector<std::string> selection, tag, param;
  bool all = false, nightly = false, use_compile = false, use_jit = false, no_build = false;
  Given device, engine, shape, compile_mode, measure;
  Given shard, plan, machine;
  Given tolerance, max_time, timeout, time_limit, output_dir, hardware, benchmark_name;
  bool exit_on_accuracy_failure = false;
};
// The flags that choose cases.
[[nodiscard]] Flags case_flags(MeasuringArguments& arguments);
// The case flags, and those for a job's place in a matrix.
[[nodiscard]] Flags selection_flags(MeasuringArguments& arguments);
// The selection flags, and those that say how to measure.
[[nodiscard]] Flags measuring_flags(MeasuringArguments& arguments);
// The measuring flags that mean something where pawl builds each commit itself.
[[nodiscard]] Flags past_measuring_flags(MeasuringArguments& arguments);
[[nodiscard]] flows::MeasureOptions measuring_from(const MeasuringArguments& arguments);

// Makes the folder that a flag names, and gives its absolute path. Throws InputError.
[[nodiscard]] fs::path made_folder(const std::string& folder, const std::string& flag);

struct ProfileArguments {
  bool profile = false;
  bool profile_memory = false;
  Given profile_dir;
};
[[nodiscard]] Flags profile_flags(ProfileArguments& arguments);
[[nodiscard]] runner::ProfileRequest profiles_from(const ProfileArguments& arguments,
                                                   const flows::Project& project);

}  // namespace pawl::cli
