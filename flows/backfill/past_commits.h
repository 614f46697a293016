// Builds, measures and stores past commits with today's pawl.yml.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "flows/compare/base_side.h"

namespace pawl::flows {

class PastCommits {
 public:
  // `tip` is the end of the range, whose branch the runs belong to. Ask for the newest commit's side first.
  PastCommits(const Project& project, MeasureOptions options, const std::string& tip);

  // Returns the id of the commit's clean run of this selection on this machine, if the store has one.
  [[nodiscard]] std::optional<std::string> stored_run(const std::string& commit);
  // Builds and measures the commit, and stores its run unless one is stored. The side lives at least until
  // two others have been asked for. Its `problem` says why it could not be built.
  [[nodiscard]] BaseSide& side(const std::string& commit);
  // Keeps the verdict beside the run of its head, for the dashboard.
  void store_verdict(const judge::Verdict& verdict);

  [[nodiscard]] std::size_t builds() const { return builds_; }

 private:
  [[nodiscard]] BaseSide build(const std::string& commit, const Overlay& lent, FirstReading reading);

  const Project& project_;
  MeasureOptions options_;
  std::string branch_;
  std::optional<Run> newest_;  // The first run that was measured shows what the selection holds.
  std::list<BaseSide> sides_;  // The one that was asked for last comes first.
  std::size_t builds_ = 0;
};

}  // namespace pawl::flows
