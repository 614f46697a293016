#include "core/process/cleanup_on_death.h"

#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "core/error.h"
#include "core/process/detach.h"
#include "core/process/process.h"

namespace pawl {

CleanupOnDeath::CleanupOnDeath(const std::function<void()>& action, std::vector<int> needed) {
  Pipe life;
  needed.push_back(life.read.get());
  watcher_ = fork();
  if (watcher_ < 0) throw EnvironmentError("cannot start a process: " + system_error_text());
  if (watcher_ == 0) {
    detach_as("pawl-cleanup");
    close_all_except(std::move(needed));
    char nothing = 0;
    try {
      if (read(life.read.get(), &nothing, 1) == 0) action();
    } catch (const std::exception&) {
      // pawl is dead, so nobody is left to hear of the failure.
    }
    _exit(0);
  }
  sign_of_life_ = std::move(life.write);
}

CleanupOnDeath::~CleanupOnDeath() {
  kill(watcher_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(watcher_, nullptr, 0));
}

}  // namespace pawl
