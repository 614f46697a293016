#include "regress/report/comment.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/github/post_verdict.h"
#include "flows/project/links.h"
#include "regress/report/verdict_file.h"

namespace pawl::cli {
namespace {

struct CommentArguments : ProjectArguments {
  std::string verdict;
  std::string pr;
  bool dry_run = false;
};

ExitStatus handle_comment(const CommentArguments& arguments) {
  const int pr = pull_request_number(arguments.pr);
  const std::string& file = arguments.verdict;
  judge::Verdict verdict = report::read_verdict_file(JsonValue::parse(read_text(file), file));
  flows::add_links(project_from(arguments), verdict);
  if (arguments.dry_run) {
    print(report::comment_body(verdict));
  } else {
    flows::post_comment(verdict, pr, flows::LateVerdict::replaces_all_but_the_heads);
  }
  return ExitStatus::passed;
}

}  // namespace

Subcommand comment_command() {
  const auto arguments = std::make_shared<CommentArguments>();
  return {
      "comment", "Create or update a pull request's one comment", "pawl comment verdict.json --pr 12",
      Flags{{"verdict", &arguments->verdict, "FILE", "A verdict, as --format json prints it", Need::required},
            {"--pr", &arguments->pr, "N", "The pull request", Need::required},
            {"--dry-run", &arguments->dry_run, "", "Print the comment instead of sending it"}} +
          project_flags(*arguments),
      [arguments] { return handle_comment(*arguments); }};
}

}  // namespace pawl::cli
