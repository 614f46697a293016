// Finding the case of a worker, or the command, that gave a side's result, so as to run it again.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "flows/project/measure.h"
#include "runner/pair/pair.h"

namespace pawl::flows {

// Exactly one of the two pointers is set, and it points into the side's plan.
struct Runnable {
  const runner::PlannedCase* planned = nullptr;
  const runner::PlannedCommand* command = nullptr;
  Seconds duration{};        // Its first reading took this long.
  Seconds processor_time{};  // It is known only of a command.

  [[nodiscard]] std::string label() const {
    return planned != nullptr ? planned->empty_result.id.label() : command->name;
  }
  [[nodiscard]] const void* identity() const {
    return planned != nullptr ? static_cast<const void*>(planned) : command;
  }
  // A run that lasts longer than `hang_limit`, or than its own timeout, has hung.
  [[nodiscard]] runner::PlannedCase case_with(Seconds hang_limit) const;
  [[nodiscard]] runner::PlannedCommand command_with(Seconds hang_limit) const;
  [[nodiscard]] runner::Reading reading(const runner::AccuracyOptions& accuracy, Seconds hang_limit) const;
};

// How long a run may last that usually takes `usual`.
[[nodiscard]] Seconds hang_limit_for(Seconds usual);

class Runnables {
 public:
  explicit Runnables(const Measurement& measured);

  [[nodiscard]] std::optional<Runnable> of_metric(const CaseId& id, const std::string& metric) const;
  // All that a case comes from. The failure of a command stands for the command of that name.
  [[nodiscard]] std::vector<Runnable> of_result(const CaseResult& result) const;

 private:
  [[nodiscard]] Runnable command(std::size_t index) const;

  const Measurement& measured_;
  std::map<CaseId, std::vector<Runnable>> of_workers_;
};

}  // namespace pawl::flows
