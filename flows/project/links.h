// Finds the web addresses that a project's reports link to.
#pragma once

#include <string>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// Returns the repository's web page, or empty text if it has none.
[[nodiscard]] std::string web_page_of(const Project& project);

// Gives the verdict the addresses of the dashboard and of the repository.
void add_links(const Project& project, judge::Verdict& verdict);

}  // namespace pawl::flows
