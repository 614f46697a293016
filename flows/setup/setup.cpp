#include "flows/setup/setup.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/config/config.h"
#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "flows/setup/detectors.h"
#include "flows/setup/quoting.h"
#include "flows/setup/trial.h"

namespace pawl::flows::setup {
namespace {

constexpr const char* kUnknownAction = "OWNER/pawl@REF";

constexpr const char* kExampleEntries = R"(# How to build a fresh checkout:
# build: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
# benchmarks:
#   - google_benchmark: build/benchmarks   # or `pytest: tests`, `asv: asv.conf.json`, `go: ./...`
#   - program: build/parser large.json     # pawl times it
#   - command: python3 bench.py            # prints its results
#   - worker: build/benchmarks             # written with <pawl/benchmark.h>
)";

constexpr const char* kExampleRules = R"(# tolerances:
#   - {match: "noisy_*", metric: time, tolerance: 10%, action: warn}
)";

std::string default_branch_of(const std::optional<Repository>& repository) {
  if (!repository) return "main";
  const std::string usual = repository->default_branch();
  const std::string current = repository->current_branch();
  return repository->tips_of(usual).empty() && !current.empty() ? current : usual;
}

std::string entries_text(const FoundBenchmarks& benchmarks) {
  const std::string build = join(benchmarks.builds, " &&\n");
  std::string text = build.empty() ? "# build: how to build a fresh checkout, if that takes a command"
                     : build.find('\n') == npos ? "build: " + yaml_text(build)
                                                : "build: |\n  " + replaced(build, "\n", "\n  ");
  text += "\nbenchmarks:\n";
  for (const FoundEntry& found : benchmarks.entries) {
    text += fmt::format("  # {}, in {}{}\n  - name: {}\n    {}: {}\n", found.tool, found.file.string(),
                        found.is_guessed ? ". The program's path is a guess: check it." : "",
                        yaml_text(found.name), found.key, yaml_text(found.text));
  }
  return text;
}

std::string config_text(const std::optional<Repository>& repository, const FoundBenchmarks& benchmarks) {
  const std::optional<std::string> name = repository ? repository->origin_name() : std::nullopt;
  return fmt::format("pawl: 1\n{}baseline: {}\n{}{}", name ? "project: " + yaml_text(*name) + "\n" : "",
                     yaml_text(default_branch_of(repository)),
                     benchmarks.entries.empty() ? kExampleEntries : entries_text(benchmarks), kExampleRules);
}

// Replaces the guessed paths of programs by those that a trial build really makes.
void correct_guesses(FoundBenchmarks& benchmarks) {
  const auto is_guess = [](const FoundEntry& found) {
    return found.is_guessed && found.key == "google_benchmark";
  };
  if (std::ranges::none_of(benchmarks.entries, is_guess)) return;
  const std::vector<fs::path> programs = built_benchmark_programs();
  if (programs.empty()) return;
  const std::vector<FoundEntry> guesses = benchmarks.entries;
  std::erase_if(benchmarks.entries, is_guess);
  for (const fs::path& program : programs) {
    auto like = std::ranges::find_if(guesses, [&](const FoundEntry& guess) {
      return is_guess(guess) && glob_match("*" + guess.name + "*", program.filename().native());
    });
    if (like == guesses.end()) like = std::ranges::find_if(guesses, is_guess);
    benchmarks.add({like->tool, like->file, program.filename(), like->key, program});
  }
}

void write_config(const std::optional<Repository>& repository, const fs::path& file, bool tries) {
  FoundBenchmarks benchmarks = find_benchmarks(
      {file.parent_path(), repository ? SourceTree::Listing::by_git : SourceTree::Listing::from_disk});
  for (const FoundEntry& found : benchmarks.entries)
    inform(fmt::format("found {} in {}", found.tool, found.file.string()));
  if (benchmarks.entries.empty())
    warn("found no benchmarks; pawl.yml shows what to add before you push the workflows");
  write_file(file, config_text(repository, benchmarks));
  inform("wrote " + shown_path(file));
  if (tries) {
    correct_guesses(benchmarks);
    write_file(file, config_text(repository, benchmarks));
  }
  for (const FoundEntry& found : benchmarks.entries) {
    if (found.is_guessed)
      warn(fmt::format("cannot tell where {} is built; check '{}' in pawl.yml", found.file.string(),
                       found.name));
  }
}

bool is_present(const fs::path& file) { return fs::exists(fs::symlink_status(file)); }

// Returns false if an existing file was kept.
bool write_unless_present(const fs::path& file, const std::string& text, bool force) {
  if (force || !is_present(file)) {
    write_file(file, text);
    inform("wrote " + shown_path(file));
    return true;
  }
  if (fs::is_regular_file(file) && read_text(file) == text) {
    inform("kept " + shown_path(file));
  } else {
    warn(
        fmt::format("kept {}, which differs from what pawl would write; delete it to have it written, or "
                    "replace every file, pawl.yml too, with --force",
                    shown_path(file)));
  }
  return false;
}

}  // namespace

void set_up_repository(const SetupOptions& options) {
  const std::optional<Repository> repository = Repository::find(fs::current_path());
  const fs::path root = repository ? repository->root() : fs::current_path();
  if (!repository) warn("this is not a git repository, so the baseline branch is taken to be main");

  const bool is_yaml = !is_present(root / "pawl.yml") && is_present(root / "pawl.yaml");
  const fs::path config_file = root / (is_yaml ? "pawl.yaml" : "pawl.yml");
  const bool keeps_config = is_present(config_file) && !options.force;
  if (keeps_config) {
    inform(fmt::format("kept {}; --force replaces it", shown_path(config_file)));
  } else {
    write_config(repository, config_file, options.tries);
  }

  const Config config = parse_config(read_yaml_text(config_file), shown_path(config_file));
  const std::string default_branch = default_branch_of(repository);
  std::string branch = config.baseline.value_or(default_branch);
  if (branch.starts_with("origin/")) branch.erase(0, branch.find('/') + 1);
  const WorkflowOptions workflows{
      .action = options.action.empty() ? kUnknownAction : options.action,
      .branch = branch,
      .is_default_branch = branch == default_branch,
      .label = config.label,
      .runners = options.runners,
      .gpus = options.gpus,
      .shards = options.shards,
      .dashboard = options.dashboard,
      .has_submodules = is_present(root / ".gitmodules"),
      .has_lfs_files = is_present(root / ".gitattributes") &&
                       read_text(root / ".gitattributes").find("filter=lfs") != npos};
  bool wrote_any = false;
  for (const auto& [name, text] : workflow_files(workflows))
    wrote_any |= write_unless_present(root / ".github/workflows" / name, text, options.force);
  if (options.tries && !keeps_config && !config.benchmarks.empty()) try_project();
  if (!wrote_any) return;

  if (options.action.empty()) {
    warn(
        "this build does not know where pawl is on GitHub; replace OWNER/pawl and REF in the workflows, or "
        "delete them and run `pawl init --action OWNER/REPO@REF`");
  }
  if (!std::ranges::all_of(options.runners, is_hosted) || !options.gpus.empty()) {
    inform(
        "a fork can edit a workflow, so for a self-hosted runner also require approval for all external "
        "contributors, under Settings > Actions > General");
  }
  inform(fmt::format("next: try `pawl ci`, commit these files to {}, and add the label {} to a pull request",
                     branch == default_branch ? branch : default_branch + " and " + branch, config.label));
}

}  // namespace pawl::flows::setup
