// Every process of a benchmark preloads this library. It logs what a shell hides: the children that failed,
// and the files that were run or read. Its wrappers may run after vfork or in a signal handler, so they
// neither allocate nor lock.
#include "preload/watch.h"

#include <alloca.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "preload/next.h"

namespace {

using namespace pawl::watch;
using Path = std::array<char, PATH_MAX>;

// The paths are copied, as a program may clear its environment.
Path exit_log;
Path file_log;

void copy_variable(const char* name, Path& into) {
  const char* value = std::getenv(name);
  if (value != nullptr && std::strlen(value) < into.size())
    std::memcpy(into.data(), value, std::strlen(value));
}

// The log is opened for each record, as a program may close or reuse any descriptor.
void append(const Path& log, char kind, const char* start, const char* rest = "") {
  const int saved_errno = errno;
  const auto descriptor =
      static_cast<int>(syscall(SYS_openat, AT_FDCWD, log.data(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (descriptor >= 0) {
    const std::array<iovec, 3> parts{{{&kind, 1},
                                      {const_cast<char*>(start), std::strlen(start)},
                                      {const_cast<char*>(rest), std::strlen(rest) + 1}}};
    syscall(SYS_writev, descriptor, parts.data(), parts.size());
    syscall(SYS_close, descriptor);
  }
  errno = saved_errno;
}

// Each path is logged once, so that a benchmark which opens files in its loop pays little. When the table is
// full, no more are logged.
bool is_first_use(char kind, const char* path) {
  constexpr std::size_t kMostProbes = 16;
  static std::array<std::atomic<std::uint32_t>, 1 << 14> seen;
  std::uint32_t hash = static_cast<unsigned char>(kind);
  for (; *path != '\0'; ++path) hash = (hash ^ static_cast<unsigned char>(*path)) * 16777619U;
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    std::uint32_t held = 0;
    if (seen[(hash + probe) % seen.size()].compare_exchange_strong(held, hash | 1U)) return true;
    if (held == (hash | 1U)) return false;
  }
  return false;
}

void note_file(char kind, const char* path) {
  if (file_log[0] == '\0' || path == nullptr || *path == '\0' || !is_first_use(kind, path)) return;
  Path folder;
  if (*path == '/') return append(file_log, kind, path);
  const long size = syscall(SYS_getcwd, folder.data(), folder.size() - 1);
  if (size <= 0) return;
  folder[size - 1] = '/';
  folder[size] = '\0';
  append(file_log, kind, folder.data(), path);
}

// Writes the number's digits so that they end before `end`, and returns their start.
char* digits_before(char* end, int number) {
  do *--end = static_cast<char>('0' + number % 10);
  while ((number /= 10) > 0);
  return end;
}

int note_open(int descriptor, int folder, const char* path, int flags) {
  if (descriptor < 0 || file_log[0] == '\0' || (flags & O_DIRECTORY) != 0) return descriptor;
  Path whole;
  if (folder != AT_FDCWD && *path != '/') {
    constexpr std::string_view kLinks = "/proc/self/fd/";
    std::array<char, 32> link{};
    char* start = digits_before(&link.back(), descriptor) - kLinks.size();
    kLinks.copy(start, kLinks.size());
    const ssize_t size = readlink(start, whole.data(), whole.size() - 1);
    whole[size > 0 ? size : 0] = '\0';
    path = whole.data();
  }
  if ((flags & O_ACCMODE) != O_WRONLY && (flags & (O_TRUNC | O_EXCL)) == 0) note_file(kRead, path);
  if ((flags & O_TRUNC) != 0) note_file(kWritten, path);
  return descriptor;
}

// Logs a program that is about to start, searching PATH if need be. A static program does not load this
// library, so its parent must log it.
void note_start(const char* name) {
  if (file_log[0] == '\0' || std::strchr(name, '/') != nullptr) return note_file(kStarted, name);
  const std::size_t length = std::strlen(name) + 1;
  Path file;
  for (const char* rest = std::getenv("PATH"); rest != nullptr && *rest != '\0';) {
    const std::size_t size = std::strcspn(rest, ":");
    if (size + 1 + length > file.size()) return;
    std::memcpy(file.data(), rest, size);
    file[size] = '/';
    std::memcpy(file.data() + size + 1, name, length);
    if (access(file.data(), X_OK) == 0) return note_file(kStarted, file.data());
    rest += size + (rest[size] == ':' ? 1 : 0);
  }
}

FILE* note_stream(FILE* stream, const char* path, const char* mode) {
  if (stream != nullptr && *mode != 'a') note_file(*mode == 'r' ? kRead : kWritten, path);
  return stream;
}

int note_status(int status) {
  if (exit_log[0] == '\0' || status <= 0 || (!WIFEXITED(status) && !WIFSIGNALED(status))) return status;
  std::array<char, 16> digits{};
  append(exit_log, kWaitStatus, digits_before(&digits.back(), status));
  return status;
}

// Calls `wait` with a place for the status, so that the status is logged even if the caller does not ask for
// it.
template <typename Wait>
pid_t note_wait(int* callers_status, Wait wait) {
  int status = 0;
  const pid_t child = wait(&status);
  if (child > 0) note_status(status);
  if (child > 0 && callers_status != nullptr) *callers_status = status;
  return child;
}

// The loader's own list is read, as dl_iterate_phdr takes a lock.
void note_libraries() {
  if (file_log[0] == '\0') return;
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
    if (std::strchr(library->l_name, '/') != nullptr) note_file(kRan, library->l_name);
  }
}

[[gnu::constructor]] void start() {
  copy_variable(kExitLog, exit_log);
  copy_variable(kFileLog, file_log);
  note_file(kRan, reinterpret_cast<const char*>(getauxval(AT_EXECFN)));  // NOLINT(performance-no-int-to-ptr)
  note_libraries();
}

// dlopen cannot be wrapped, as it searches from its caller's folder. So the libraries are listed again before
// any is unloaded, and at the end.
[[gnu::destructor]] void end() { note_libraries(); }

mode_t mode_of(int flags, va_list arguments) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

using Exec = int (*)(const char*, char* const*, char* const*);
enum class EnvironmentFrom { process, end_of_list };

// Calls `exec` with an execl function's list of arguments as an array, which is on the stack.
int exec_list(Exec exec, const char* path, const char* first, va_list rest, EnvironmentFrom from) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t count = 1;
  while (va_arg(counting, char*) != nullptr) ++count;
  va_end(counting);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index <= count; ++index) arguments[index] = va_arg(rest, char*);
  char** environment = from == EnvironmentFrom::end_of_list ? va_arg(rest, char**) : environ;
  return exec(path, arguments, environment);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" {

#define PAWL_WRAP_OPEN(name)                                                     \
  int name(const char* path, int flags, ...) {                                   \
    va_list arguments;                                                           \
    va_start(arguments, flags);                                                  \
    const mode_t mode = mode_of(flags, arguments);                               \
    va_end(arguments);                                                           \
    return note_open(PAWL_NEXT(name)(path, flags, mode), AT_FDCWD, path, flags); \
  }
PAWL_WRAP_OPEN(open)
PAWL_WRAP_OPEN(open64)

#define PAWL_WRAP_OPENAT(name)                                                         \
  int name(int folder, const char* path, int flags, ...) {                             \
    va_list arguments;                                                                 \
    va_start(arguments, flags);                                                        \
    const mode_t mode = mode_of(flags, arguments);                                     \
    va_end(arguments);                                                                 \
    return note_open(PAWL_NEXT(name)(folder, path, flags, mode), folder, path, flags); \
  }
PAWL_WRAP_OPENAT(openat)
PAWL_WRAP_OPENAT(openat64)

// A program that is built with _FORTIFY_SOURCE calls these two.
int __open_2(const char* path, int flags) { return open(path, flags); }
int __open64_2(const char* path, int flags) { return open64(path, flags); }

FILE* fopen(const char* path, const char* mode) {
  return note_stream(PAWL_NEXT(fopen)(path, mode), path, mode);
}
FILE* fopen64(const char* path, const char* mode) {
  return note_stream(PAWL_NEXT(fopen64)(path, mode), path, mode);
}

int execve(const char* path, char* const* arguments, char* const* environment) {
  note_file(kStarted, path);
  return PAWL_NEXT(execve)(path, arguments, environment);
}
int execv(const char* path, char* const* arguments) { return execve(path, arguments, environ); }
int execvpe(const char* name, char* const* arguments, char* const* environment) {
  note_start(name);
  return PAWL_NEXT(execvpe)(name, arguments, environment);
}
int execvp(const char* name, char* const* arguments) { return execvpe(name, arguments, environ); }

// The C library's own execl functions would not go through the wrappers above.
#define PAWL_WRAP_EXECL(name, exec, from)                        \
  int name(const char* path, const char* first, ...) {           \
    va_list rest;                                                \
    va_start(rest, first);                                       \
    const int result = exec_list(exec, path, first, rest, from); \
    va_end(rest);                                                \
    return result;                                               \
  }
PAWL_WRAP_EXECL(execl, execve, EnvironmentFrom::process)
PAWL_WRAP_EXECL(execlp, execvpe, EnvironmentFrom::process)
PAWL_WRAP_EXECL(execle, execve, EnvironmentFrom::end_of_list)

#define PAWL_WRAP_SPAWN(spawn)                                                                     \
  int spawn(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,             \
            const posix_spawnattr_t* settings, char* const* arguments, char* const* environment) { \
    note_start(name);                                                                              \
    return PAWL_NEXT(spawn)(child, name, actions, settings, arguments, environment);               \
  }
PAWL_WRAP_SPAWN(posix_spawn)
PAWL_WRAP_SPAWN(posix_spawnp)

int dlclose(void* library) {
  note_libraries();
  return PAWL_NEXT(dlclose)(library);
}
void _exit(int status) {
  note_libraries();
  for (;;) syscall(SYS_exit_group, status);
}

pid_t wait4(pid_t which, int* status, int options, rusage* usage) {
  return note_wait(status, [&](int* own) { return PAWL_NEXT(wait4)(which, own, options, usage); });
}
pid_t wait3(int* status, int options, rusage* usage) { return wait4(-1, status, options, usage); }
pid_t waitpid(pid_t which, int* status, int options) {
  return note_wait(status, [&](int* own) { return PAWL_NEXT(waitpid)(which, own, options); });
}
pid_t wait(int* status) { return waitpid(-1, status, 0); }
int system(const char* script) { return script == nullptr ? 1 : note_status(PAWL_NEXT(system)(script)); }
int pclose(FILE* stream) { return note_status(PAWL_NEXT(pclose)(stream)); }

int kill(pid_t target, int signal) {
  if (signal == SIGKILL && target != getpid() && exit_log[0] != '\0') append(exit_log, kSentKill, "");
  return PAWL_NEXT(kill)(target, signal);
}
int killpg(pid_t group, int signal) { return kill(-group, signal); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
