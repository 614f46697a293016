// Shows on standard error how far a run has come: a bar on a terminal, and plain lines in a log.
#pragma once

#include <cstddef>
#include <string>

#include "core/text/clock.h"

namespace pawl::runner {

class Progress {
 public:
  explicit Progress(std::size_t steps);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(const std::string& label);
  // Ends a step. A terminal shows `text` only if it tells of a problem, as the table at the end has the rest.
  void end(const std::string& text, bool is_problem);
  // Prints a line that the bar does not overwrite.
  void remark(const std::string& text) const;

 private:
  void clear_bar() const;

  std::size_t steps_;
  std::size_t done_ = 0;
  bool on_terminal_;
  std::string label_;
  Stopwatch watch_;
};

}  // namespace pawl::runner
