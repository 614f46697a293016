#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/maintenance.h"

namespace pawl::cli {
namespace {

enum class Verb { start, stop, dump, restore, prune, migrate };
constexpr EnumWords<Verb, 6> kVerbWords{"action", {"start", "stop", "dump", "restore", "prune", "migrate"}};

constexpr int kRunDays = 90;
constexpr int kSampleDays = 365;

const char* describe(store::StopResult result) {
  if (result == store::StopResult::stopped) return "stopped the private store";
  if (result == store::StopResult::was_not_running) return "the private store was not running";
  return "the private store is in use, and will stop when the last pawl process ends";
}

Options prune_options() {
  return {{"--keep-pr-days", Takes::value, "N",
           fmt::format("prune: keep pull requests' runs this long (default: {})", kRunDays)},
          {"--keep-sample-days", Takes::value, "N",
           fmt::format("prune: keep samples this long (default: {})", kSampleDays)},
          {"--dirty", Takes::nothing, "", "prune: drop old runs of uncommitted changes too"},
          {"--all-projects", Takes::nothing, "", "prune: every project of the store"}};
}

// A flag that was passed over in silence would mislead: `restore --dry-run` would restore.
void refuse_what_does_not_apply(Verb verb, const Arguments& arguments) {
  const std::string command = "pawl db " + kVerbWords.name(verb);
  const auto allow = [&](const std::string& flag, bool applies) {
    if (!applies && arguments.has(flag))
      throw InputError(flag, "`" + command + "` does not take it; leave it out");
  };
  const bool takes_file = verb == Verb::dump || verb == Verb::restore;
  for (const Option& option : prune_options()) allow(option.name, verb == Verb::prune);
  allow("--format", verb == Verb::prune);
  allow("--dry-run", verb == Verb::prune || verb == Verb::migrate);
  if (arguments.has("--all-projects") && arguments.has("--project"))
    throw InputError("--project and --all-projects exclude each other; give one");
  if (takes_file && arguments.has("--project"))
    throw InputError("--project", "a dump holds every project of its store; leave it out");
  if (takes_file && arguments.value("file").value_or("").empty())
    throw InputError(command, "name the dump's file, or - for a pipe");
  if (!takes_file && arguments.has("file"))
    throw InputError(command, fmt::format("it takes no file; leave '{}' out", arguments.required("file")));
}

Timestamp days_ago(const Arguments& arguments, const std::string& flag, int otherwise) {
  constexpr int kMostDays = 100'000;
  const std::string text = arguments.value(flag).value_or(std::to_string(otherwise));
  const int days = parse_integer(text).value_or(-1);
  if (days < 0 || days > kMostDays)
    throw InputError(flag,
                     fmt::format("'{}' is not a number of days; give one from 0 to {}", text, kMostDays));
  return now() - std::chrono::days(days);
}

void start_or_stop(Verb verb, const flows::Project& project) {
  if (project.store_location().url)
    warn("PAWL_DATABASE_URL is set, so other commands use that server and not this private one");
  if (verb == Verb::start) {
    print(store::start_private_store(project.store_home) + "\n");
    inform("the private store is up until `pawl db stop`");
  } else {
    inform(describe(store::stop_private_store(project.store_home)));
  }
}

ExitStatus handle_db(const Arguments& arguments) {
  const Verb verb = kVerbWords.parse(arguments.required("action"), "pawl db");
  refuse_what_does_not_apply(verb, arguments);
  const flows::Project project = project_from(arguments);
  const bool dry_run = arguments.has("--dry-run");
  if (verb == Verb::dump) {
    flows::dump_to_file(project, arguments.required("file"));
  } else if (verb == Verb::restore) {
    flows::restore_from_file(project, arguments.required("file"));
  } else if (verb == Verb::migrate) {
    flows::migrate_store(project, dry_run);
  } else if (verb == Verb::prune) {
    const store::PruneRules rules{days_ago(arguments, "--keep-pr-days", kRunDays),
                                  days_ago(arguments, "--keep-sample-days", kSampleDays),
                                  arguments.has("--dirty"), dry_run};
    print(flows::prune_store(project, rules, arguments.has("--all-projects"), format_from(arguments)));
  } else {
    start_or_stop(verb, project);
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand db_command() {
  const Options own{{"action", Takes::value, "start|stop|dump|restore|prune|migrate",
                     "start keeps the private store up, and prints a URL for psql", true},
                    {"file", Takes::value, "FILE", "dump, restore: the dump, or - for a pipe"},
                    {"--dry-run", Takes::nothing, "", "prune, migrate: only say what would be done"}};
  return {"db", "Start, stop, dump, restore, prune or migrate the store", "pawl db dump pawl.dump",
          own + prune_options() + report_options(), handle_db};
}

}  // namespace pawl::cli
