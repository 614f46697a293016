#include "regress/report/comment.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/github/post_verdict.h"
#include "regress/report/verdict_file.h"

namespace pawl::cli {
namespace {

ExitStatus handle_comment(const Arguments& arguments) {
  const int pr = pull_request_number(arguments.required("--pr"));
  const std::string& file = arguments.required("verdict");
  judge::Verdict verdict = report::read_verdict_file(JsonValue::parse(read_text(file), file));
  verdict.dashboard_url = project_from(arguments).config.dashboard_url;
  if (arguments.has("--dry-run")) {
    print(report::comment_body(verdict));
  } else {
    flows::post_comment(verdict, pr, flows::LateVerdict::replaces_all_but_the_heads);
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand comment_command() {
  return {"comment", "Create or update a pull request's one comment", "pawl comment verdict.json --pr 12",
          Options{{"verdict", Takes::value, "FILE", "A verdict, as --format json prints it", true},
                  {"--pr", Takes::value, "N", "The pull request", true},
                  {"--dry-run", Takes::nothing, "", "Print the comment instead of sending it"}} +
              project_options(),
          handle_comment};
}

}  // namespace pawl::cli
