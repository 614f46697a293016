#include "flows/compare/base_side.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/text/text.h"
#include "flows/compare/own_edits.h"
#include "flows/compare/retries.h"
#include "flows/setup/quoting.h"
#include "runner/python/pins.h"

namespace pawl::flows {
namespace {

std::set<CaseId> good_cases(const Run& run) {
  std::set<CaseId> ids;
  for (const CaseResult& result : run.results) {
    if (result.status == Status::ok) ids.insert(result.id);
  }
  return ids;
}

std::size_t cases_in_common(const BaseSide& base, const Run& head) {
  if (!base.built) return 0;
  const std::set<CaseId> in_base = good_cases(base.built->run());
  return std::ranges::count_if(head.results,
                               [&](const CaseResult& result) { return in_base.contains(result.id); });
}

// Whether `one` has an entry that `other` does not run in the same way.
bool has_other_entry(const Config& one, const Config& other) {
  return std::ranges::any_of(one.benchmarks, [&](const BenchmarkEntry& entry) {
    return std::ranges::none_of(other.benchmarks,
                                [&](const BenchmarkEntry& kept) { return kept.runs_like(entry); });
  });
}

// Returns the words of a build that pin a package or choose a compiler.
std::set<std::string> toolchain_words(const Config& config) {
  const std::string build = config.build.value_or("");
  std::set<std::string> words;
  for (const std::string_view word : split_words(build)) {
    if (any_glob_matches({"*==*", "*~=*", "CC=*", "CXX=*", "*_COMPILER=*", "gcc-*", "g++-*", "clang",
                          "clang-*", "clang++*"},
                         word))
      words.emplace(word);
  }
  return words;
}

bool has_moved_config(const Project& project, const std::string& commit) {
  const std::vector<std::string> edited = project.repository->changes(commit, std::nullopt).edited;
  return std::ranges::any_of(edited, [&](const fs::path& file) {
    return contains({"pawl.yml", "pawl.yaml"}, file.filename().native()) &&
           !fs::exists(project.repository->root() / file);
  });
}

class BaseBuilder {
 public:
  BaseBuilder(const Project& project, const BuiltSide& head, const MeasureOptions& options,
              SideRequest request)
      : project_(project),
        head_(head),
        options_(options),
        request_(std::move(request)),
        commit_(request_.worktree.commit),
        own_(project.config_at(commit_)),
        has_own_(own_ && !own_->benchmarks.empty()),
        has_dropped_entry_(has_own_ && has_other_entry(*own_, project.config)),
        lent_(new_benchmark_files(project, head.measured, commit_)) {
    request_.on_unknown_name = runner::OnUnknownName::leave_out;
  }

  BaseSide build() {
    BaseSide base = choose();
    if (first_step_ = step_to_match_packages(base); !first_step_.empty()) {
      if (BaseSide matched = choose(); matched.built) base = std::move(matched);
    }
    base.has_dropped_entry = has_dropped_entry_;
    if (base.built && !base.is_as_committed) keep_only_own_failures(base.built->run());
    return base;
  }

 private:
  // An unpinned package may have had a release since one of the sides was built, which is no doing of the
  // change. Returns a command that installs the head's versions, or empty text if the change may explain
  // them.
  [[nodiscard]] std::string step_to_match_packages(const BaseSide& base) const {
    if (!base.built) return {};
    const TextMap own = runner::PythonPrefix(base.built->measured.root).packages();
    std::string pins;
    for (const auto& [name, version] : runner::PythonPrefix(head_.measured.root).packages()) {
      const std::string pin = fmt::format("{}=={}", name, version);
      if (own.contains(name) && own.at(name) != version && setup::is_made_of(pin, "=.-+")) pins += " " + pin;
    }
    if (pins.empty()) return {};
    const ChangedFiles changed = Repository::find(head_.measured.root).value().changes(commit_, std::nullopt);
    const auto may_explain = [&](const std::string& file) {
      return runner::may_hold_pins(file) ||
             project_.config.build.value_or("").find(fs::path(file).filename()) != npos;
    };
    if (std::ranges::any_of(changed.added, may_explain) || std::ranges::any_of(changed.edited, may_explain))
      return {};
    return fmt::format("python3 -m pip install --no-deps{}\n", pins);
  }

