#include "flows/project/unstored_runs.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/io/log.h"
#include "core/results/gpu_hardware.h"
#include "core/results/result_file.h"
#include "core/text/json.h"
#include "core/text/text.h"

namespace pawl::flows {
namespace {

fs::path kept_folder(const Project& project) { return project.store_home / "unstored"; }

// Writes the run to the file, and returns whether that worked.
bool try_to_keep(const Project& project, const Run& run, const fs::path& file) {
  try {
    make_ignored_folder(project.store_home);
    make_ignored_folder(file.parent_path());
    write_file(file, result_file_text(run));
    return true;
  } catch (const EnvironmentError&) {
    // The database may be on another disk, so storing is still worth a try.
    return false;
  }
}

}  // namespace

void store_kept_runs(const Project& project, store::Store& store) {
  std::size_t stored = 0;
  for (const std::string& name : sibling_files({}, kept_folder(project))) {
    if (!glob_match("run-*.json", name)) continue;
    const fs::path file = kept_folder(project) / name;
    try {
      stored += store.record(
          split_by_hardware(read_result_file(JsonValue::parse(read_text(file), shown_path(file)))));
      fs::remove(file);
    } catch (const Error& error) {
      // If the file is gone, another pawl process has stored the run meanwhile.
      if (fs::exists(file)) warn(fmt::format("{} stays unstored: {}", shown_path(file), error.what()));
    }
  }
  if (stored > 0)
    inform(fmt::format("stored {} that the database could not take before", count_of(stored, "earlier run")));
}

void store_run(const Project& project, std::optional<store::Store>& store, Run run) {
  if (run.commit.empty()) {
    run.commit = kNoCommit;
    run.dirty = true;
  }
  // The run is written to a file first, so that not even a kill loses it.
  const fs::path file = kept_folder(project) / fmt::format("run-{}.json", run.id);
  const bool is_kept = try_to_keep(project, run, file);
  try {
    if (!store) store.emplace(project.store_location());
    store->record(split_by_hardware({run}));
  } catch (const EnvironmentError& error) {
    if (!is_kept) throw;
    throw EnvironmentError(
        fmt::format("{0}\nThe results are safe in {1} until a run reaches the database; or store them with: "
                    "pawl record {1}",
                    error.what(), shown_path(file)));
  }
  std::error_code ignored;
  fs::remove(file, ignored);
  store_kept_runs(project, *store);
}

}  // namespace pawl::flows
