#include "flows/project/optional_store.h"

#include "core/error.h"
#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "flows/project/unstored_runs.h"
#include "regress/store/server/installation.h"

namespace pawl::flows {

OptionalStore::OptionalStore(const Project& project) : project_(project) {
  if (project.has_store()) return;
  if (project.event.is_from_fork()) {
    why_off_ = "a fork's job gets no database";
  } else if (runner_kind() == RunnerKind::github_hosted && !environment_variable("PAWL_HOME")) {
    why_off_ = "this runner keeps nothing between jobs; set PAWL_DATABASE_URL to turn it on";
  } else if (store::installation_folders().empty()) {
    why_off_ = "PostgreSQL is not installed; set PAWL_DATABASE_URL, or " + how_to_install("postgresql");
  }
}

bool OptionalStore::use(const std::function<void(store::Store&)>& action) {
  return attempt([&] {
    if (!store_) store_.emplace(project_.store_location());
    action(*store_);
  });
}

void OptionalStore::record(const Run& run) {
  if (!project_.event.is_from_fork()) attempt([&] { store_run(project_, store_, run); });
}

bool OptionalStore::attempt(const std::function<void()>& action) {
  if (is_off()) return false;
  try {
    action();
    return true;
  } catch (const EnvironmentError& error) {
    store_.reset();
    failure_ = error.what();
    why_off_ = "the database could not be used; the job's log says why";
    warn("going on without history: " + split(failure_, '\n').front());
    return false;
  }
}

std::string OptionalStore::note() const { return is_off() ? "History is off: " + why_off_ + "." : ""; }

}  // namespace pawl::flows
