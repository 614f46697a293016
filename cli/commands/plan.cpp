#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "core/results/shard_plan.h"
#include "core/text/text.h"
#include "flows/shards/plan_shards.h"

namespace pawl::cli {
namespace {

struct PlanArguments : MeasuringArguments, ReportArguments {
  Given shards;
  Given machines;
  Given out;
};

int count_from(const std::string& text, const std::string& flag) {
  const int count = parse_integer(trim(text)).value_or(0);
  if (count < 1 || count > kMostJobs)
    throw InputError(flag, fmt::format("'{}' is not a whole number from 1 to {}", text, kMostJobs));
  return count;
}

void read_machines(const std::string& text, flows::PlanOptions& options) {
  if (parse_number(trim(text))) {
    options.machines = count_from(text, "--machines");
    return;
  }
  for (const std::string& part : split(text, ',')) {
    const std::string name = trim(part);
    if (name.empty() || contains(options.machine_names, name)) {
      throw InputError(
          "--machines",
          fmt::format("'{}' has an empty or repeated name; give a count, or names such as x86,arm", text));
    }
    options.machine_names.push_back(name);
  }
  options.machines = static_cast<int>(options.machine_names.size());
}

ExitStatus handle_plan(const PlanArguments& arguments) {
  const Format format = format_from(arguments);
  flows::PlanOptions options{.measure = measuring_from(arguments),
                             .shards = count_from(arguments.shards.value_or("1"), "--shards"),
                             .file = arguments.out};
  read_machines(arguments.machines.value_or("1"), options);
  if (options.machines > kMostJobs / options.shards) {
    throw InputError(fmt::format("{} on {} are more than the {} jobs that a matrix may have; ask for fewer",
                                 count_of(options.shards, "shard"), count_of(options.machines, "machine"),
                                 kMostJobs));
  }
  if (options.file == "-") throw InputError("--out", "it takes a file, which the other jobs read");
  print(report::render_table(flows::plan_shards(project_from(arguments), options), format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand plan_command() {
  const auto arguments = std::make_shared<PlanArguments>();
  const Flags own{
      {"--shards", &arguments->shards, "N", "Split the cases into at most this many parts (default: 1)"},
      {"--machines", &arguments->machines, "M|NAME,NAME",
       "How many machines run every shard, or their names"},
      {"--out", &arguments->out, "FILE", "The plan (default: .pawl/plan/plan.json)"}};
  return {"plan", "Split the cases among the jobs of a matrix", "pawl plan --shards 4 --out plan/plan.json",
          case_flags(*arguments) + own + report_flags(*arguments),
          [arguments] { return handle_plan(*arguments); }};
}

}  // namespace pawl::cli
