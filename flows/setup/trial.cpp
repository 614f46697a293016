#include "flows/setup/trial.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/compare/side.h"
#include "overhead/elf_file.h"

namespace pawl::flows::setup {
namespace {

// The workflows that `init` has just written are left out, so that a later comparison can reuse this build.
WorktreeRequest fresh_copy(const Project& project) {
  std::vector<std::string> files = list_checkout_files(project, project.home).uncommitted;
  std::erase_if(files, [](const std::string& file) { return file.starts_with(".github/"); });
  return {project.repository->resolve("HEAD").value(),
          {project.repository->root(), files},
          OtherSubmodules::left_out};
}

void check_out_submodules(const Project& project) {
  const std::string update = "git submodule update --init --recursive";
  if (!fs::exists(project.root / ".gitmodules") ||
      !glob_match("*\n-*",
                  "\n" + capture(shell_command("git submodule status --recursive", project.root)).out))
    return;
  inform("checking out the submodules: " + update);
  Command command = shell_command(update, project.root);
  command.with_secrets = true;
  if (const Exit exit = run_visibly(command); !exit.ok())
    warn(fmt::format("`{}` {}", update, exit.describe()));
}

bool uses_google_benchmark(const fs::path& file) {
  const auto program = overhead::ElfFile::read(file);
  return program && std::ranges::any_of(program->sections, [](const overhead::ElfSection& section) {
           return section.bytes.find("benchmark_list_tests") != npos ||
                  section.bytes.find("libbenchmark.so") != npos;
         });
}

// A case that a change does not touch takes about one round, and any other about a dozen.
void say_estimate(const Config& config, const Run& run, Seconds reading) {
  constexpr double kRoundsOfTouchedCase = 12;
  const auto count = [&](Status status) -> std::size_t {
    return std::ranges::count_if(run.results,
                                 [&](const CaseResult& result) { return result.status == status; });
  };
  for (const CaseResult& result : run.results) {
    if (is_failure(result.status)) warn(fmt::format("{} failed: {}", result.id.label(), result.reason));
  }
  if (count(Status::ok) == 0) throw InputError("no case ran");
  const Seconds round = 2 * reading;
  inform(fmt::format(
      "{} ran{}. Besides two builds, a pull request will take from about {} if it touches no case to {} if "
      "it touches all.",
      count_of(count(Status::ok), "case"),
      count(Status::skipped) == 0 ? "" : fmt::format(", beside {} skipped", count(Status::skipped)),
      format_duration(round),
      format_duration(round + std::min(config.budget, kRoundsOfTouchedCase * round))));
}

template <typename Action>
void warn_on_failure(Action action) {
  try {
    action();
  } catch (const Error& error) {
    warn(fmt::format(
        "pawl.yml does not work yet: {}\nMend its 'build' or 'benchmarks', and then try `pawl run`",
        error.what()));
  }
}

}  // namespace

std::vector<fs::path> built_benchmark_programs() {
  const Project project = open_project(std::nullopt, std::nullopt);
  std::vector<fs::path> programs;
  if (!project.resolve("HEAD")) return programs;
  warn_on_failure([&] {
    check_out_submodules(project);
    const Worktree built = build_revision(project, project.config, fresh_copy(project));
    for (fs::recursive_directory_iterator entry(built.root); entry != fs::end(entry); ++entry) {
      const fs::path name = entry->path().filename();
      if (name == "CMakeFiles" || (is_foreign(name) && name != "build")) entry.disable_recursion_pending();
      if (!entry->is_symlink() && entry->is_regular_file() &&
          (entry->status().permissions() & fs::perms::owner_exec) != fs::perms::none &&
          !glob_match("*.so*", name.native()) && uses_google_benchmark(entry->path()))
        programs.push_back(entry->path().lexically_relative(built.root));
    }
  });
  std::sort(programs.begin(), programs.end());
  return programs;
}

void try_project() {
  const Project project = open_project(std::nullopt, std::nullopt);
  inform("trying pawl.yml; --no-try leaves that out");
  warn_on_failure([&] {
    if (project.repository) check_out_submodules(project);
    const Measurement measured =
        project.resolve("HEAD") ? build_side(project, project.config, {},
                                             {.worktree = fresh_copy(project), .reading = FirstReading::full})
                                      .measured
                                : measure_checkout(project, {}, FileLog::off);
    Seconds reading{};
    for (const CaseResult& result : measured.execution.run.results)
      reading += result.duration.value_or(Seconds(0));
    say_estimate(project.config, measured.execution.run, reading);
  });
}

}  // namespace pawl::flows::setup
