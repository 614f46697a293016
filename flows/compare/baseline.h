// Finds the commit that a run is judged against, loads its stored values, and decides whether they will do.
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

struct HeadState {
  bool is_dirty = false;
  bool is_proposed = false;  // The head is on a branch of its own, even if that branch has no commits yet.
};

// `commit` is the head. Throws an error that says what to fetch if git lacks the history to find the base.
[[nodiscard]] Base find_base(const Project& project, const std::string& commit, HeadState head);

struct StoredBaseline {
  std::vector<Run> runs;  // The runs of the base, or of the ancestors that stand in for it.
  judge::History history;
  std::vector<std::string> notes;  // For a hardware with no baseline, these name the hardware that has one.
  // A hardware of the head that has no baseline, while a hardware that the head lacks has one.
  std::optional<std::string> moved_to;
};

// Loads the baseline and the history for each hardware of `head`. `name` is the project's name in the store.
[[nodiscard]] StoredBaseline stored_baseline(const Project& project, const std::string& name,
                                             store::Store& store, const Base& base,
                                             const std::vector<Run>& head);

[[nodiscard]] judge::JudgeOptions judge_options(const Project& project);

// Names the head in the verdict, and notes the change's edits to its own rules and benchmarks. With no
// `head_commit`, the head is the working tree.
void describe_change(const Project& project, const Base& base, const Run& head,
                     const std::optional<std::string>& head_commit, judge::Verdict& verdict);

// Adds a note for each commit among `runs` that is an ancestor standing in for the base.
void note_stand_ins(const Project& project, const std::string& base, const std::vector<Run>& runs,
                    judge::Verdict& verdict);

// Whether the checkout's build, benchmarks or suite files differ from the commit's.
[[nodiscard]] bool measures_differently(const Project& project, const std::string& commit);

// Whether `stored` has a good value of the base commit itself, from the head's toolchain, for every case that
// both sides have. A stored failure is never enough, as the machine may have caused it.
[[nodiscard]] bool can_reuse_base(const std::vector<Run>& stored, const std::string& base, const Run& head);

}  // namespace pawl::flows
