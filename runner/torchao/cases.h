// Turns a model file into the cases that the workers run.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runner/plan/plan.h"

namespace pawl::runner {

// Returns the catalog of `native` or of `torch`, or null if an older revision lacks that worker.
using CatalogOfEngine = std::function<std::shared_ptr<const Catalog>(Engine)>;

struct ModelCase {
  std::shared_ptr<const Catalog> catalog;
  SuiteCase found;
  std::optional<std::string> skip_reason;  // The engine lacks a value of the case.
  ProfileRequest profile;
  std::shared_ptr<const ModelOrigin> origin;
};

// A relative `output_dir` starts at `output_root`. Throws InputError, also for a grid too large to run.
[[nodiscard]] std::vector<ModelCase> model_cases(const fs::path& file, const fs::path& output_root,
                                                 const CaseQuery& query, const Checkout& checkout,
                                                 const CatalogOfEngine& catalog_of);

// Throws InputError for a misspelt model or recipe that a suite or a flag has given.
void check_model_cases(const Plan& plan);

// A speedup needs its baseline, so one that a glob or a forced recipe has left out comes back.
void restore_model_baselines(Plan& plan);

}  // namespace pawl::runner
