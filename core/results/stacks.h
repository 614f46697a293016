// The cost of a case, divided among the call stacks in which it fell.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pawl {

struct Frame {
  std::string name;
  std::string file;  // With no debug information, this is the library or program, and `line` is 0.
  int line = 0;      // The line that was running.

  auto operator<=>(const Frame&) const = default;  // NOLINT(modernize-use-nullptr): a false finding
};

// Returns the name of the frames that have no symbol in that program or library.
[[nodiscard]] inline std::string nameless_code_in(const std::string& file) { return "(in " + file + ")"; }

class Stacks {
 public:
  using Stack = std::vector<std::uint32_t>;  // Holds indexes of frames, the outermost first.

  [[nodiscard]] std::uint32_t index_of(const Frame& frame) {
    const auto [found, is_new] = indexes_.try_emplace(frame, frames_.size());
    if (is_new) frames_.push_back(frame);
    return found->second;
  }
  void add(const Stack& stack, double cost) {
    costs_[stack] += cost;
    total_ += cost;
  }

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }
  [[nodiscard]] const std::map<Stack, double>& costs() const { return costs_; }
  [[nodiscard]] double total() const { return total_; }

 private:
  std::vector<Frame> frames_;
  std::map<Frame, std::uint32_t> indexes_;
  std::map<Stack, double> costs_;
  double total_ = 0;
};

}  // namespace pawl