  BaseSide choose() {
    if (!has_own_ || (own_->build == project_.config.build && !has_dropped_entry_ && lent_.files.empty()))
      return with_heads_config(lent_);
    // The head's `build` would give the base the head's toolchain, and so hide what that change costs.
    if (own_->build && toolchain_words(*own_) != toolchain_words(project_.config)) {
      BaseSide own = with_own_config();
      if (fits(own)) return own;
    }
    // The base is first tried without the lent files, as a file that only looks like a benchmark may hold the
    // very code that is to be compared.
    if (!lent_.files.empty() && !has_other_entry(project_.config, *own_)) {
      BaseSide plain = with_heads_config({});
      if (fits(plain) && cases_in_common(plain, head_.run()) == good_cases(head_.run()).size()) return plain;
    }
    const bool is_own_first = has_dropped_entry_ && !lent_.files.empty();
    BaseSide first = is_own_first ? with_own_config() : with_heads_config(lent_);
    if (fits(first)) return first;
    BaseSide second = is_own_first ? with_heads_config(lent_) : with_own_config();
    const bool is_better = fits(second) || (second.built && !first.built) ||
                           cases_in_common(second, head_.run()) > cases_in_common(first, head_.run());
    return std::move(is_better ? second : first);
  }

  // Drops the failures that the head's pawl.yml or files brought to the base, as they must not excuse the
  // same failures at the head.
  void keep_only_own_failures(Run& run) const {
    const auto is_shared = [&](const CaseResult& result) {
      return has_same_failure(head_.run().results, result);
    };
    if (std::ranges::none_of(run.results, is_shared)) return;
    const BaseSide own = has_own_ ? with_own_config() : BaseSide{};
    std::set<std::string> working;
    for (const CaseResult& result : run.results) {
      if (result.status == Status::ok) working.insert(result.suite);
    }
    std::erase_if(run.results, [&](const CaseResult& result) {
      // When the change adopts pawl, an entry with some working cases is set up rightly, so its failures are
      // the base's own.
      const bool is_own = has_own_ ? own.built && has_same_failure(own.built->run().results, result)
                                   : lent_.files.empty() && working.contains(result.suite);
      return is_shared(result) && !is_own;
    });
  }

  // Whether this build of the base is good enough to compare with. An entry that the head adds may fail at
  // the base, unless it replaces an entry that the base has.
  [[nodiscard]] bool fits(const BaseSide& base) const {
    if (!base.built) return false;
    const std::vector<CaseResult> failures = hindering_failures(*base.built, head_.run());
    return std::ranges::none_of(failures,
                                [&](const CaseResult& failure) {
                                  return has_dropped_entry_ || is_own_entry(project_, base, failure.suite);
                                }) &&
           (cases_in_common(base, head_.run()) > 0 || good_cases(head_.run()).empty());
  }

  BaseSide attempt(Config config, const SideRequest& request) const {
    if (!first_step_.empty()) config.build = first_step_ + config.build.value_or("");
    BaseSide base{.commit = commit_, .own_entries = own_entries_at(project_, commit_)};
    try {
      base.built = build_side(project_, config, options_, request);
    } catch (const Error& error) {
      base.problem = masked(split(error.what(), '\n').front());
      warn(fmt::format("{} cannot be measured: {}", short_commit(commit_), error.what()));
    }
    return base;
  }

  [[nodiscard]] BaseSide with_heads_config(const Overlay& lent) const {
    SideRequest request = request_;
    request.worktree.overlay = lent;
    request.suite_root = request_.suite_root.value_or(head_.measured.root);
    BaseSide base = attempt(project_.config, request);
    base.is_as_committed =
        lent.files.empty() &&
        (!own_ || (own_->build == project_.config.build && !has_other_entry(project_.config, *own_)));
    if (base.built && !lent.files.empty())
      base.notes.push_back(fmt::format("The base was given {}, which only the head has.",
                                       shorten(join(lent.files, ", "), 300)));
    return base;
  }

  [[nodiscard]] BaseSide with_own_config() const {
    inform(fmt::format("trying {} with its own pawl.yml", short_commit(commit_)));
    SideRequest request = request_;
    request.suite_root.reset();
    BaseSide base = attempt(*own_, request);
    base.is_as_committed = true;
    if (base.built) base.notes.emplace_back("The base was built and run as its own pawl.yml says.");
    return base;
  }

