// The checks of pawl.yml, git, the token and the database.
#include <fmt/core.h>
#include <unistd.h>

#include "core/io/read_file.h"
#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "flows/github/runner_env.h"
#include "regress/notify/github/api.h"
#include "regress/store/admin/inspection.h"
#include "runner/plan/entries.h"
#include "runner/plan/suite.h"
#include "runner/torchao/model_file.h"

namespace pawl::flows::doctor {
namespace {

// Only a classic token lists its scopes.
bool lacks_scope(const notify::HttpReply& reply) {
  if (!reply.headers.contains("x-oauth-scopes")) return false;
  std::vector<std::string> scopes = split(reply.header("x-oauth-scopes"), ',');
  for (std::string& scope : scopes) scope = trim(scope);
  return !contains(scopes, "repo") && !contains(scopes, "public_repo");
}

// The server is tried in a scratch folder, so that the check creates no store in the project.
CheckResult try_private_store(const fs::path& home) {
  fs::path existing = home;
  for (std::error_code hidden; existing.has_relative_path() && !fs::exists(existing, hidden);)
    existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK | X_OK) != 0) {
    return {CheckStatus::problem, "the private store cannot be created in " + existing.string(),
            "set PAWL_HOME to a folder that you may write to, or set PAWL_DATABASE_URL"};
  }
  const TemporaryFolder scratch;
  const store::StoreState state = store::inspect_store({.home = scratch.path()});
  return {CheckStatus::ok, fmt::format("PostgreSQL {} starts; the first run creates the private store in {}",
                                       state.server_version, shown_path(home))};
}

CheckResult judge_state(const store::StoreState& state, bool is_private) {
  const std::string summary =
      fmt::format("{}, PostgreSQL {}, {}", state.description, state.server_version,
                  state.schema_version == 0 ? "no pawl tables yet"
                                            : fmt::format("schema version {}", state.schema_version));
  const auto found = [&](CheckStatus status, const std::string& detail, const std::string& fix) {
    return CheckResult{status, summary + detail, fix, {{"schema_version", state.schema_version}}};
  };
  if (state.is_read_only)
    return found(CheckStatus::problem, "; it is read-only",
                 "use the primary server, and a role that may write");
  if (state.schema_version < state.known_version) {
    const std::string needs = fmt::format("; this pawl needs version {}", state.known_version);
    if (is_private) return found(CheckStatus::ok, needs + ", and the next run migrates it", "");
    const std::string fix = "run `pawl db migrate`";
    if (state.may_migrate) return found(CheckStatus::warning, needs, fix);
    return found(CheckStatus::problem, fmt::format("{}, and the role {} may not migrate", needs, state.role),
                 fix + ", with a role that owns the schema pawl or may create it");
  }
  if (!state.lacks_to_record.empty()) {
    return found(CheckStatus::problem,
                 fmt::format("; the role {} cannot record, as it lacks {}", state.role,
                             join(state.lacks_to_record, ", ")),
                 "GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA pawl TO " + state.role);
  }
  if (!state.lacks_to_update.empty()) {
    return found(CheckStatus::warning,
                 fmt::format("; the role {} can record, but withdrawals and alerts need {}", state.role,
                             join(state.lacks_to_update, ", ")),
                 "GRANT UPDATE ON pawl.runs, pawl.alerts, pawl.deliveries, pawl.hardware TO " + state.role);
  }
  return found(CheckStatus::ok, "", "");
}

}  // namespace

