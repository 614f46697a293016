#include "overhead/profile.h"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/text/text.h"
#include "overhead/call_graph.h"

namespace pawl::overhead {
namespace {

class ProfileReader {
 public:
  // The totals are of the first of the `events`.
  ProfileReader(std::string_view profile, std::string source_name, std::vector<std::string> events)
      : source_name_(std::move(source_name)), events_(std::move(events)), self_costs_(events_.size()) {
    for (std::string& line : split(profile, '\n')) read_line(std::move(line));
  }

  [[nodiscard]] const std::vector<SelfCosts>& self_costs() const { return self_costs_; }

  [[nodiscard]] const CallCosts& calls() const { return calls_; }

  [[nodiscard]] std::uint64_t total() const {
    if (columns_.empty()) fail("there is no 'events:' line, so this is not a callgrind profile");
    if (stated_total_ && *stated_total_ != total_) {
      fail(fmt::format("the costs add up to {}, but the profile states {}; it is damaged", total_,
                       *stated_total_));
    }
    return total_;
  }

 private:
  using Names = std::map<std::string, std::string>;
  using Words = std::vector<std::string_view>;

  void read_line(std::string line) {
    ++line_number_;
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty()) return;
    const Words words = split_words(line);
    if (line.starts_with("positions:")) {
      positions_ = words.size() - 1;
      has_lines_ = words.back() == "line";
    } else if (line.starts_with("events:")) {
      find_columns(words);
    } else if (line.starts_with("totals:")) {
      stated_total_ = sum(stated_total_.value_or(0), cost_in(words, 1, 0));
    } else if (line.starts_with("calls=")) {
      next_is_inclusive_ = true;
    } else if (std::string_view("0123456789+-*").find(line.front()) != std::string_view::npos) {
      read_cost_line(words);
    } else if (const std::size_t equals = line.find('='); equals != std::string::npos) {
      read_name(line.substr(0, equals), trim(line.substr(equals + 1)));
    }
  }

  void find_columns(const Words& words) {
    columns_.clear();
    for (const std::string& event : events_) {
      const auto found = std::find(words.begin(), words.end(), event);
      if (found == words.end())
        fail(fmt::format("the profile has no {} event, so it holds no instruction counts", event));
      columns_.push_back(static_cast<std::size_t>(found - words.begin() - 1));
    }
  }

  // "(12) name" defines an id, and "(12)" uses it. "(below main)" is a name.
  std::string expand(Names& names, const std::string& text) const {
    const std::size_t end = text.find_first_not_of("0123456789", 1);
    if (!text.starts_with('(') || end == 1 || end == std::string::npos || text[end] != ')') return text;
    const std::string id = text.substr(0, end + 1);
    if (id != text) return names[id] = trim(text.substr(id.size()));
    if (!names.contains(id)) fail(fmt::format("no earlier line names {}; the profile is damaged", id));
    return names.at(id);
  }

  // The target of a jump changes nothing here, but may define an id.
  void read_name(const std::string& key, const std::string& text) {
    if (key == "fl") {
      function_file_ = line_file_ = expand(files_, text);
    } else if (key == "fi" || key == "fe") {
      line_file_ = expand(files_, text);
    } else if (key == "fn") {
      function_ = expand(functions_, text);
      line_file_ = function_file_;
    } else if (key == "ob") {
      object_ = expand(objects_, text);
    } else if (key == "cfi" || key == "cfl") {
      callee_file_ = expand(files_, text);
    } else if (key == "cfn") {
      callee_ = expand(functions_, text);
    } else if (key == "cob") {
      callee_object_ = expand(objects_, text);
    } else if (key == "jfi" || key == "jfn") {
      expand(key == "jfi" ? files_ : functions_, text);
    }
  }

