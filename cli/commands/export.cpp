#include <algorithm>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/process/environment.h"
#include "core/results/result_file.h"
#include "dashboard_export/hud/hud.h"
#include "flows/github/post_verdict.h"
#include "flows/project/run_finder.h"
#include "regress/report/run_report.h"

namespace pawl::cli {
namespace {

enum class Export { hud, csv, json };
constexpr EnumWords<Export, 3> kExportWords{"format", {"hud", "csv", "json"}};

ExitStatus handle_export(const Arguments& arguments) {
  const Export format = kExportWords.parse(arguments.value("--format").value_or("json"), "--format");
  if (arguments.has("--post") && format != Export::hud)
    throw InputError("--post", "only HUD records are posted; add --format hud");
  const flows::Project project = project_from(arguments);
  const std::string& source = arguments.required("source");
  flows::RunFinder finder(project, arguments.value("--hardware"));
  std::vector<Run> runs = finder.find(source);
  if (!flows::RunFinder::is_file(source)) {
    // The HUD cannot tell a commit's own values from those of uncommitted changes.
    if (format == Export::hud) runs = finder.representative(std::move(runs));
    std::reverse(runs.begin(), runs.end());
  }
  if (format != Export::hud) {
    print(format == Export::csv ? report::runs_csv(runs) : result_file_text(runs));
    return ExitStatus::passed;
  }
  const std::string records = flows::hud_records(project, runs, arguments.value("--benchmark-name"));
  print(records);
  if (const auto url = arguments.value("--post"))
    dashboard::post_hud(*url, environment_variable("PAWL_HUD_TOKEN"), records);
  return ExitStatus::passed;
}

}  // namespace

Subcommand export_command() {
  const Options own{
      {"source", Takes::value, "FILE or REV", "A result file or a stored revision", true},
      {"--format", Takes::value, "json|hud|csv", "What to write (default: json)"},
      {"--post", Takes::value, "URL", "Also post the HUD records there, with PAWL_HUD_TOKEN if it is set"}};
  return {"export", "Convert results, to standard output",
          "pawl export HEAD --format hud > benchmark-results.json",
          own + benchmark_name_option() + hardware_filter_option() + project_options(), handle_export};
}

}  // namespace pawl::cli
