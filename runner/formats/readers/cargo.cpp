// The text of `cargo bench`: libtest's, and Criterion's with --output-format bencher.
#include <algorithm>

#include "core/results/units.h"
#include "core/text/csv_number.h"
#include "core/text/text.h"
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"

namespace pawl::runner {
namespace {

constexpr std::string_view kTestStart = "test ";
constexpr std::string_view kDots = " ...";
constexpr std::string_view kBench = "bench:";

bool is_cargo_evidence(const TextLine& line) {
  return glob_match("test * ... *bench:*", line.text) || glob_match("bench: *(+/-*", line.text) ||
         glob_match("test result: FAILED*measured*", line.text);
}

class CargoReader {
 public:
  explicit CargoReader(ResultText& source) : source_(source) {}

  void read(const TextLine& line) {
    std::string_view text = line.text;
    if (text.starts_with("test result:")) {
      abandon_open_line();
      announced_ = 0;
    } else if (glob_match("running * test*", text)) {
      announced_ = parse_integer(split_words(text)[1]).value_or(0);
    } else if (text.starts_with("Running ")) {
      target_ = cargo_target(text);
    } else if (text.starts_with(kTestStart) && text.find(kDots) != npos) {
      abandon_open_line();
      const std::size_t dots = text.rfind(kDots, text.rfind(kBench));
      open_ = line;
      name_ = trim(text.substr(kTestStart.size(),
                               dots == npos || dots < kTestStart.size() ? 0 : dots - kTestStart.size()));
      if (announced_ > 0) --announced_;
      if (!name_.empty()) read_outcome(trim(text.substr(dots + kDots.size())));
    } else if (text.starts_with("error: could not compile")) {
      mark(cases_.add({"cargo bench"}), Status::failed, std::string(text));
    } else if (open_) {
      // The name is printed first, and other output may come between.
      read_outcome(text);
    } else if (text.find(kBench) != npos && text.find("/iter") != npos) {
      source_.pass_over(line);
    }
  }

  Run finish(const TextLine& last) {
    if (open_ && (last.is_cut || open_->text.ends_with(kDots)))
      source_.fail_as_cut(last.number, "this result does");
    if (announced_ > 0) source_.fail_as_cut(last.number, "all the benchmarks that it announces have run");
    abandon_open_line();
    return cases_.finish();
  }

 private:
  CaseResult& add() {
    open_.reset();
    return cases_.add({name_}, {{"target", target_}});
  }

  void abandon_open_line() {
    if (open_) source_.pass_over(*open_);
    open_.reset();
  }

  void read_outcome(std::string_view text) {
    if (text == "ok") {
      open_.reset();
    } else if (text == "FAILED" || glob_match("*thread * panicked at *", text)) {
      mark(add(), Status::failed, "it panicked");
    } else if (text == "ignored" || text.starts_with("ignored,")) {
      mark(add(), Status::skipped, std::string(text));
    } else if (text.find(kBench) != npos && !name_.empty()) {
      read_numbers(split_words(text.substr(text.rfind(kBench) + kBench.size())));
    }
  }

  // Reads "944.35 ns/iter (+/- 257.81) = 69423 MB/s". Commas always group thousands.
  void read_numbers(const std::vector<std::string_view>& words) {
    const bool has_spread = words.size() >= 4 && words[2] == "(+/-" && words[3].ends_with(')');
    const bool has_rate = has_spread && words.size() == 7 && words[4] == "=" && words[6] == "MB/s";
    const bool is_bare = words.size() == 2 && words[1].ends_with("/iter");
    if (!is_bare && !has_rate && (!has_spread || (words.size() > 4 && words[4] == "="))) return;
    const std::optional<double> value = parse_local_number(words[0], '.');
    const std::optional<double> bandwidth = has_rate ? parse_local_number(words[5], '.') : std::nullopt;
    if (!value) return;
    CaseResult& result = add();
    const std::string unit(words[1]);
    Metric& metric = result.metrics[is_duration(unit) ? "time" : "value"];
    metric =
        printed_duration(words[0], unit)
            .value_or(Metric{
                .unit = unit, .value = *value, .better = is_rate(unit) ? Better::higher : Better::lower});
    // The spread is libtest's range or Criterion's deviation, and either is read as it is printed.
    if (has_spread) state_margin(metric, parse_local_number(words[3].substr(0, words[3].size() - 1), '.'));
    if (bandwidth) result.metrics["bandwidth"] = rate(*bandwidth, "MB/s");
  }

  ResultText& source_;
  CaseList cases_{source_};
  std::string target_;
  int announced_ = 0;             // How many lines libtest still owes.
  std::optional<TextLine> open_;  // A name whose outcome is yet to come.
  std::string name_;
};

}  // namespace

std::string cargo_target(std::string_view line) {
  // In "Running benches/sort.rs (target/release/deps/sort-9f2c…)", the hash changes from build to build.
  const std::string_view target = line.substr(line.find(' ') + 1);
  return std::string(target.substr(0, target.ends_with(')') ? target.rfind(" (") : target.rfind('-')));
}

std::vector<Run> read_cargo(ResultText& source) {
  const std::vector<TextLine> lines = source.lines();
  if (std::ranges::none_of(lines, is_cargo_evidence)) return {};
  CargoReader reader(source);
  for (const TextLine& line : lines) reader.read(line);
  return {reader.finish(lines.back())};
}

}  // namespace pawl::runner
