#include <fmt/core.h>
#include <unistd.h>

#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "regress/store/admin/inspection.h"

namespace pawl::flows::doctor {
namespace {

// The server is tried in a scratch folder, so that the check creates no store in the project.
CheckResult try_private_store(const fs::path& home) {
  fs::path existing = home;
  for (std::error_code hidden; existing.has_relative_path() && !fs::exists(existing, hidden);)
    existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK | X_OK) != 0) {
    return {CheckStatus::problem, "the private store cannot be created in " + existing.string(),
            "set PAWL_HOME to a folder that you may write to, or set PAWL_DATABASE_URL"};
  }
  const TemporaryFolder scratch;
  const store::StoreState state = store::inspect_store({.home = scratch.path()});
  return {CheckStatus::ok, fmt::format("PostgreSQL {} starts; the first run creates the private store in {}",
                                       state.server_version, shown_path(home))};
}

CheckResult judge_state(const store::StoreState& state, bool is_private) {
  const std::string summary =
      fmt::format("{}, PostgreSQL {}, {}", state.description, state.server_version,
                  state.schema_version == 0 ? "no pawl tables yet"
                                            : fmt::format("schema version {}", state.schema_version));
  const auto found = [&](CheckStatus status, const std::string& detail, const std::string& fix) {
    return CheckResult{status, summary + detail, fix, {{"schema_version", state.schema_version}}};
  };
  if (state.is_read_only)
    return found(CheckStatus::problem, "; it is read-only",
                 "use the primary server, and a role that may write");
  if (state.schema_version < state.known_version) {
    const std::string needs = fmt::format("; this pawl needs version {}", state.known_version);
    if (is_private) return found(CheckStatus::ok, needs + ", and the next run migrates it", "");
    const std::string fix = "run `pawl db migrate`";
    if (state.may_migrate) return found(CheckStatus::warning, needs, fix);
    return found(CheckStatus::problem, fmt::format("{}, and the role {} may not migrate", needs, state.role),
                 fix + ", with a role that owns the schema pawl or may create it");
  }
  if (!state.lacks_to_record.empty()) {
    return found(CheckStatus::problem,
                 fmt::format("; the role {} cannot record, as it lacks {}", state.role,
                             join(state.lacks_to_record, ", ")),
                 "GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA pawl TO " + state.role);
  }
  if (!state.lacks_to_update.empty()) {
    return found(CheckStatus::warning,
                 fmt::format("; the role {} can record, but withdrawals and alerts need {}", state.role,
                             join(state.lacks_to_update, ", ")),
                 "GRANT UPDATE ON pawl.runs, pawl.alerts, pawl.deliveries, pawl.hardware TO " + state.role);
  }
  return found(CheckStatus::ok, "", "");
}

}  // namespace

CheckResult check_database(const Project& project) {
  const store::StoreLocation location = project.store_location();
  if (!project.has_store()) return try_private_store(location.home);
  return judge_state(store::inspect_store(location), !location.url);
}

}  // namespace pawl::flows::doctor
