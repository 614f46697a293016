// Runs child processes. None goes through a shell unless asked, and none outlives pawl.
#pragma once

#include <sys/types.h>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/text/clock.h"

namespace pawl {

inline constexpr Seconds kNoTimeLimit = Seconds::max();

// What becomes of descendants in a session of their own. All others end with the child.
enum class Daemons {
  ended,
  // Daemons stay if the child ends by itself, because a build may start a compiler cache or a server.
  until_pawl_ends,
  left_alone,
};

struct Command {
  std::vector<std::string> arguments;  // The first is the program; a bare name is looked up on the PATH.
  fs::path folder;                     // An empty path means the current folder.
  std::map<std::string, std::string> environment;  // These variables are added to pawl's own.
  bool with_secrets = false;
  // Runs in the child, after it has entered `folder`. It returns false, with errno set, to give up.
  std::function<bool()> before_exec;
  Daemons daemons = Daemons::ended;
  // SIGTERM comes shortly before SIGKILL, for programs that remove their locks and half-written files.
  bool may_tidy_up = false;
};

[[nodiscard]] Command shell_command(const std::string& script, const fs::path& folder);

[[nodiscard]] std::optional<fs::path> find_program(const std::string& name);
// Returns a clause that says how to get a program, whose package has one name in Debian and in conda-forge.
[[nodiscard]] std::string how_to_install(const std::string& package);

struct Exit {
  int code = 0;
  int signal = 0;
  bool timed_out = false;
  bool printed_too_much = false;
  Seconds elapsed{0};  // The child's whole life, without pawl's work around it.

  [[nodiscard]] bool ok() const { return code == 0 && signal == 0 && !timed_out && !printed_too_much; }
  // Gives "exited with status 3", "was killed by SIGSEGV (Segmentation fault)" or "timed out".
  [[nodiscard]] std::string describe() const;
};

struct Pipe {
  Pipe();
  FileDescriptor read;
  FileDescriptor write;
};

// A running process, in a session of its own. It and its descendants end with this object, or with pawl.
class Child {
 public:
  // `descriptors` maps the child's numbers to pawl's. Standard input is /dev/null, standard output
  // and error are pawl's unless mapped, and nothing else is inherited. Throws EnvironmentError.
  Child(const Command& command, const std::map<int, int>& descriptors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool has_exited() const;
  // Returns when a descriptor has data, the child ends, or at most `limit` later. Throws Interrupted.
  void wait_for_activity(const std::vector<int>& descriptors, Seconds limit) const;
  // Returns once the child has stopped, or has ended.
  void pause();
  void resume() const;
  // Ends whatever is left of the child and its descendants, and says how the child itself ended.
  Exit finish();

 private:
  pid_t pid_ = -1;
  pid_t supervisor_ = -1;  // See core/process/supervisor.h.
  FileDescriptor channel_;
  std::optional<Exit> exit_;
};

// Appends what can be read without waiting, and closes `source` at its end. Returns false if nothing came.
bool read_available(FileDescriptor& source, std::string& into);

// Drops the start of `text`, so that a talkative child costs bounded memory.
void keep_tail(std::string& text);
// Returns the last lines of a program's output, with secrets masked, to explain a failure.
[[nodiscard]] std::string last_lines(const std::string& text, std::size_t count);

struct Output {
  Exit exit;
  std::string out;  // Standard output, which is dropped if the child printed more than 256 MiB.
  std::string err;  // The tail of standard error.
};

enum class KeepOutput { all, tail };

// A child whose output is being kept.
class Capture {
 public:
  Capture(const Command& command, KeepOutput keep);

  [[nodiscard]] pid_t pid() const { return child_.pid(); }
  // Whether the child has ended, or has printed too much.
  [[nodiscard]] bool is_over() const;
  // Reads what the child prints within about `limit`, and may return sooner. Throws Interrupted.
  void wait(Seconds limit);
  [[nodiscard]] Output finish(bool is_late);

 private:
  bool read_some();

  KeepOutput keep_;
  Pipe out_;
  Pipe err_;
  Child child_;
  Output output_;
};

// Runs the command to its end, or for `limit`. Throws Interrupted.
[[nodiscard]] Output capture(const Command& command, Seconds limit = kNoTimeLimit,
                             KeepOutput keep = KeepOutput::all);
// Runs the command with both of its streams going to pawl's standard error. The command is stopped after 256
// MiB of output, unless that goes to a terminal, which fills no disk.
[[nodiscard]] Exit run_visibly(const Command& command);

// Returns the processor time of all the children that have ended, with that of their descendants.
[[nodiscard]] Seconds processor_time_of_children();

}  // namespace pawl
