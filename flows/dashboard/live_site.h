// `pawl serve`: the dashboard, read from the store as it is asked for.
#pragma once

#include <functional>
#include <string>

#include "dashboard_export/documents/dashboard_data.h"
#include "dashboard_export/hosting/http_server.h"
#include "flows/project/project.h"

namespace pawl::flows {

// Serves the dashboard until an interrupt. `ready` gets its URL.
void serve_live_site(const Project& project, const dashboard::DataOptions& options,
                     const dashboard::ServerAddress& address,
                     const std::function<void(const std::string&)>& ready);

}  // namespace pawl::flows
