#include "flows/github/job_summary.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "regress/report/cell_text.h"
#include "regress/report/comment.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

// The verdict may take half of a step's summary, as the nightly report may follow.
constexpr std::size_t kVerdictBytes = 500'000;
constexpr std::size_t kErrorBytes = 2'000;

}  // namespace

void report_verdict_to_job(const judge::Verdict& verdict) {
  const auto regressions = std::ranges::count_if(verdict.rows, [](const judge::Row& row) {
    return row.verdict == judge::RowVerdict::regressed && !row.ignored;
  });
  append_job_summary(report::verdict_markdown(verdict, kVerdictBytes));
  set_step_outputs({{"verdict", judge::kOutcomeWords.name(verdict.outcome())},
                    {"regressions", std::to_string(regressions)},
                    {"headline", report::headline(verdict, report::worst_first(verdict))},
                    {"base", verdict.base.commit},
                    {"head", verdict.head.commit}});
}

void report_skip_to_job(const std::string& reason) {
  inform("nothing to do: " + reason);
  append_job_summary(fmt::format("pawl had nothing to do: {}\n", report::code_span(reason)));
  set_step_outputs({{"verdict", "skipped"}});
}

void report_error_to_job(const std::string& message) {
  append_job_summary(fmt::format("❌ **pawl could not finish**\n\n{}\n",
                                 report::code_span(shorten(masked(message), kErrorBytes))));
  set_step_outputs({{"verdict", "error"}});
}

}  // namespace pawl::flows
