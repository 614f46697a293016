#include "flows/github/runner_env.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "core/io/fd_write.h"
#include "core/io/files.h"
#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl::flows {
namespace {

// GitHub drops the whole of a step's summary past 1 MiB.
constexpr std::uintmax_t kSummaryBytes = 1'000'000;

void append_to(const std::string& variable, const std::string& text) {
  const std::optional<std::string> file = environment_variable(variable);
  if (!file) return;
  const FileDescriptor output(open(file->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!output.is_open() || !append_all_or_nothing(output.get(), text))
    warn(fmt::format("cannot write to {} ({}): {}", variable, *file, system_error_text()));
}

}  // namespace

RunnerKind runner_kind() {
  const std::optional<std::string> kind = environment_variable("RUNNER_ENVIRONMENT");
  if (!kind) return RunnerKind::none;
  return kind == "github-hosted" ? RunnerKind::github_hosted : RunnerKind::self_hosted;
}

judge::Processors runner_processors() {
  return runner_kind() == RunnerKind::github_hosted ? judge::Processors::rotating : judge::Processors::fixed;
}

std::string github_server_url() {
  std::string url = trim(environment_variable("GITHUB_SERVER_URL").value_or("https://github.com"));
  url.erase(url.find_last_not_of('/') + 1);
  return url;
}

std::string workflow_run_url() {
  const std::optional<std::string> repository = environment_variable("GITHUB_REPOSITORY");
  const std::optional<std::string> id = environment_variable("GITHUB_RUN_ID");
  return repository && id ? fmt::format("{}/{}/actions/runs/{}", github_server_url(), *repository, *id) : "";
}

void append_job_summary(const std::string& markdown) {
  const std::string variable = "GITHUB_STEP_SUMMARY";
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(environment_variable(variable).value_or(""), absent);
  const bool fits = (absent ? 0 : size) + markdown.size() <= kSummaryBytes;
  append_to(variable, fits ? markdown + "\n" : "A report is too long for this page; see the artifacts.\n\n");
}

void set_step_outputs(const std::map<std::string, std::string>& outputs) {
  std::string lines;
  // Each value is kept to one line, so that it cannot forge another output.
  for (const auto& [name, value] : outputs) lines += fmt::format("{}={}\n", name, printable(value));
  append_to("GITHUB_OUTPUT", lines);
}

}  // namespace pawl::flows
