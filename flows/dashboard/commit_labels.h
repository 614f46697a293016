// What git adds to the dashboard's commits.
#pragma once

#include <string>
#include <vector>

#include "dashboard_export/documents/dashboard_data.h"
#include "flows/project/project.h"

namespace pawl::flows {

// A commit that git lacks keeps an empty subject.
void add_subjects(const Project& project, std::vector<dashboard::Commit>& commits);

// The address of a commit's page, without its hash; empty if the repository has none.
[[nodiscard]] std::string commit_url_prefix(const Project& project);

}  // namespace pawl::flows
