#pragma once

#include "cli/subcommand.h"

namespace pawl::cli {

Command ab_command();
Command alerts_command();
Command backtest_command();
Command bisect_command();
Command check_command();
Command ci_command();
Command comment_command();
Command compare_command();
Command completion_command();
Command dashboard_command();
Command db_command();
Command detect_command();
Command doctor_command();
Command export_command();
Command history_command();
Command init_command();
Command list_command();
Command nightly_command();
Command notify_command();
Command plan_command();
Command publish_command();
Command record_command();
Command run_command();
Command serve_command();
Command withdraw_command();

// In the order of --help.
inline std::vector<Command> all_commands() {
  return {
      ci_command(),       run_command(),      list_command(),      plan_command(),    record_command(),
      compare_command(),  check_command(),    ab_command(),        nightly_command(), alerts_command(),
      bisect_command(),   history_command(),  dashboard_command(), serve_command(),   detect_command(),
      backtest_command(), withdraw_command(), comment_command(),   publish_command(), notify_command(),
      export_command(),   init_command(),     doctor_command(),    db_command(),      completion_command(),
  };
}

}  // namespace pawl::cli
