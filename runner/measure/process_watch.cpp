#include "runner/measure/process_watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <set>

#include "core/error.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "preload/watch.h"

namespace pawl::runner {
namespace {

// A shell reports a program that a signal ended with the status 128 plus the signal.
constexpr int kShellSignalBase = 128;

std::string library_path(const std::string& name) {
  const fs::path library = program_folder().parent_path() / fmt::format("lib/pawl/libpawl-{}.so", name);
  static std::map<std::string, FileDescriptor> all_opened;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  FileDescriptor& opened = all_opened[name];
  if (!opened.is_open()) opened = FileDescriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.is_open())
    throw EnvironmentError(fmt::format("{} is missing; install pawl again", library.string()));
  // LD_PRELOAD has no way to quote its separators, so a path that holds one is given through /proc.
  if (library.native().find_first_of(" :$") == npos) return library;
  return fmt::format("/proc/{}/fd/{}", getpid(), opened.get());
}

void add_to_list(Command& command, const std::string& variable, const std::string& item) {
  const auto own = command.environment.find(variable);
  const std::optional<std::string> list =
      own != command.environment.end() ? own->second : environment_variable(variable);
  if (!list || list->find(item) == npos) command.environment[variable] = list ? *list + ":" + item : item;
}

Command with_log(Command command, const char* variable, const fs::path& log) {
  command.environment[variable] = log;
  return preloading("watch", std::move(command));
}

fs::path log_in(const TemporaryFolder& folder) { return folder.path() / "log"; }

template <typename Visit>
void for_each_record(const TemporaryFolder& folder, Visit visit) {
  std::ifstream log(log_in(folder), std::ios::binary);
  for (std::string record; std::getline(log, record, '\0');) {
    if (!record.empty()) visit(record.front(), record.substr(1));
  }
}

bool is_crash(int signal) {
  return std::set{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, SIGKILL}.contains(signal);
}

bool is_of_kernel(const std::string& path) {
  return any_glob_matches({"/proc/*", "/sys/*", "/dev/*"}, path) && !path.starts_with("/dev/shm/");
}

// Python reads the compiled form of a module in place of its source.
fs::path source_of(const fs::path& file) {
  if (file.parent_path().filename() != "__pycache__") return file;
  return file.parent_path().parent_path() / (split(file.filename().string(), '.').front() + ".py");
}

}  // namespace

Command preloading(const std::string& name, Command command) {
  add_to_list(command, "LD_PRELOAD", library_path(name));
  // AddressSanitizer otherwise refuses to start behind another library.
  add_to_list(command, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return command;
}

ExitWatch::ExitWatch() { std::ofstream{log_in(folder_)}.close(); }

Command ExitWatch::watching(Command command) const {
  return with_log(std::move(command), watch::kExitLog, log_in(folder_));
}

InnerExits ExitWatch::exits() const {
  InnerExits exits;
  std::vector<int> crashes;
  bool is_kill_meant = false;
  for_each_record(folder_, [&](char kind, const std::string& text) {
    is_kill_meant = is_kill_meant || kind == watch::kSentKill;
    if (kind != watch::kWaitStatus) return;
    const int status = parse_integer(text).value_or(0);
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - kShellSignalBase;
    if (signal != SIGPIPE) ++exits.failures;
    if (is_crash(signal)) crashes.push_back(signal);
  });
  if (is_kill_meant) std::erase(crashes, SIGKILL);
  if (!crashes.empty()) exits.crash = Exit{.signal = crashes.front()};
  return exits;
}

FileWatch::FileWatch() { std::ofstream{log_in(folder_)}.close(); }

void FileWatch::add(FileUse use, const fs::path& file) const {
  const char kind = use == FileUse::read ? watch::kRead : use == FileUse::ran ? watch::kRan : watch::kStarted;
  std::ofstream(log_in(folder_), std::ios::app | std::ios::binary) << kind << file.native() << '\0';
}

Command FileWatch::watching(Command command) const {
  if (command.arguments.front().starts_with('/')) add(FileUse::started, command.arguments.front());
  return with_log(std::move(command), watch::kFileLog, log_in(folder_));
}

UsedFiles FileWatch::files() const {
  std::map<std::string, FileUse> uses;
  for_each_record(folder_, [&](char kind, const std::string& path) {
    if (kind == watch::kWritten || is_of_kernel(path)) return;
    const FileUse use = kind == watch::kRead  ? FileUse::read
                        : kind == watch::kRan ? FileUse::ran
                                              : FileUse::started;
    uses[path] = std::max(uses[path], use);
  });
  UsedFiles files;
  for (const auto& [path, use] : uses) {
    std::error_code gone;
    const fs::path file = fs::canonical(source_of(path), gone);
    if (!gone && fs::is_regular_file(file, gone)) files[file] = std::max(files[file], use);
  }
  return files;
}

bool FileWatch::has_used_gpu() const {
  bool has_used = false;
  for_each_record(folder_, [&](char /*kind*/, const std::string& path) {
    has_used =
        has_used || any_glob_matches({"/dev/nvidia*", "/dev/dxg", "/dev/kfd", "/dev/dri/*", "/dev/accel*",
                                      "*/libcuda.so*", "*/libamdhip64.so*", "*/libOpenCL.so*"},
                                     path);
  });
  return has_used;
}

std::set<fs::path> FileWatch::written() const {
  std::set<fs::path> files;
  for_each_record(folder_, [&](char kind, const std::string& path) {
    std::error_code odd;
    if (kind == watch::kWritten && !is_of_kernel(path)) files.insert(fs::weakly_canonical(path, odd));
  });
  return files;
}

}  // namespace pawl::runner