CheckResult check_config(const Project& project) {
  const Config& config = project.config;
  const std::string file = shown_path(project.config_file);
  if (!fs::exists(project.config_file))
    return {CheckStatus::absent, "there is none, so pawl runs its built-in benchmarks", "run `pawl init`"};
  if (config.benchmarks.empty()) {
    return {CheckStatus::warning, file + " names no benchmarks, so pawl runs its built-in ones",
            "add a worker or a command under 'benchmarks:'"};
  }
  for (const BenchmarkEntry& entry : config.benchmarks) {
    if (!entry.suite.empty()) {
      const fs::path suite = runner::suite_file(entry, project.root);
      if (runner::is_model_file(suite)) {
        static_cast<void>(runner::parse_model_file(read_yaml_text(suite), shown_path(suite)));
      } else {
        static_cast<void>(runner::parse_suite(read_yaml_text(suite), shown_path(suite)));
      }
    }
    // A worker with blanks may be a program and its arguments.
    const bool is_path =
        !runner::worker_file(entry, project.root).empty() && entry.worker.find(' ') == std::string::npos;
    if (is_path && !config.build && !fs::exists(project.root / entry.worker)) {
      return {CheckStatus::problem,
              fmt::format("{}: the worker '{}' does not exist", entry.place, entry.worker),
              "correct the path, or add a 'build:' that makes it"};
    }
  }
  return {CheckStatus::ok,
          fmt::format("{} has {}", file, count_of(config.benchmarks.size(), "benchmark source"))};
}

CheckResult check_git(const Project& project) {
  if (!find_program("git"))
    return {CheckStatus::problem, "git is not on the PATH", "install it (apt-get install git)"};
  const std::string version = trim(capture({.arguments = {"git", "--version"}}).out);
  const std::optional<Repository> repository = Repository::find(fs::current_path());
  if (!repository) {
    return {CheckStatus::warning, version + "; this folder is in no checkout, so runs have no baseline",
            "run pawl in your repository"};
  }
  if (!repository->resolve("HEAD"))
    return {CheckStatus::warning, version + "; the repository has no commit yet", "commit your files"};
  const std::string branch = project.baseline_branch();
  if (repository->is_shallow()) {
    return {CheckStatus::warning, version + "; the clone is shallow, so it may lack the base and its history",
            "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"};
  }
  if (repository->tips_of(branch).empty() && !repository->resolve(branch)) {
    return {CheckStatus::warning,
            fmt::format("{}; the baseline branch '{}' is not in this clone", version, branch),
            "fetch it, or name the right one as 'baseline:' in pawl.yml"};
  }
  return {CheckStatus::ok, fmt::format("{}; the baseline branch is {}", version, branch)};
}

CheckResult check_token() {
  if (!environment_variable("GITHUB_TOKEN")) {
    const std::string detail = "GITHUB_TOKEN is not set, so pawl posts no comment, status or issue";
    if (runner_kind() == RunnerKind::none) return {CheckStatus::absent, detail};
    return {CheckStatus::warning, detail, "give the step `env: {GITHUB_TOKEN: \"${{ github.token }}\"}`"};
  }
  if (!environment_variable("GITHUB_REPOSITORY")) {
    return {CheckStatus::warning, "GITHUB_TOKEN is set, but there is no repository to try it on",
            "set GITHUB_REPOSITORY to OWNER/NAME"};
  }
  const notify::GitHubTarget target = notify::github_target_from_environment();
  notify::GitHubApi api(target, "list the pull requests", "pull-requests: write");
  const notify::HttpReply reply = api.call_once("GET", api.repository_url("/pulls?per_page=1"), {});
  if (reply.status == 0) {
    return {CheckStatus::problem, "GitHub does not answer: " + reply.describe(),
            "check the network, the proxy and GITHUB_API_URL"};
  }
  static_cast<void>(api.expect(reply, 200));
  if (lacks_scope(reply)) {
    return {CheckStatus::problem, "the token has no scope that lets it comment",
            "give it `repo`, or `public_repo` for a public repository"};
  }
  return {CheckStatus::ok, fmt::format("{} can read the pull requests of {}; writing was not tried",
                                       notify::quotable(api.login(), target.token), target.repository)};
}

CheckResult check_database(const Project& project) {
  const store::StoreLocation location = project.store_location();
  if (!project.has_store()) return try_private_store(location.home);
  return judge_state(store::inspect_store(location), !location.url);
}

}  // namespace pawl::flows::doctor
