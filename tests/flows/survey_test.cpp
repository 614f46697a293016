#include "flows/backfill/survey.h"

#include <gtest/gtest.h>

#include <functional>

namespace pawl::flows {
namespace {

struct Found {
  std::vector<std::pair<std::size_t, std::size_t>> steps;  // In the order in which they were found.
  std::size_t builds_to_last_step = 0;
  Survey survey;
};

// Surveys 200 commits to the end. A commit with no value does not build.
Found survey_of(const std::function<std::optional<double>(std::size_t)>& value_at) {
  Found found{.survey = {200}};
  Survey& survey = found.survey;
  while (const std::optional<SurveyStep> step = next_step(survey)) {
    if (step->parent) {
      survey.examined.insert(step->commit);
      found.steps.emplace_back(*step->parent, step->commit);
      found.builds_to_last_step = survey.measured.size() + survey.unbuilt.size();
    } else if (const std::optional<double> value = value_at(step->commit); !value) {
      survey.unbuilt.insert(step->commit);
    } else {
      survey.measured.insert(step->commit);
      const std::size_t newest = *survey.measured.rbegin();
      const double change = value_at(newest).value() / *value - 1;
      const judge::Row row{.change = change,
                           .interval = {{change - 0.01, change + 0.01}},
                           .tolerance = 0.02,
                           .evidence = judge::Evidence::paired};
      if (step->commit != newest) survey.add(step->commit, newest, {row});
    }
  }
  return found;
}

using Steps = std::vector<std::pair<std::size_t, std::size_t>>;

TEST(Survey, TheLargestMoveIsNarrowedFirstAndEveryCommitIsMeasuredInTheEnd) {
  const Found found =
      survey_of([](std::size_t commit) { return (commit >= 37 ? 1.1 : 1) * (commit >= 150 ? 0.5 : 1); });
  EXPECT_EQ(found.steps, (Steps{{149, 150}, {36, 37}}));
  EXPECT_LE(found.builds_to_last_step, 2 + 2 * 8);
  EXPECT_EQ(found.survey.measured.size(), 200);
}

TEST(Survey, MovesThatCancelAreFoundBetweenTheEnds) {
  const Found found = survey_of([](std::size_t commit) { return commit >= 40 && commit < 70 ? 1.2 : 1; });
  EXPECT_EQ(std::set(found.steps.begin(), found.steps.end()),
            (std::set<Steps::value_type>{{39, 40}, {69, 70}}));
  EXPECT_LE(found.builds_to_last_step, 20);
}

TEST(Survey, CommitsThatDoNotBuildArePassedOver) {
  const Found found = survey_of([](std::size_t commit) -> std::optional<double> {
    if (commit < 20 || commit == 199 || (commit >= 100 && commit < 103)) return std::nullopt;
    return commit >= 101 ? 1.3 : 1;
  });
  EXPECT_EQ(found.steps, (Steps{{99, 103}}));
  EXPECT_LE(found.builds_to_last_step, 25);
  EXPECT_EQ(found.survey.unbuilt.size(), 24);
}

TEST(Survey, AMoveWithinTheToleranceIsNotFollowed) {
  EXPECT_EQ(survey_of([](std::size_t commit) { return commit >= 90 ? 1.025 : 1; }).steps, Steps());
}

}  // namespace
}  // namespace pawl::flows
