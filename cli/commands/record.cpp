#include "flows/history/record.h"
#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

struct RecordArguments : ProjectArguments {
  std::vector<std::string> files;
  Given commit;
  Given branch;
  Given hardware;
};

ExitStatus handle_record(const RecordArguments& arguments) {
  flows::record_files(project_from(arguments), arguments.files,
                      {arguments.project, arguments.commit, arguments.branch, arguments.hardware});
  return ExitStatus::passed;
}

}  // namespace

Subcommand record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  const Flags own{
      {"files", &arguments->files, "FILE", "Result files; - is standard input", Need::required},
      {"--commit", &arguments->commit, "SHA", "Their commit (default: the file's, or HEAD)"},
      {"--branch", &arguments->branch, "NAME", "Their branch"},
      {"--hardware", &arguments->hardware, "NAME", "Their hardware (default: the file's, or this machine)"}};
  return {"record", "Store result files", "pawl record results.json --commit HEAD~1",
          own + project_flags(*arguments), [arguments] { return handle_record(*arguments); }};
}

}  // namespace pawl::cli
