// What the nightly finds out by building commits: paired runs and bisections.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/measure.h"
#include "regress/judge/alerts/alerts.h"

namespace pawl::flows {

// The paired runs of one Remeasurer share one `budget`. A commit that cannot be built or measured gets a
// note, and proves nothing.
class Remeasurer {
 public:
  Remeasurer(const Project& project, MeasureOptions options, std::vector<std::string>& notes);

  // Whether pawl.yml names benchmarks, and there is a checkout to build them from.
  [[nodiscard]] bool is_possible() const;
  // The name that this machine's results go under.
  [[nodiscard]] const std::string& hardware() const { return hardware_; }

  // Compares the two commits on every selected case. Throws EnvironmentError if that cannot be done.
  [[nodiscard]] judge::Verdict compare(const std::string& base, const std::string& head) const;
  // Returns what a paired run of every selected case finds worse by more than an alert's threshold.
  [[nodiscard]] std::vector<judge::LevelChange> find_regressions(const std::string& base,
                                                                 const std::string& head);
  // Removes from `suspects`, and returns, the regressions that a paired run on this hardware proves. A hosted
  // runner also proves those of the pool's other processors, as it may not draw them again for days.
  [[nodiscard]] std::vector<judge::LevelChange> confirm(std::vector<judge::LevelChange>& suspects);
  // Returns the open alerts' level changes for which `tip` is as good as their good commit, with
  // `recovered_at`.
  [[nodiscard]] std::vector<judge::LevelChange> prove_recoveries(const std::vector<judge::Alert>& alerts,
                                                                 const std::string& tip);
  // Bisects an open alert that has neither a commit nor a bisection yet. Returns whether the alert gained a
  // bisection.
  bool bisect(judge::Alert& alert);

 private:
  void add_recoveries(const judge::Alert& alert, const std::string& tip,
                      std::vector<judge::LevelChange>& recoveries);
  [[nodiscard]] std::optional<judge::Verdict> compare_cases(const std::string& base, const std::string& head,
                                                            const std::vector<judge::LevelChange>& changes);
  [[nodiscard]] bool reproduces(const judge::LevelChange& change,
                                const std::optional<judge::Verdict>& verdict) const;

  // In this copy of the project every entry runs, whatever its `only`, as an alert may be about any entry.
  Project project_;
  const Project& original_;
  MeasureOptions options_;
  std::vector<std::string>& notes_;
  std::string measured_hardware_;
  std::string hardware_;
};

// Removes and returns each regression that a line of pawl-accepted.yml, added in its range, accepts.
[[nodiscard]] std::vector<judge::LevelChange> take_accepted(const Project& project,
                                                            std::vector<judge::LevelChange>& regressions);

}  // namespace pawl::flows
