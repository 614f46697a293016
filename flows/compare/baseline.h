// Which commit a run is judged against, and what the store has for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/judge.h"

namespace pawl::flows {

struct Base {
  std::optional<std::string> commit;  // Empty for a first commit, and outside git.
  std::string branch;
  bool is_merge_base = false;  // The head is proposed for the branch, and not yet on it.
};

// `commit` is the head in git; `proposed` says that it is on a branch of its own, even if that has
// no commits yet. Throws if git lacks what is needed to tell, saying what to fetch.
[[nodiscard]] Base find_base(const Project& project, const std::string& commit, bool dirty, bool proposed);

struct StoredBaseline {
  std::vector<Run> runs;  // Of the base, or of the ancestors that stand in.
  judge::History history;
  std::vector<std::string> notes;  // Where a hardware has no run, those that have.
  std::optional<std::string>
      moved_to;  // The head ran on this hardware, and the history on one that the head lacks.
};

// For each hardware of `head`.
[[nodiscard]] StoredBaseline stored_baseline(const Project& project, const std::string& name,
                                             store::Store& store, const Base& base,
                                             const std::vector<Run>& head);

[[nodiscard]] judge::JudgeOptions judge_options(const Project& project);

// Names the head, and notes what the change does to its own rules and benchmarks. With no `head_commit`, the
// head is the working tree.
void describe_change(const Project& project, const Base& base, const Run& head,
                     const std::optional<std::string>& head_commit, judge::Verdict& verdict);

// Notes each of the `runs` that is of an ancestor, and not of the base itself.
void note_stand_ins(const Project& project, const std::string& base, const std::vector<Run>& runs,
                    judge::Verdict& verdict);

}  // namespace pawl::flows