  void read_cost_line(const Words& words) {
    const std::uint64_t first = cost_in(words, positions_, 0);
    if (has_lines_ && words.size() >= positions_) move_to(words[positions_ - 1]);
    if (std::exchange(next_is_inclusive_, false)) {
      const ProfileFunction callee{callee_, std::exchange(callee_file_, std::nullopt).value_or(line_file_),
                                   std::exchange(callee_object_, std::nullopt).value_or(object_)};
      if (first != 0)
        calls_[{function_, function_file_, object_}][callee][{line_file_, source_line_}] += first;
      return;
    }
    total_ = sum(total_, first);
    for (std::size_t event = 0; event < events_.size(); ++event) {
      const std::uint64_t cost = event == 0 ? first : cost_in(words, positions_, event);
      if (cost != 0)
        self_costs_[event][{function_, function_file_, object_}][{line_file_, source_line_}] += cost;
    }
  }

  [[nodiscard]] std::uint64_t sum(std::uint64_t total, std::uint64_t cost) const {
    if (total + cost < total) fail("the costs add up to more than 64 bits hold; the profile is damaged");
    return total + cost;
  }

  void move_to(std::string_view position) {
    if (position == "*") return;
    const int direction = position.starts_with('+') ? 1 : position.starts_with('-') ? -1 : 0;
    const auto number = static_cast<double>(number_in(position.substr(direction == 0 ? 0 : 1)));
    const double line = direction == 0 ? number : source_line_ + direction * number;
    if (line < 0 || line > std::numeric_limits<int>::max())
      fail(fmt::format("'{}' leads to no line; the profile is damaged", position));
    source_line_ = static_cast<int>(line);
  }

  [[nodiscard]] std::uint64_t number_in(std::string_view word) const {
    const bool hexadecimal = word.starts_with("0x");
    const char* last = word.data() + word.size();
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(word.data() + (hexadecimal ? 2 : 0), last, number, hexadecimal ? 16 : 10);
    if (error != std::errc{} || end != last) fail(fmt::format("'{}' is not a whole number", word));
    return number;
  }

  // Columns that a line leaves out are zero.
  [[nodiscard]] std::uint64_t cost_in(const Words& words, std::size_t first_cost, std::size_t event) const {
    if (columns_.empty()) fail("a cost comes before the 'events:' line");
    if (first_cost + columns_[event] >= words.size()) return 0;
    return number_in(words[first_cost + columns_[event]]);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(fmt::format("{}:{}", source_name_, line_number_), message);
  }

  std::string source_name_;
  std::vector<std::string> events_;
  std::size_t line_number_ = 0;
  std::size_t positions_ = 1;
  std::vector<std::size_t> columns_;  // This list and `self_costs_` have an item for each event.
  bool next_is_inclusive_ = false;    // The line after "calls=" holds the callee's cost, not this function's.
  std::uint64_t total_ = 0;
  std::optional<std::uint64_t> stated_total_;
  bool has_lines_ = true;  // Whether the last position of a cost line is a source line.
  Names files_, functions_, objects_;
  std::string function_, function_file_, object_;
  std::string line_file_;  // In inlined code, this is not the function's own file.
  int source_line_ = 0;
  std::string callee_;
  std::optional<std::string> callee_file_,
      callee_object_;  // A call states these only if they are not its own.
  std::vector<SelfCosts> self_costs_;
  CallCosts calls_;
};

}  // namespace

std::vector<SelfCosts> read_self_costs(std::string_view profile, const std::vector<std::string>& events) {
  return ProfileReader(profile, "callgrind's profile", events).self_costs();
}

Metric read_instructions(std::string_view profile, const std::string& source_name, const fs::path& root,
                         const std::vector<std::string>& left_out) {
  const ProfileReader reader(profile, source_name, {"Ir"});
  std::uint64_t total = reader.total();
  SelfCosts costs = reader.self_costs().front();
  std::erase_if(costs, [&](const auto& entry) {
    if (!any_glob_matches(left_out, std::get<0>(entry.first))) return false;
    for (const auto& line : entry.second) total -= line.second;
    return true;
  });
  return {.unit = "count",
          .value = static_cast<double>(total),
          .better = Better::lower,
          .exact = true,
          .functions = costliest_functions(costs, root),
          .stacks = std::make_shared<const Stacks>(stacks_of(costs, reader.calls(), root))};
}

}  // namespace pawl::overhead
