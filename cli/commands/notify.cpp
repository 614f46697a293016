#include <fmt/core.h>
#include <algorithm>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "regress/notify/deliver.h"

namespace pawl::cli {
namespace {

struct NotifyArguments : ProjectArguments {
  std::vector<std::string> receiver;
  Given message;
  bool dry_run = false;
};

notify::Notice test_notice(const flows::Project& project, const std::optional<std::string>& message) {
  return {.alert = std::string(notify::kTestAlert) + sha256_hex(format_timestamp(now())).substr(0, 8),
          .title = message.value_or("A test of the alerts of " + project.name),
          .lines = {message.value_or("Alerts will arrive here."), "This is a test: nothing has regressed."},
          .series = {{{"case"},
                      {"metric"},
                      report::numeric_column("before"),
                      report::numeric_column("after"),
                      report::numeric_column("change")},
                     {{project.name + "_example", "time", "4.00 ms", "4.40 ms", "+10.0%"}}}};
}

void try_out(const Receiver& receiver, notify::Notice notice, bool dry_run) {
  const notify::Delivery delivery = notify::deliver(receiver, notice, dry_run);
  print(delivery.preview);
  if (receiver.type == ReceiverType::github) {
    notice.event = notify::NoticeEvent::closed;
    notice.lines = {"The test is over."};
    notice.series = {};
    print(notify::deliver(receiver, notice, dry_run).preview);
  }
  if (!dry_run) inform(trim(fmt::format("sent a test to '{}' {}", receiver.name, delivery.url)));
}

ExitStatus handle_notify(const NotifyArguments& arguments) {
  const flows::Project project = project_from(arguments);
  std::vector<Receiver> receivers;
  receivers.reserve(arguments.receiver.size());
  for (const std::string& name : arguments.receiver)
    receivers.push_back(receiver_named(project.config.receivers, name, "pawl notify"));
  if (receivers.empty()) receivers = project.config.receivers;
  if (receivers.empty())
    throw InputError("pawl.yml has no receivers; add some, such as `receivers: [{type: github}]`");
  ExitStatus status = ExitStatus::passed;
  for (const Receiver& receiver : receivers) {
    try {
      try_out(receiver, test_notice(project, arguments.message), arguments.dry_run);
    } catch (const Error& error) {
      report_error(error.what());
      status = std::max(status, error.status());
    }
  }
  return status;
}

}  // namespace

Subcommand notify_command() {
  const auto arguments = std::make_shared<NotifyArguments>();
  const Flags own{{"receiver", &arguments->receiver, "NAME", "Receivers from pawl.yml (default: all)"},
                  {"--message", &arguments->message, "TEXT", "What the test says"},
                  {"--dry-run", &arguments->dry_run, "", "Print what would be sent"}};
  return {"notify", "Send a test notice to the receivers of alerts", "pawl notify slack",
          own + project_flags(*arguments), [arguments] { return handle_notify(*arguments); }};
}

}  // namespace pawl::cli
