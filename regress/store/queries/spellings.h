// Joins the series of a case whose id has changed its spelling. Like a hardware alias, that applies to
// reading, and never to writing.
#pragma once

#include <string>
#include <vector>

#include "core/results/spellings.h"
#include "regress/store/postgres/database.h"
#include "regress/store/store.h"

namespace pawl::store {

// A case is read under its spelling in `wanted`. Where that has none, the newest spelling counts, and an
// imported history's comes last.
[[nodiscard]] Spellings read_spellings(Transaction& transaction, const std::string& project,
                                       const std::vector<SeriesKey>& wanted = {});

// Whether one of the globs matches a spelling of the case. Every case matches where there is no glob.
[[nodiscard]] bool matches_any(const std::vector<std::string>& globs, const CaseId& current,
                               const Spellings& spellings);

// The stored series that some wanted series stand for, under all spellings and hardware aliases.
struct StoredSeries {
  std::vector<Digest> digests;
  std::vector<std::size_t> owners;  // The place of the wanted series, for each digest.

  void add(std::size_t owner, const std::string& project, const std::vector<CaseId>& spellings,
           const std::vector<std::string>& hardware_keys, const std::string& metric);
};

}  // namespace pawl::store
