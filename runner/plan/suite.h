// Suite files, as docs/configuration.md describes them.
#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "runner/plan/catalog.h"
#include "runner/plan/grid.h"

namespace pawl::runner {

struct SuiteEntry {
  std::vector<Located> names;  // Globs; with none, the entry takes every benchmark.
  std::vector<Located> tags;
  std::vector<Axis> params;
  CaseSettings settings;
  std::string place;
};

using Suite = std::vector<SuiteEntry>;

// Throws InputError.
[[nodiscard]] Suite parse_suite(const std::string& text, const std::string& source_name);

struct SuiteCase {
  const Benchmark* benchmark = nullptr;
  CaseId id;
  CaseSettings settings;
};

// What to do about a name, tag, parameter or value that the worker does not know. An older
// revision's worker is expected to lack some.
enum class OnUnknownName { refuse, leave_out };

// Counts the entry's cases, without making them. Throws InputError past a limit.
void tally_entry(const SuiteEntry& entry, const Catalog& catalog, OnUnknownName on_unknown_name,
                 limits::CaseTally& tally);

// Each entry takes its benchmarks' own cases with its tags, and gives them each point of its grid.
[[nodiscard]] std::vector<SuiteCase> expand_suite(const Suite& suite, const Catalog& catalog,
                                                  OnUnknownName on_unknown_name);

}  // namespace pawl::runner
