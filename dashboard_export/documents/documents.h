// The documents of docs/reports.md, as JSON text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "dashboard_export/documents/suite_means.h"
#include "regress/judge/verdict.h"

namespace pawl::dashboard {

inline constexpr int kApiVersion = 1;

// A base commit and a head commit.
using CommitPair = std::pair<std::string, std::string>;

[[nodiscard]] std::string overview_document(const DashboardData& data, const SuiteMeans& means);
// The commit ranges of the alerts and level changes that the overview shows.
[[nodiscard]] std::vector<CommitPair> ranges_in_overview(const DashboardData& data);
[[nodiscard]] std::string index_document(const DashboardData& data);

// A static site saves space by giving each commit as its place in the overview.
enum class CommitsAs { names, places };
[[nodiscard]] std::string series_document(const DashboardData& data, std::size_t series,
                                          const judge::Readings& by_commit, CommitsAs form);

[[nodiscard]] std::string compare_document(const judge::Verdict& verdict);

[[nodiscard]] bool has_kernels(const DashboardData& data);
[[nodiscard]] bool has_recipes(const DashboardData& data);
[[nodiscard]] std::string kernels_document(const DashboardData& data);
[[nodiscard]] std::string recipes_document(const DashboardData& data);

[[nodiscard]] std::string error_document(const std::string& message);

}  // namespace pawl::dashboard
