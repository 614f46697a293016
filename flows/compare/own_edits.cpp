#include "flows/compare/own_edits.h"

#include <fmt/core.h>
#include <algorithm>
#include <fstream>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "regress/judge/steps/config_changes.h"

namespace pawl::flows {
namespace {

bool is_named_by_entry(const Config& config, const fs::path& file) {
  const std::string module = replaced(fs::path(file).replace_extension().string(), "/", ".");
  return std::ranges::any_of(config.benchmarks, [&](const BenchmarkEntry& entry) {
    std::string text = fmt::format(" {} {} {} ", entry.suite, entry.worker, entry.command);
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view("\n\t;&|()<>=\"'").find(letter) != npos; }, ' ');
    text = replaced(std::move(text), " ./", " ");
    return text.find(" " + file.string() + " ") != npos ||
           (file.extension() == ".py" && text.find(" -m " + module + " ") != npos);
  });
}

bool declares_benchmarks(const fs::path& file) {
  constexpr std::size_t kMostBytes = 1 << 20;
  constexpr std::string_view kMarks[]{
      "\nBENCHMARK(",     "\nBENCHMARK_",     "\nPAWL_BENCHMARK(", "\nNVBENCH_BENCH", " BENCHMARK(\"",
      "\n@pawl.",         "(benchmark)",      "(benchmark,",       ", benchmark)",    "pytest.mark.benchmark",
      "\nfunc Benchmark", "criterion_group!", "#[bench]",          "@Benchmark"};
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file, absent);
  std::string text(absent ? 0 : std::min<std::uintmax_t>(size, kMostBytes), '\0');
  std::ifstream(file, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size()));
  return std::any_of(std::begin(kMarks), std::end(kMarks),
                     [&](std::string_view mark) { return text.find(mark) != npos; });
}

std::vector<Acceptance> acceptances_at(const Project& project, const std::optional<std::string>& commit) {
  if (commit) {
    return parse_acceptances(project.file_at(*commit, kAcceptancesFile).value_or(""), kAcceptancesFile);
  }
  const fs::path file = project.root / kAcceptancesFile;
  return parse_acceptances(fs::exists(file) ? read_yaml_text(file) : "", kAcceptancesFile);
}

}  // namespace

bool is_benchmark_file(const Project& project, const fs::path& top, const std::string& file) {
  const fs::path from_project = (project.repository->root() / file).lexically_relative(project.root);
  if (is_named_by_entry(project.config, from_project)) return true;
  const std::string path = lower(from_project.string());
  if (any_glob_matches({"../*", ".github/*", "*.md", "*.rst", "*.png", "*.svg"}, path)) return false;
  return path.find("bench") != npos ||
         (any_glob_matches({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.py", "*.go", "*.rs", "*.java"},
                           path) &&
          declares_benchmarks(top / file));
}

void note_own_edits(const Project& project, const std::string& base, const std::optional<std::string>& head,
                    judge::Verdict& verdict) {
  constexpr std::size_t kMostNamed = 5;
  if (!project.repository->resolve(base)) return;
  if (const std::optional<Config> before = project.config_at(base)) {
    for (const std::string& note : judge::loosened_rules(*before, project.config, verdict.rows))
      add_once(verdict.notes, note);
  }
  if (verdict.outcome() == judge::Outcome::failed) return;
  std::vector<std::string> files = project.repository->changes(base, head).edited;
  std::erase_if(files, [&](const std::string& file) {
    return !is_benchmark_file(project, project.repository->root(), file);
  });
  if (files.empty()) return;
  const std::size_t unnamed = files.size() - std::min(files.size(), kMostNamed);
  files.resize(files.size() - unnamed);
  verdict.notes.push_back(
      fmt::format("This change edits the benchmarks in {}{}, so the two sides may not do the same work.",
                  join(files, ", "), unnamed > 0 ? " and " + count_of(unnamed, "more file") : ""));
}

std::vector<Acceptance> acceptances_between(const Project& project,
                                            const std::optional<std::string>& base_commit,
                                            const std::optional<std::string>& head_commit) {
  if (!project.repository) return {};
  const Repository& repository = *project.repository;
  std::vector<Acceptance> acceptances = acceptances_at(project, head_commit);
  if (acceptances.empty() || !base_commit) return {};
  if (!repository.resolve(*base_commit)) {
    warn(fmt::format("git does not have the base {}, so no line of {} is known to be new; fetch it",
                     short_commit(*base_commit), kAcceptancesFile));
    return {};
  }
  mark_already_in_base(acceptances, project.file_at(*base_commit, kAcceptancesFile).value_or(""));
  // A base that is no ancestor of the head may have dropped old lines that the head still has.
  const std::optional<std::string> fork = repository.merge_base(head_commit.value_or("HEAD"), {*base_commit});
  if (fork && fork != base_commit)
    mark_already_in_base(acceptances, project.file_at(*fork, kAcceptancesFile).value_or(""));
  for (Acceptance& line : acceptances) line.hardware = project.config.hardware_aliases.name_of(line.hardware);
  return acceptances;
}

}  // namespace pawl::flows
