#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/process/environment.h"
#include "flows/github/event.h"
#include "flows/github/job_selection.h"
#include "tests/input_errors.h"

namespace pawl::flows {
namespace {

// Sets the variables of a GitHub job while it lives. An empty variable counts as unset.
class FakeJob {
 public:
  FakeJob(const std::string& name, const std::string& ref, const std::string& payload) {
    const fs::path file = folder_.path() / "event.json";
    write_file(file, payload);
    const TextMap variables{{"GITHUB_EVENT_NAME", name},  {"GITHUB_EVENT_PATH", file.string()},
                            {"GITHUB_REF", ref},          {"GITHUB_SHA", "checked-out"},
                            {"GITHUB_REPOSITORY", "o/r"}, {"GITHUB_ACTOR", "someone"}};
    for (const auto& [variable, value] : variables) {
      before_[variable] = environment_variable(variable).value_or("");
      setenv(variable.c_str(), value.c_str(), 1);
    }
  }
  FakeJob(const FakeJob&) = delete;
  FakeJob& operator=(const FakeJob&) = delete;
  ~FakeJob() {
    for (const auto& [variable, value] : before_) setenv(variable.c_str(), value.c_str(), 1);
  }

 private:
  TemporaryFolder folder_;
  TextMap before_;
};

std::string pull_payload(const std::string& head_repository) {
  return R"({"pull_request": {"number": 7,
      "base": {"ref": "main", "sha": "old", "repo": {"full_name": "o/r"}},
      "head": {"ref": "topic", "sha": "new", "repo": )" +
         head_repository + "}}}";
}

TEST(GitHubEvents, APullRequestIsKnownByItsHead) {
  const FakeJob job("pull_request", "refs/pull/7/merge", pull_payload(R"({"full_name": "o/r"})"));
  const GitHubEvent event = read_github_event();
  ASSERT_TRUE(event.pull_request.has_value());
  EXPECT_EQ(event.pull_request->number, 7);
  EXPECT_EQ(event.pull_request->base_branch, "main");
  EXPECT_EQ(event.branch, "topic");
  EXPECT_EQ(event.head_commit(), "new");
  EXPECT_TRUE(event.is_on_test_merge);
}

TEST(GitHubEvents, OnlyAForksOwnJobHasAReadOnlyToken) {
  struct Example {
    const char* name;
    const char* head_repository;
    bool is_from_fork;
    bool is_read_only;
  };
  const std::vector<Example> examples{{"pull_request", R"({"full_name": "O/R"})", false, false},
                                      {"pull_request", R"({"full_name": "other/r"})", true, true},
                                      {"pull_request", "null", true, true},
                                      {"pull_request_target", R"({"full_name": "other/r"})", true, false}};
  for (const Example& example : examples) {
    const FakeJob job(example.name, "refs/pull/7/merge", pull_payload(example.head_repository));
    const GitHubEvent event = read_github_event();
    EXPECT_EQ(event.is_from_fork(), example.is_from_fork) << example.name << example.head_repository;
    EXPECT_EQ(event.has_read_only_token(), example.is_read_only) << example.name << example.head_repository;
  }
}

TEST(GitHubEvents, OnlyAPushToAnOldBranchHasAnEarlierTip) {
  struct Example {
    const char* ref;
    std::string before;
    bool is_kept;
  };
  const std::vector<Example> examples{{"refs/heads/main", std::string(40, 'a'), true},
                                      {"refs/heads/new", std::string(40, '0'), false},
                                      {"refs/heads/main", "no hash", false},
                                      {"refs/tags/v1", std::string(40, 'a'), false}};
  for (const Example& example : examples) {
    const FakeJob job("push", example.ref, R"({"before": ")" + example.before + R"("})");
    EXPECT_EQ(read_github_event().before, example.is_kept ? example.before : std::string()) << example.ref;
  }
}

TEST(GitHubEvents, AMergeQueueNamesItsPullRequestInItsBranch) {
  const FakeJob job("merge_group", "", R"({"merge_group": {"head_sha": "new", "base_sha": "old",
      "base_ref": "refs/heads/main", "head_ref": "refs/heads/gh-readonly-queue/main/pr-12-abc"}})");
  const GitHubEvent event = read_github_event();
  ASSERT_TRUE(event.pull_request.has_value());
  EXPECT_EQ(event.pull_request->number, 12);
  EXPECT_EQ(event.pull_request->base_commit, "old");
  EXPECT_EQ(event.head_commit(), "new");
}

