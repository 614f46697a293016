#include "runner/measure/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <cstdio>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

constexpr std::size_t kBarCells = 20;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::size_t steps)
    : steps_(steps), on_terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

Progress::~Progress() { clear_bar(); }

void Progress::begin(const std::string& label) {
  label_ = label;
  if (!on_terminal_) return;
  const std::size_t filled = kBarCells * done_ / steps_;
  const std::string left =
      done_ == 0 ? ""
                 : fmt::format(", {} left", format_duration(watch_.elapsed() / done_ * (steps_ - done_)));
  const std::string bar =
      fmt::format("[{}{}] {}/{}{}  {}", std::string(filled, '#'), std::string(kBarCells - filled, '.'), done_,
                  steps_, left, printable(label));
  clear_bar();
  // A line that wraps cannot be redrawn.
  std::fputs(shorten(bar, terminal_columns() - 1).c_str(), stderr);
}

void Progress::end(const std::string& text, bool is_problem) {
  ++done_;
  if (is_problem || !on_terminal_) remark(fmt::format("[{}/{}] {}: {}", done_, steps_, label_, text));
}

void Progress::remark(const std::string& text) const {
  clear_bar();
  inform(printable(text));
}

void Progress::clear_bar() const {
  if (on_terminal_) std::fputs("\r\x1B[K", stderr);
}

}  // namespace pawl::runner
