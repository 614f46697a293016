// Works out what a job's GitHub event asks to be measured.
#pragma once

#include <optional>
#include <string>

#include "flows/project/measure.h"

namespace pawl::flows {

// Returns a reason if the event needs no job, and started one only because a workflow cannot filter it out.
[[nodiscard]] std::optional<std::string> reason_to_skip(const Project& project);

// Adds a dispatch's suite and filter, or asks for the nightly suite on a schedule.
void select_for_event(const Project& project, runner::CaseQuery& query);

// Returns what a reader of the verdict must know of the event: a dispatch's inputs, or that a schedule ran on
// the wrong branch.
[[nodiscard]] std::optional<std::string> event_note(const Project& project);

// Asks GitHub for what the event leaves out: the pull request of a dispatch, and the base branch of a pull
// request that a tag names.
void complete_pull_request(Project& project);

}  // namespace pawl::flows
