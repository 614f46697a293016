#include <fmt/core.h>
#include <malloc.h>
#include <filesystem>

#include "cli/commands.h"
#include "cli/parser.h"
#include "core/io/log.h"
#include "core/io/out_of_memory.h"
#include "core/process/interrupt.h"
#include "core/process/system_defaults.h"

int main(int argc, char** argv) {
#ifdef M_MXFAST
  // Merging glibc's fast bins took a fifth of the time of reading a large file.
  mallopt(M_MXFAST, 0);
#endif
  // A git hook sets these variables, which would make git in every worktree write to the user's own index.
  for (const char* name : {"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"})
    unsetenv(name);
  pawl::use_system_defaults();
  pawl::catch_interrupts();
  pawl::watch_for_lack_of_memory();
  try {
    return static_cast<int>(pawl::cli::dispatch(pawl::cli::all_commands(), {argv + 1, argv + argc}));
  } catch (const pawl::Interrupted& interruption) {
    pawl::report_error(interruption.what());
    return static_cast<int>(pawl::ExitStatus::interrupted);
  } catch (const pawl::Error& error) {
    pawl::report_error(error.what());
    return static_cast<int>(error.status());
  } catch (const std::bad_alloc&) {
    return static_cast<int>(pawl::report_out_of_memory());
  } catch (const std::filesystem::filesystem_error& error) {
    pawl::report_error(
        fmt::format("cannot use {}: {}; check its rights, and that its disk is writable and has room",
                    error.path1().empty() ? "a folder" : error.path1().string(), error.code().message()));
    return static_cast<int>(pawl::ExitStatus::environment);
  } catch (const std::exception& error) {
    pawl::report_error(error.what());
    return static_cast<int>(pawl::ExitStatus::environment);
  }
}
