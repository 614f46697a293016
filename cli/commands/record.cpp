#include "flows/history/record.h"
#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

ExitStatus handle_record(const Arguments& arguments) {
  flows::record_files(project_from(arguments), arguments.values("files"),
                      {arguments.value("--project"), arguments.value("--commit"), arguments.value("--branch"),
                       arguments.value("--hardware")});
  return ExitStatus::passed;
}

}  // namespace

Subcommand record_command() {
  const Options own{
      {"files", Takes::values, "FILE", "Result files; - is standard input", true},
      {"--commit", Takes::value, "SHA", "Their commit (default: the file's, or HEAD)"},
      {"--branch", Takes::value, "NAME", "Their branch"},
      {"--hardware", Takes::value, "NAME", "Their hardware (default: the file's, or this machine)"}};
  return {"record", "Store result files", "pawl record results.json --commit HEAD~1", own + project_options(),
          handle_record};
}

}  // namespace pawl::cli
