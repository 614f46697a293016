// The table of commands. They are in commands/, where close relatives share a file.
#pragma once

#include <memory>
#include <vector>

#include "cli/parser.h"

namespace pawl::cli {

Subcommand ab_command();
Subcommand alerts_command();
Subcommand backfill_command();
Subcommand backtest_command();
Subcommand bisect_command();
Subcommand check_command();
Subcommand ci_command();
Subcommand comment_command();
Subcommand compare_command();
Subcommand completion_command();
Subcommand dashboard_command();
Subcommand db_command();
Subcommand detect_command();
Subcommand doctor_command();
Subcommand export_command();
Subcommand history_command();
Subcommand init_command();
Subcommand list_command();
Subcommand nightly_command();
Subcommand notify_command();
Subcommand plan_command();
Subcommand publish_command();
Subcommand record_command();
Subcommand run_command();
Subcommand serve_command();
Subcommand withdraw_command();

// `pawl --help` lists the commands in this order.
inline std::vector<Subcommand> all_commands() {
  return {
      ci_command(),         run_command(),      list_command(),     plan_command(),      record_command(),
      compare_command(),    check_command(),    ab_command(),       nightly_command(),   alerts_command(),
      bisect_command(),     backfill_command(), history_command(),  dashboard_command(), serve_command(),
      detect_command(),     backtest_command(), withdraw_command(), comment_command(),   publish_command(),
      notify_command(),     export_command(),   init_command(),     doctor_command(),    db_command(),
      completion_command(),
  };
}

}  // namespace pawl::cli
