#include "flows/history/withdraw.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "regress/report/history_report.h"

namespace pawl::cli {
namespace {

struct WithdrawArguments : ReportArguments {
  Given run;
  Given reason;
  bool undo = false;
  bool list = false;
  Given hardware;
};

ExitStatus handle_withdraw(const WithdrawArguments& arguments) {
  const Format format = format_from(arguments);
  const Given& word = arguments.run;
  const Given& hardware = arguments.hardware;
  if (arguments.list) {
    if (word || arguments.undo || arguments.reason)
      throw InputError("--list", "it only lists, so give it no run, --undo or --reason");
    print(report::render_withdrawals(flows::withdrawn_runs(project_from(arguments), hardware), format));
  } else if (!word) {
    throw InputError("pawl withdraw", "give a run's id (`pawl history` shows them), a revision, or --list");
  } else if (arguments.undo) {
    if (arguments.reason) throw InputError("--reason", "--undo keeps no reason, so leave it out");
    flows::bring_back_runs(project_from(arguments), *word, hardware);
  } else {
    flows::withdraw_runs(project_from(arguments), *word, hardware, arguments.reason.value_or(""));
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand withdraw_command() {
  const auto arguments = std::make_shared<WithdrawArguments>();
  const Flags own{
      {"run", &arguments->run, "RUN|REV", "The start of a run's id, or a revision for all its runs"},
      {"--reason", &arguments->reason, "TEXT", "Why, for --list"},
      {"--undo", &arguments->undo, "", "Bring the runs back"},
      {"--list", &arguments->list, "", "Show the withdrawn runs"}};
  return {"withdraw", "Take a bad run out of baselines and history, or bring it back",
          "pawl withdraw HEAD~3 --reason 'the runner was throttled'",
          own + hardware_filter_flag(arguments->hardware) + report_flags(*arguments),
          [arguments] { return handle_withdraw(*arguments); }};
}

}  // namespace pawl::cli
