// What the nightly finds out by building commits: paired runs and bisections.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/measure.h"
#include "regress/judge/alerts/alerts.h"

namespace pawl::flows {

// Its paired runs share one `budget`. What cannot be built or measured gets a note, and proves nothing.
class Remeasurer {
 public:
  Remeasurer(const Project& project, MeasureOptions options, std::vector<std::string>& notes);

  // Whether pawl.yml names benchmarks, and there is a checkout to build them from.
  [[nodiscard]] bool is_possible() const;
  // The name that this machine's results go under.
  [[nodiscard]] const std::string& hardware() const { return hardware_; }

  // The whole suite. Throws.
  [[nodiscard]] judge::Verdict compare(const std::string& base, const std::string& head) const;
  // Takes out of `suspects` those of this hardware that a paired run proves.
  [[nodiscard]] std::vector<judge::LevelChange> confirm(std::vector<judge::LevelChange>& suspects);
  // Sets `recovered_at` where `tip` is as good as the alert's good commit.
  void check_recovery(judge::Alert& alert, const std::string& tip);
  // Returns whether there is news.
  bool bisect(judge::Alert& alert);

 private:
  [[nodiscard]] std::optional<judge::Verdict> compare_cases(const std::string& base, const std::string& head,
                                                            const std::vector<judge::LevelChange>& changes);
  [[nodiscard]] bool reproduces(const judge::LevelChange& change,
                                const std::optional<judge::Verdict>& verdict) const;

  // Its entries of `benchmarks` all run, as an alert may be about any.
  Project project_;
  const Project& original_;
  MeasureOptions options_;
  std::vector<std::string>& notes_;
  std::string measured_hardware_;
  std::string hardware_;
};

// Takes out of `regressions` those that a line of pawl-accepted.yml, added in their range, accepts.
[[nodiscard]] std::vector<judge::LevelChange> take_accepted(const Project& project,
                                                            std::vector<judge::LevelChange>& regressions);

}  // namespace pawl::flows
