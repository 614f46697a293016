// `pawl dashboard`: the dashboard as a folder of files that needs no server.
#pragma once

#include "dashboard_export/documents/dashboard_data.h"
#include "flows/project/project.h"

namespace pawl::flows {

// Writes the dashboard into `folder`, holding only a few series or commits in memory at a time.
void write_static_site(const Project& project, const dashboard::DataOptions& options, const fs::path& folder);

}  // namespace pawl::flows
