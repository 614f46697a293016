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
  CheckResult finding;
  try {
    finding = check();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    finding = problem_from(error.what());
  }
  finding.check = name;
  finding.detail = without_secrets(finding.detail);
  finding.fix = without_secrets(finding.fix);
  return finding;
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

std::string as_lines(const std::vector<CheckResult>& findings) {
  std::string text;
  for (const CheckResult& finding : findings) {
    text += fmt::format("{:<9}{:<10}{}\n", kCheckStatusWords.name(finding.status), finding.check,
                        printable(finding.detail));
    if (!finding.fix.empty()) text += fmt::format("{:<19}fix: {}\n", "", printable(finding.fix));
  }
  return text;
}

std::string as_json(const std::vector<CheckResult>& findings) {
  nlohmann::ordered_json document{{"pawl", 1}, {"passed", status_of(findings) == ExitStatus::passed}};
  for (const CheckResult& finding : findings) {
    document["checks"].push_back({{"check", finding.check},
                                  {"status", kCheckStatusWords.name(finding.status)},
                                  {"detail", finding.detail},
                                  {"fix", finding.fix},
                                  {"figures", finding.figures}});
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

ExitStatus status_of(const std::vector<CheckResult>& findings) {
  ExitStatus status = ExitStatus::passed;
  for (const CheckResult& finding : findings) {
    if (finding.status != CheckStatus::problem) continue;
    status =
        std::max(status, finding.check == kConfigCheck ? ExitStatus::bad_input : ExitStatus::environment);
  }
  return status;
}

std::string render_checks(const std::vector<CheckResult>& findings, Format format) {
  if (format == Format::table) return as_lines(findings);
  if (format == Format::json) return as_json(findings);
  report::Table table{{{"check"}, {"status"}, {"detail"}, {"fix"}}};
  for (const CheckResult& finding : findings)
    table.rows.push_back(
        {finding.check, kCheckStatusWords.name(finding.status), finding.detail, finding.fix});
  return report::render_table(table, format);
}

}  // namespace pawl::flows::doctor
