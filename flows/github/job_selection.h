// What a job's GitHub event asks for.
#pragma once

#include <optional>
#include <string>

#include "flows/project/measure.h"

namespace pawl::flows {

// Set for an event that a workflow gets only because Actions cannot filter it out.
[[nodiscard]] std::optional<std::string> reason_to_skip(const Project& project);

// Adds a dispatch's suite and filter, or asks for the nightly suite on a schedule.
void select_for_event(const Project& project, runner::CaseQuery& request);

// What a reader of the verdict must know of its event: a dispatch's inputs, or a schedule's wrong branch.
[[nodiscard]] std::optional<std::string> event_note(const Project& project);

// Asks GitHub for what the event leaves out: a dispatch's pull request, and the base branch of a tag's.
void complete_pull_request(Project& project);

}  // namespace pawl::flows
