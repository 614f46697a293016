// Runs `pawl plan`, the job that shares a matrix's cases out among its shards.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/measure.h"
#include "regress/report/table.h"

namespace pawl::flows {

struct PlanOptions {
  MeasureOptions measure;
  int shards = 1;
  int machines = 1;
  std::vector<std::string> machine_names;  // The list is empty, or has a name for each machine.
  std::optional<fs::path> file;
};

// Writes the plan's file and the step's outputs, and returns a table of what each shard was given.
[[nodiscard]] report::Table plan_shards(const Project& project, const PlanOptions& options);

}  // namespace pawl::flows