  const Project& project_;
  const BuiltSide& head_;
  const MeasureOptions& options_;
  SideRequest request_;
  std::string commit_;
  std::optional<Config> own_;
  bool has_own_;
  bool has_dropped_entry_;
  Overlay lent_;
  std::string first_step_;  // This command runs before the base's build.
};

}  // namespace

Overlay new_benchmark_files(const Project& project, const Measurement& head, const std::string& base) {
  Overlay lent{project.top_of(head.root)};
  if (!project.repository->resolve(base)) return lent;
  const Repository heads = Repository::find(lent.source).value();
  lent.files = heads.changes(base, std::nullopt).added;
  // Files that the build wrote are untracked too, so only the sources that were there before it are lent.
  for (const std::string& file : heads.working_files().untracked) {
    if (any_glob_matches({"*.py", "*.sh", "*.c", "*.cc", "*.cpp", "*.cu", "*.go", "*.rs", "*.yml"}, file) &&
        !head.span.has_written(lent.source / file))
      lent.files.push_back(file);
  }
  std::erase_if(lent.files,
                [&](const std::string& file) { return !is_benchmark_file(project, lent.source, file); });
  return lent;
}

std::optional<std::vector<BenchmarkEntry>> own_entries_at(const Project& project, const std::string& commit) {
  const Repository& repository = *project.repository;
  // The head's pawl.yml stands for the commit's if git cannot track the file, or does not have the commit.
  const bool is_timeless = !is_below(project.config_file, repository.root()) ||
                           !fs::exists(project.config_file) || repository.ignores(project.config_file) ||
                           !repository.resolve(commit);
  std::optional<Config> own = project.config_at(commit);
  if (!own && (is_timeless || has_moved_config(project, commit))) return project.config.benchmarks;
  if (!own || (own->benchmarks.empty() && !project.config.benchmarks.empty())) return std::nullopt;
  return std::move(own->benchmarks);
}

bool is_own_entry(const Project& project, const BaseSide& base, const std::string& name) {
  if (!base.own_entries) return false;
  const std::vector<BenchmarkEntry>& entries = project.config.benchmarks;
  const auto at_head =
      std::ranges::find_if(entries, [&](const BenchmarkEntry& entry) { return entry.name == name; });
  // An entry that the head's pawl.yml lacks is the base's own, or was named on the command line.
  return at_head == entries.end() ||
         std::any_of(base.own_entries->begin(), base.own_entries->end(), [&](const BenchmarkEntry& entry) {
           return entry.name == name || entry.runs_like(*at_head);
         });
}

std::vector<CaseResult> hindering_failures(const BuiltSide& base, const Run& head) {
  const std::set<CaseId> in_base = good_cases(base.run());
  const std::vector<std::string>& base_entries = base.run().selection.suites;
  std::set<CaseId> unmatched;
  std::set<std::string> entries;  // The entries of the unmatched cases.
  bool has_new_entry = false;
  for (const CaseResult& result : head.results) {
    if (result.status != Status::ok || in_base.contains(result.id)) continue;
    unmatched.insert(result.id);
    entries.insert(result.suite);
    has_new_entry = has_new_entry || !contains(base_entries, result.suite);
  }
  const auto hinders = [&](const CaseResult& result) {
    if (!is_command_failure(result)) return is_failure(result.status) && unmatched.contains(result.id);
    const bool fails_at_head = std::ranges::any_of(head.results, [&](const CaseResult& other) {
      return other.suite == result.suite && is_command_failure(other);
    });
    return !fails_at_head &&
           (contains(head.selection.suites, result.suite) ? entries.contains(result.suite) : has_new_entry);
  };
  std::vector<CaseResult> failures;
  for (const std::vector<CaseResult>* results : {&base.run().results, &base.measured.plan.absent_workers})
    std::copy_if(results->begin(), results->end(), std::back_inserter(failures), hinders);
  return failures;
}

BaseSide build_base(const Project& project, const BuiltSide& head, const MeasureOptions& options,
                    SideRequest request) {
  return BaseBuilder(project, head, options, std::move(request)).build();
}

}  // namespace pawl::flows
