// The commands that judge results without measuring: `compare` and `check`.
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/compare/baseline.h"
#include "flows/compare/stored_runs.h"

namespace pawl::cli {
namespace {

struct JudgingArguments : ReportArguments {
  Given better;
  bool ignore_environment = false;
  Given hardware;
};

Flags judging_flags(JudgingArguments& arguments) {
  return Flags{{"--better", &arguments.better, "lower|higher",
                "The direction of metrics that state and imply none"},
               {"--ignore-environment", &arguments.ignore_environment, "",
                "Judge across different hardware and toolchains"}} +
         hardware_filter_flag(arguments.hardware) + report_flags(arguments);
}

judge::JudgeOptions judging_from(const JudgingArguments& arguments, const flows::Project& project) {
  judge::JudgeOptions options = flows::judge_options(project);
  if (const Given& better = arguments.better) options.better = kBetterWords.parse(*better, "--better");
  options.ignore_environment = arguments.ignore_environment;
  return options;
}

struct CompareArguments : JudgingArguments {
  std::string base;
  std::string head;
  bool update = false;
};

ExitStatus handle_compare(const CompareArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return print_verdict(flows::compare(project, arguments.base, arguments.head, arguments.hardware,
                                      judging_from(arguments, project), arguments.update),
                       format, project);
}

struct CheckArguments : JudgingArguments {
  Given revision;
};

ExitStatus handle_check(const CheckArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return print_verdict(flows::check(project, arguments.revision.value_or("HEAD"), arguments.hardware,
                                    judging_from(arguments, project)),
                       format, project);
}

}  // namespace

Subcommand compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  const Flags own{
      {"base", &arguments->base, "FILE or REV", "What to compare with; also expected_results.csv",
       Need::required},
      {"head", &arguments->head, "FILE or REV", "What to judge", Need::required},
      {"--update", &arguments->update, "", "Rewrite the expected results that are outside their margins"}};
  return {"compare", "Judge two result files, or two stored revisions", "pawl compare before.json after.json",
          own + judging_flags(*arguments), [arguments] { return handle_compare(*arguments); }};
}

Subcommand check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  const Flags own{{"revision", &arguments->revision, "REV", "A stored revision (default: HEAD)"}};
  return {"check", "Judge a stored revision against its baseline", "pawl check --format json > verdict.json",
          own + judging_flags(*arguments), [arguments] { return handle_check(*arguments); }};
}

}  // namespace pawl::cli
