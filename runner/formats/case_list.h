// Turns what another tool reports into cases, each with an identity of its own.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/io/limits.h"
#include "core/results/run.h"
#include "runner/formats/result_text.h"

namespace pawl::runner {

inline constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

class CaseList {
 public:
  explicit CaseList(ResultText& source) : source_(source) {}

  // Where cases share an id, the `tie_breakers` in which they differ become params. Any that are still
  // alike get an `occurrence`, from the second on. The reference lasts as long as the list.
  // Throws InputError past a limit, at `line` if that is known.
  CaseResult& add(CaseId id, TextMap tie_breakers = {}, std::size_t line = 0);

  // Moves the cases into the run. A counter that is not a number is left out, with a warning.
  [[nodiscard]] Run finish(Run run = {});

 private:
  // The positions of the cases that share an id, by the first of those positions.
  using Ties = std::map<std::size_t, std::vector<std::size_t>>;
  [[nodiscard]] Ties ties() const;
  void break_ties(const std::vector<std::size_t>& alike);

  ResultText& source_;
  limits::CaseTally tally_;
  std::deque<CaseResult> cases_;
  std::vector<TextMap> tie_breakers_;
};

// Gives one run of all the documents that `is_wanted` recognises, or no run if there is no such document.
// `read` adds a document's cases, and may describe the run.
[[nodiscard]] std::vector<Run> run_of_documents(
    ResultText& source, bool (*is_wanted)(const JsonValue&),
    const std::function<void(const JsonValue&, CaseList&, Run&)>& read);

// Splits "sort/large/n=8" into "sort/large" and the param n. Only the last parts are taken, so that the name
// is still a prefix that the tool's own filter knows.
[[nodiscard]] CaseId split_parameters(std::string_view name, char separator);

// "ns/op" and "ns/iter" become "ns".
[[nodiscard]] Metric duration(double value, std::string_view unit);
[[nodiscard]] Metric rate(double value, std::string unit);
// Makes a metric of which only the name is known. An instruction count is taken to be exact.
[[nodiscard]] Metric bare_metric(std::string_view name, double value);

// Adds one repetition, in the unit of the first. Returns false if its unit cannot be converted.
[[nodiscard]] bool add_sample(CaseResult& result, const std::string& name, const Metric& sample);
// A metric's value becomes the median of its samples, where it has any.
void take_median(Metric& metric);
void take_medians(CaseResult& result);

// Sets a case's status. A failure outranks a skip, and the first reason stays.
void mark(CaseResult& result, Status status, const std::string& reason);

}  // namespace pawl::runner
