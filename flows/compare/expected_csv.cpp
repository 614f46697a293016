#include "flows/compare/expected_csv.h"

#include <fmt/core.h>

#include "core/io/files.h"
#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "regress/judge/row.h"
#include "regress/judge/steps/expected_csv.h"
#include "runner/formats/expected_update.h"
#include "runner/formats/readers/pytorch_csv.h"

namespace pawl::flows {
namespace {

void rewrite(const std::string& file, const std::string& text, const std::map<std::size_t, double>& values) {
  if (file == "-" || !fs::is_regular_file(file))
    throw InputError("--update",
                     fmt::format("'{}' cannot be rewritten; name the expected file itself", file));
  const std::string bytes = read_bytes(file);
  if (decode_text(bytes) != text) throw InputError(file, "it changed while it was being compared; try again");
  write_file(file, runner::with_expected_values(bytes, file, values));
}

}  // namespace

judge::Verdict compare_with_expected(const std::string& file, const std::string& text,
                                     const std::vector<Run>& head, const judge::JudgeOptions& options,
                                     bool update) {
  std::vector<std::string> hardware;
  for (const Run& run : head) add_once(hardware, run.hardware.name);
  if (hardware.size() > 1) {
    throw InputError(
        file, fmt::format("it has one value a row, but the results are from {}; choose one with --hardware",
                          join(hardware, ", ")));
  }
  const std::vector<ExpectedResult> expected = runner::read_expected_results(text, file);
  judge::Verdict verdict = judge::judge_expected(expected, head, options);
  std::map<std::size_t, double> moved;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    judge::Row& row = verdict.rows[index];
    if (row.verdict != judge::RowVerdict::regressed && row.verdict != judge::RowVerdict::improved) continue;
    moved[index] = *row.head;
    if (update) row.blocks = false;
    judge::add_note(
        row, fmt::format("{} {}", update ? "updated" : "outside the margin of", expected[index].place));
  }
  if (update && !moved.empty()) rewrite(file, text, moved);
  if (update) {
    inform(fmt::format("updated {} of {}", count_of(moved.size(), "row"), file));
  } else if (!moved.empty()) {
    verdict.notes.push_back(fmt::format(
        "To lock in a win, or to accept an intended regression, add --update and commit {}.", file));
  }
  return verdict;
}

}  // namespace pawl::flows
