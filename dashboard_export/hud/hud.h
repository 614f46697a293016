// Version 3 of the benchmark records that PyTorch's HUD shows. docs/reports.md has the mapping.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::dashboard {

// What the records need beyond a run's own fields. An empty field is unknown.
struct HudContext {
  std::string benchmark_name;  // "pawl" if empty.
  std::string repository;
  std::optional<std::uint64_t> workflow_id;
  std::optional<std::uint64_t> run_attempt;
  std::optional<std::uint64_t> job_id;
};

// Reads GITHUB_REPOSITORY, GITHUB_RUN_ID, GITHUB_RUN_ATTEMPT and PAWL_JOB_ID. Throws InputError.
[[nodiscard]] HudContext hud_context_from_environment();

// Gives one JSON array, with a record for each valid metric of each case that is ok.
[[nodiscard]] std::string hud_json(const std::vector<Run>& runs, const HudContext& context);

// Sends `token` as a bearer token. Throws InputError for a bad URL, and EnvironmentError for other failures.
void post_hud(const std::string& url, const std::optional<std::string>& token, const std::string& json);

}  // namespace pawl::dashboard
