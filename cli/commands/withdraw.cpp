#include "flows/history/withdraw.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "regress/report/history_report.h"

namespace pawl::cli {
namespace {

ExitStatus handle_withdraw(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const std::optional<std::string> word = arguments.value("run");
  const std::optional<std::string> hardware = arguments.value("--hardware");
  const bool undo = arguments.has("--undo");
  if (arguments.has("--list")) {
    if (word || undo || arguments.has("--reason"))
      throw InputError("--list", "it only lists, so give it no run, --undo or --reason");
    print(report::render_withdrawals(flows::withdrawn_runs(project_from(arguments), hardware), format));
  } else if (!word) {
    throw InputError("pawl withdraw", "give a run's id (`pawl history` shows them), a revision, or --list");
  } else if (undo) {
    if (arguments.has("--reason")) throw InputError("--reason", "--undo keeps no reason, so leave it out");
    flows::bring_back_runs(project_from(arguments), *word, hardware);
  } else {
    flows::withdraw_runs(project_from(arguments), *word, hardware, arguments.value("--reason").value_or(""));
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand withdraw_command() {
  const Options own{
      {"run", Takes::value, "RUN|REV", "The start of a run's id, or a revision for all its runs"},
      {"--reason", Takes::value, "TEXT", "Why, for --list"},
      {"--undo", Takes::nothing, "", "Bring the runs back"},
      {"--list", Takes::nothing, "", "Show the withdrawn runs"}};
  return {"withdraw", "Take a bad run out of baselines and history, or bring it back",
          "pawl withdraw HEAD~3 --reason 'the runner was throttled'",
          own + hardware_filter_option() + report_options(), handle_withdraw};
}

}  // namespace pawl::cli
