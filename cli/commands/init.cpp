#include <fmt/core.h>
#include <algorithm>

#include "cli/commands.h"
#include "core/results/shard_plan.h"
#include "core/text/text.h"
#include "flows/setup/quoting.h"
#include "flows/setup/setup.h"

namespace pawl::cli {
namespace {

struct InitArguments {
  Given shards;
  std::vector<std::string> runner;
  std::vector<std::string> gpu;
  Given dashboard;
  Given action;
  bool no_try = false;
  bool force = false;
};

using flows::setup::kDefaultRunner;

std::string action_from(const InitArguments& arguments) {
  std::string action = arguments.action.value_or(PAWL_ACTION);
  const bool has_form = action.starts_with("./") || glob_match("?*/?*@?*", action);
  if (!action.empty() &&
      (!has_form || !flows::setup::is_made_of(action, "_./@+-") || action.starts_with('@')))
    throw InputError("--action", fmt::format("'{}' is not OWNER/REPO@REF, such as acme/pawl@v1.2.0", action));
  return action;
}

std::vector<flows::setup::Runner> runners_from(const char* flag, const std::vector<std::string>& texts) {
  std::vector<flows::setup::Runner> runners;
  for (const std::string& text : texts) {
    flows::setup::Runner runner;
    for (const std::string& part : split(text, ',')) {
      runner.push_back(trim(part));
      if (runner.back().empty() || !flows::setup::is_made_of(runner.back(), "_./:=+-")) {
        throw InputError(flag,
                         fmt::format("'{}' is not a runner's labels; write them as self-hosted,gpu", text));
      }
    }
    if (std::find(runners.begin(), runners.end(), runner) == runners.end())
      runners.push_back(std::move(runner));
  }
  return runners;
}

flows::setup::Dashboard dashboard_from(const Given& word) {
  using enum flows::setup::Dashboard;
  if (word && *word != "artifact" && *word != "pages")
    throw InputError("--dashboard", unknown_word("place", *word, {"artifact", "pages"}));
  if (!word) return none;
  return *word == "pages" ? pages : artifact;
}

ExitStatus handle_init(const InitArguments& arguments) {
  flows::setup::SetupOptions options{.action = action_from(arguments),
                                     .runners = runners_from("--runner", arguments.runner),
                                     .gpus = runners_from("--gpu", arguments.gpu),
                                     .dashboard = dashboard_from(arguments.dashboard),
                                     .force = arguments.force,
                                     .tries = !arguments.no_try};
  if (options.runners.empty()) options.runners.push_back({kDefaultRunner});
  // A job's results are known by its runner's labels.
  for (const flows::setup::Runner& gpu : options.gpus) {
    if (std::ranges::count(options.runners, gpu) > 0)
      throw InputError("--gpu",
                       fmt::format("--runner has '{}' too; give the GPU job one more label", join(gpu, ",")));
  }
  const std::string shards = arguments.shards.value_or("1");
  const int most = kMostJobs / static_cast<int>(options.runners.size());
  options.shards = parse_integer(shards).value_or(0);
  if (options.shards < 1 || options.shards > most)
    throw InputError("--shards", fmt::format("'{}' is not a number from 1 to {}", shards, most));
  flows::setup::set_up_repository(options);
  return ExitStatus::passed;
}

}  // namespace

Subcommand init_command() {
  const auto arguments = std::make_shared<InitArguments>();
  const Flags own{
      {"--shards", &arguments->shards, "N", "Split the benchmarks over N jobs on each runner"},
      {"--runner", &arguments->runner, "LABEL[,LABEL…]",
       fmt::format("A runner's labels (default: {}); repeat it for more hardware", kDefaultRunner)},
      {"--gpu", &arguments->gpu, "LABEL[,LABEL…]",
       "The labels of a runner for --device cuda; repeat it for more GPUs"},
      {"--dashboard", &arguments->dashboard, "artifact|pages", "Write the dashboard there each night"},
      {"--action", &arguments->action, "OWNER/REPO@REF", "Where the workflows find pawl"},
      {"--no-try", &arguments->no_try, "", "Only write the files; do not build and run the benchmarks"},
      {"--force", &arguments->force, "", "Replace pawl.yml and the workflows if they exist"}};
  return {"init", "Write pawl.yml and the GitHub workflows for this repository",
          "pawl init --shards 4 --gpu self-hosted,h100", own,
          [arguments] { return handle_init(*arguments); }};
}

}  // namespace pawl::cli