TEST(GitHubEvents, ADispatchHasTrimmedInputs) {
  const FakeJob job("workflow_dispatch", "refs/heads/main",
                    R"({"inputs": {"suite": " io ", "filter": null}})");
  const GitHubEvent event = read_github_event();
  EXPECT_EQ(event.suite, "io");
  EXPECT_EQ(event.filter, "");
}

TEST(GitHubEvents, AFileThatLacksItsEventIsRefused) {
  const FakeJob job("pull_request", "", "{}");
  EXPECT_THAT(refusal_of([] { return read_github_event(); }), Mentions("event.json", "pull_request"));
}

TEST(GitHubEvents, ATagMayNameAPullRequest) {
  struct Example {
    const char* tag;
    std::optional<int> number;
  };
  const std::vector<Example> examples{{"perf/12", 12},          {"ciflow/inductor/34", 34},
                                      {"perf/0", std::nullopt}, {"perf/latest", std::nullopt},
                                      {"v1/12", std::nullopt},  {"perfect/12", std::nullopt}};
  for (const Example& example : examples)
    EXPECT_EQ(pull_request_of_tag(example.tag, "perf"), example.number) << example.tag;
}

Project project_with_event(const GitHubEvent& event) {
  Project project;
  project.event = event;
  project.config.benchmarks.emplace_back().name = "parser";
  return project;
}

TEST(JobSelection, AnEventChoosesTheCases) {
  struct Example {
    GitHubEvent event;
    std::vector<std::string> patterns;
    bool is_nightly;
  };
  const std::vector<Example> examples{
      {{.name = "push"}, {}, false},
      {{.name = "schedule"}, {}, true},
      {{.name = "workflow_dispatch", .suite = "parser", .filter = "a*  b*"}, {"parser", "a*", "b*"}, false}};
  for (const Example& example : examples) {
    runner::CaseQuery query;
    select_for_event(project_with_event(example.event), query);
    EXPECT_EQ(query.patterns, example.patterns) << example.event.name;
    EXPECT_EQ(query.nightly, example.is_nightly) << example.event.name;
  }
}

TEST(JobSelection, AMisspeltSuiteIsRefused) {
  const Project project = project_with_event({.name = "workflow_dispatch", .suite = "parsre"});
  runner::CaseQuery query;
  EXPECT_THAT(refusal_of([&] { select_for_event(project, query); }), Mentions("'parsre'", "'parser'"));
}

TEST(JobSelection, ADeletionOrAnotherLabelNeedsNoJob) {
  struct Example {
    const char* why;
    GitHubEvent event;
    bool is_skipped;
  };
  const std::vector<Example> examples{
      {"a push", {.name = "push"}, false},
      {"a deletion", {.is_deletion = true}, true},
      {"pawl's label in any case", {.added_label = "CIFlow/Benchmark"}, false},
      {"another label", {.added_label = "bug"}, true}};
  for (const Example& example : examples)
    EXPECT_EQ(reason_to_skip(project_with_event(example.event)).has_value(), example.is_skipped)
        << example.why;
}

TEST(JobSelection, TheVerdictSaysWhenItsRunIsUnusual) {
  const auto note_for = [](const GitHubEvent& event) {
    return event_note(project_with_event(event)).value_or("");
  };
  EXPECT_EQ(note_for({.name = "schedule", .branch = "main"}), "");
  EXPECT_THAT(note_for({.name = "schedule", .branch = "docs"}), Mentions("'docs'", "'main'"));
  EXPECT_THAT(note_for({.name = "workflow_dispatch", .filter = "a*"}), Mentions("only: a*"));
}

}  // namespace
}  // namespace pawl::flows
