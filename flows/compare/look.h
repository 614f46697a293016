// The look finds the cases that run the same code on both sides, so that the budget goes to the others.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "flows/compare/file_changes.h"
#include "overhead/trace.h"
#include "regress/judge/steps/paired.h"

namespace pawl::flows {

class Look {
 public:
  Look(const Project& project, const BuiltSide& base, const BuiltSide& head);

  // `rows` come from the verdict on the first readings. A case that the result lacks may differ.
  [[nodiscard]] judge::Likenesses find_likenesses(const std::vector<judge::Row>& rows);
  // Looks again with more iterations, among which a rare path may show, and simulates the stalls that other
  // data may cause. Returns the cases that then differ.
  [[nodiscard]] std::set<CaseId> find_hidden_differences(const std::vector<judge::Row>& rows);

 private:
  enum class Depth { first, second };

  const FileChanges& changes_of(const std::string& entry);
  judge::Likenesses trace_and_compare(const std::vector<const judge::Row*>& rows, Depth depth);
  [[nodiscard]] judge::Likeness likeness_of(const overhead::Trace& base, const overhead::Trace& head,
                                            const FileChanges& changes, Depth depth) const;

  const Project& project_;
  const BuiltSide& base_;
  const BuiltSide& head_;
  OwnFolders base_folders_;
  OwnFolders head_folders_;
  std::map<std::string, FileChanges> changes_;
};

}  // namespace pawl::flows
