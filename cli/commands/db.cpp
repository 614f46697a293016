#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/maintenance.h"

namespace pawl::cli {
namespace {

struct DbArguments : ReportArguments {
  std::string action;
  Given file;
  bool dry_run = false;
  Given keep_pr_days;
  Given keep_sample_days;
  bool dirty = false;
  bool all_projects = false;
};

enum class Verb { start, stop, dump, restore, prune, migrate };
constexpr EnumWords<Verb, 6> kVerbWords{"action", {"start", "stop", "dump", "restore", "prune", "migrate"}};

constexpr int kRunDays = 90;
constexpr int kSampleDays = 365;

const char* describe(store::StopResult result) {
  if (result == store::StopResult::stopped) return "stopped the private store";
  if (result == store::StopResult::was_not_running) return "the private store was not running";
  return "the private store is in use, and will stop when the last pawl process ends";
}

// A flag that was passed over in silence would mislead: `restore --dry-run` would restore.
void refuse_what_does_not_apply(Verb verb, const DbArguments& arguments) {
  const std::string command = "pawl db " + kVerbWords.name(verb);
  const auto refuse = [&](const std::string& flag) {
    throw InputError(flag, "`" + command + "` does not take it; leave it out");
  };
  if (verb != Verb::prune) {
    if (arguments.keep_pr_days) refuse("--keep-pr-days");
    if (arguments.keep_sample_days) refuse("--keep-sample-days");
    if (arguments.dirty) refuse("--dirty");
    if (arguments.all_projects) refuse("--all-projects");
    if (arguments.format) refuse("--format");
    if (arguments.dry_run && verb != Verb::migrate) refuse("--dry-run");
  }
  if (arguments.all_projects && arguments.project)
    throw InputError("--project and --all-projects exclude each other; give one");
  const bool takes_file = verb == Verb::dump || verb == Verb::restore;
  if (takes_file && arguments.project)
    throw InputError("--project", "a dump holds every project of its store; leave it out");
  if (takes_file && arguments.file.value_or("").empty())
    throw InputError(command, "name the dump's file, or - for a pipe");
  if (!takes_file && arguments.file)
    throw InputError(command, fmt::format("it takes no file; leave '{}' out", *arguments.file));
}

Timestamp days_ago(const Given& given, const std::string& flag, int otherwise) {
  constexpr int kMostDays = 100'000;
  const std::string text = given.value_or(std::to_string(otherwise));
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

ExitStatus handle_db(const DbArguments& arguments) {
  const Verb verb = kVerbWords.parse(arguments.action, "pawl db");
  refuse_what_does_not_apply(verb, arguments);
  const flows::Project project = project_from(arguments);
  if (verb == Verb::dump) {
    flows::dump_to_file(project, *arguments.file);
  } else if (verb == Verb::restore) {
    flows::restore_from_file(project, *arguments.file);
  } else if (verb == Verb::migrate) {
    flows::migrate_store(project, arguments.dry_run);
  } else if (verb == Verb::prune) {
    const store::PruneRules rules{
        .runs_before = days_ago(arguments.keep_pr_days, "--keep-pr-days", kRunDays),
        .samples_before = days_ago(arguments.keep_sample_days, "--keep-sample-days", kSampleDays),
        .dirty_too = arguments.dirty,
        .dry_run = arguments.dry_run};
    print(flows::prune_store(project, rules, arguments.all_projects, format_from(arguments)));
  } else {
    start_or_stop(verb, project);
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand db_command() {
  const auto arguments = std::make_shared<DbArguments>();
  const Flags own{{"action", &arguments->action, "start|stop|dump|restore|prune|migrate",
                   "start keeps the private store up, and prints a URL for psql", Need::required},
                  {"file", &arguments->file, "FILE", "dump, restore: the dump, or - for a pipe"},
                  {"--dry-run", &arguments->dry_run, "", "prune, migrate: only say what would be done"},
                  {"--keep-pr-days", &arguments->keep_pr_days, "N",
                   fmt::format("prune: keep pull requests' runs this long (default: {})", kRunDays)},
                  {"--keep-sample-days", &arguments->keep_sample_days, "N",
                   fmt::format("prune: keep samples this long (default: {})", kSampleDays)},
                  {"--dirty", &arguments->dirty, "", "prune: drop old runs of uncommitted changes too"},
                  {"--all-projects", &arguments->all_projects, "", "prune: every project of the store"}};
  return {"db", "Start, stop, dump, restore, prune or migrate the store", "pawl db dump pawl.dump",
          own + report_flags(*arguments), [arguments] { return handle_db(*arguments); }};
}

}  // namespace pawl::cli
