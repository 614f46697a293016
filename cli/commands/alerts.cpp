#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "flows/nightly/alert_commands.h"
#include "regress/report/alert_report.h"

namespace pawl::cli {
namespace {

ExitStatus handle_alerts(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const std::optional<std::string> to_acknowledge = arguments.value("--ack");
  const std::optional<std::string> to_close = arguments.value("--close");
  if (to_acknowledge && to_close) throw InputError("--ack and --close exclude each other; give one");
  if (to_acknowledge || to_close) {
    flows::settle_alert(project_from(arguments), to_close ? *to_close : *to_acknowledge,
                        to_close ? judge::AlertState::closed : judge::AlertState::acknowledged,
                        arguments.value("--reason").value_or(""));
    return ExitStatus::passed;
  }
  if (arguments.has("--reason")) throw InputError("--reason", "it goes with --ack or --close; add one");
  const bool all = arguments.has("--all");
  const std::vector<judge::Alert> alerts =
      flows::list_alerts(project_from(arguments), arguments.value("--hardware"), all);
  if (alerts.empty()) inform(all ? "there is no alert" : "no alert is open");
  print(report::render_alerts(alerts, format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand alerts_command() {
  const Options own{{"--all", Takes::nothing, "", "The closed ones too"},
                    {"--ack", Takes::value, "ID", "Acknowledge this one: it stays quiet until it recovers"},
                    {"--close", Takes::value, "ID", "Close this one, although it has not recovered"},
                    {"--reason", Takes::value, "TEXT", "Why, for --ack and --close"}};
  return {"alerts", "List the open alerts, or acknowledge one",
          "pawl alerts --ack 3f9a --reason 'a fix is in review'",
          own + hardware_filter_option() + report_options(), handle_alerts};
}

}  // namespace pawl::cli
