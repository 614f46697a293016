#include "flows/doctor/doctor.h"

#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/process/environment.h"
#include "core/process/secrets.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "regress/report/table.h"

namespace pawl::flows::doctor {
namespace {

constexpr const char* kConfigCheck = "pawl.yml";

// Checks quote other programs, which may repeat what they were given.
std::string without_secrets(const std::string& text) { return join(non_empty_lines(masked(text)), " "); }

// pawl's errors read "cause (details); remedy".
CheckResult problem_from(const std::string& error) {
  int depth = 0;
  for (std::size_t at = 0; at < error.size(); ++at) {
    depth += error[at] == '(' ? 1 : error[at] == ')' ? -1 : 0;
    if (depth <= 0 && error.compare(at, 2, "; ") == 0)
      return {CheckStatus::problem, error.substr(0, at), error.substr(at + 2)};
  }
  return {CheckStatus::problem, error};
}

template <typename Check>
CheckResult run_check(const char* name, Check check) {
  CheckResult result;
  try {
    result = check();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    result = problem_from(error.what());
  }
  result.check = name;
  result.detail = without_secrets(result.detail);
  result.fix = without_secrets(result.fix);
  return result;
}

// This project is enough for the other checks if pawl.yml cannot be read.
Project bare_project() {
  Project project{.root = fs::current_path()};
  try {
    project.repository = Repository::find(project.root);
  } catch (const EnvironmentError&) {
    // The check of git says why.
  }
  if (project.repository) project.root = project.repository->main_root();
  project.home = fs::absolute(environment_variable("PAWL_HOME").value_or(project.root / ".pawl"));
  project.store_home = project.home;
  return project;
}

std::string as_lines(const std::vector<CheckResult>& results) {
  std::string text;
  for (const CheckResult& result : results) {
    text += fmt::format("{:<9}{:<10}{}\n", kCheckStatusWords.name(result.status), result.check,
                        printable(result.detail));
    if (!result.fix.empty()) text += fmt::format("{:<19}fix: {}\n", "", printable(result.fix));
  }
  return text;
}

std::string as_json(const std::vector<CheckResult>& results) {
  nlohmann::ordered_json document{{"pawl", 1}, {"passed", status_of(results) == ExitStatus::passed}};
  for (const CheckResult& result : results) {
    document["checks"].push_back({{"check", result.check},
                                  {"status", kCheckStatusWords.name(result.status)},
                                  {"detail", result.detail},
                                  {"fix", result.fix},
                                  {"figures", result.figures}});
  }
  return dump_json(document, 2) + "\n";
}

}  // namespace

std::vector<CheckResult> examine(const Options& options) {
  Project project = bare_project();
  return {run_check(kConfigCheck,
                    [&] {
                      project = open_project(options.config_file, options.project);
                      return check_config(project);
                    }),
          run_check("git", [&] { return check_git(project); }),
          run_check("database", [&] { return check_database(project); }),
          run_check("valgrind", [&] { return check_valgrind(project); }),
          run_check("gpu", check_gpu),
          run_check("token", check_token),
          run_check("noise", [&] { return check_noise(project.config, options.noise_time); })};
}

ExitStatus status_of(const std::vector<CheckResult>& results) {
  ExitStatus status = ExitStatus::passed;
  for (const CheckResult& result : results) {
    if (result.status != CheckStatus::problem) continue;
    status = std::max(status, result.check == kConfigCheck ? ExitStatus::bad_input : ExitStatus::environment);
  }
  return status;
}

std::string render_checks(const std::vector<CheckResult>& results, Format format) {
  if (format == Format::table) return as_lines(results);
  if (format == Format::json) return as_json(results);
  report::Table table{{{"check"}, {"status"}, {"detail"}, {"fix"}}};
  for (const CheckResult& result : results)
    table.rows.push_back({result.check, kCheckStatusWords.name(result.status), result.detail, result.fix});
  return report::render_table(table, format);
}

}  // namespace pawl::flows::doctor
