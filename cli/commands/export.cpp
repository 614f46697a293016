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

struct ExportArguments : ProjectArguments {
  std::string source;
  Given format;
  Given post;
  Given hardware;
  Given benchmark_name;
};

enum class Export { hud, csv, json };
constexpr EnumWords<Export, 3> kExportWords{"format", {"hud", "csv", "json"}};

ExitStatus handle_export(const ExportArguments& arguments) {
  const Export format = kExportWords.parse(arguments.format.value_or("json"), "--format");
  if (arguments.post && format != Export::hud)
    throw InputError("--post", "only HUD records are posted; add --format hud");
  const flows::Project project = project_from(arguments);
  flows::RunFinder finder(project, arguments.hardware);
  std::vector<Run> runs = finder.find(arguments.source);
  if (!flows::RunFinder::is_file(arguments.source)) {
    // The HUD cannot tell a commit's own values from those of uncommitted changes.
    if (format == Export::hud) runs = finder.representative(std::move(runs));
    std::reverse(runs.begin(), runs.end());
  }
  if (format != Export::hud) {
    print(format == Export::csv ? report::runs_csv(runs) : result_file_text(runs));
    return ExitStatus::passed;
  }
  const std::string records = flows::hud_records(project, runs, arguments.benchmark_name);
  print(records);
  if (const Given& url = arguments.post)
    dashboard::post_hud(*url, environment_variable("PAWL_HUD_TOKEN"), records);
  return ExitStatus::passed;
}

}  // namespace

Subcommand export_command() {
  const auto arguments = std::make_shared<ExportArguments>();
  const Flags own{
      {"source", &arguments->source, "FILE or REV", "A result file or a stored revision", Need::required},
      {"--format", &arguments->format, "json|hud|csv", "What to write (default: json)"},
      {"--post", &arguments->post, "URL",
       "Also post the HUD records there, with PAWL_HUD_TOKEN if it is set"}};
  return {"export", "Convert results, to standard output",
          "pawl export HEAD --format hud > benchmark-results.json",
          own + benchmark_name_flag(arguments->benchmark_name) + hardware_filter_flag(arguments->hardware) +
              project_flags(*arguments),
          [arguments] { return handle_export(*arguments); }};
}

}  // namespace pawl::cli
