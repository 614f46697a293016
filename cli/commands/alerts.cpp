#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "flows/nightly/alert_commands.h"
#include "regress/report/alert_report.h"

namespace pawl::cli {
namespace {

struct AlertsArguments : ReportArguments {
  bool all = false;
  Given ack;
  Given close;
  Given reason;
  Given hardware;
};

ExitStatus handle_alerts(const AlertsArguments& arguments) {
  const Format format = format_from(arguments);
  if (arguments.ack && arguments.close) throw InputError("--ack and --close exclude each other; give one");
  if (arguments.ack || arguments.close) {
    flows::settle_alert(project_from(arguments), arguments.close ? *arguments.close : *arguments.ack,
                        arguments.close ? judge::AlertState::closed : judge::AlertState::acknowledged,
                        arguments.reason.value_or(""));
    return ExitStatus::passed;
  }
  if (arguments.reason) throw InputError("--reason", "it goes with --ack or --close; add one");
  const std::vector<judge::Alert> alerts =
      flows::list_alerts(project_from(arguments), arguments.hardware, arguments.all);
  if (alerts.empty()) inform(arguments.all ? "there is no alert" : "no alert is open");
  print(report::render_alerts(alerts, format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand alerts_command() {
  const auto arguments = std::make_shared<AlertsArguments>();
  const Flags own{{"--all", &arguments->all, "", "The closed ones too"},
                  {"--ack", &arguments->ack, "ID", "Acknowledge this one: it stays quiet until it recovers"},
                  {"--close", &arguments->close, "ID", "Close this one, although it has not recovered"},
                  {"--reason", &arguments->reason, "TEXT", "Why, for --ack and --close"}};
  return {"alerts", "List the open alerts, or acknowledge one",
          "pawl alerts --ack 3f9a --reason 'a fix is in review'",
          own + hardware_filter_flag(arguments->hardware) + report_flags(*arguments),
          [arguments] { return handle_alerts(*arguments); }};
}

}  // namespace pawl::cli
