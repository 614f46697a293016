#include "regress/store/server/private_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <thread>

#include "core/error.h"
#include "core/io/log.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"

namespace pawl::store {
namespace {

constexpr const char* kStoreFolder = "store";
// The one process that is starting or stopping the server holds the control lock.
constexpr const char* kControlLock = "control.lock";
// Every process that uses the server shares the users' lock.
constexpr const char* kUsersLock = "users.lock";
constexpr const char* kKeepMark = "keep";

template <typename Action>
auto explaining_file_errors(const fs::path& store_folder, Action action) {
  try {
    return action();
  } catch (const fs::filesystem_error& error) {
    throw EnvironmentError(
        fmt::format("cannot use the private store in {}: {}; set PAWL_HOME to a folder of your own on a "
                    "local disk with free space",
                    store_folder.string(), error.code().message()));
  }
}

[[noreturn]] void throw_file_error() {
  throw fs::filesystem_error("lock", std::error_code(errno, std::generic_category()));
}

fs::path make_store_folder(const fs::path& home) {
  fs::path folder = fs::absolute(home / kStoreFolder);
  make_ignored_folder(home);
  explaining_file_errors(folder, [&] {
    if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_file_error();
  });
  return folder;
}

// The result is not open if another process holds the lock.
FileDescriptor try_lock(const Cluster& cluster, const char* name, int kind) {
  FileDescriptor file(
      open((cluster.folder() / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file.is_open()) throw_file_error();
  if (flock(file.get(), kind | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_file_error();
  return FileDescriptor();
}

enum class Waiting { interruptible, regardless };

FileDescriptor wait_for_lock(const Cluster& cluster, const char* name, int kind, Waiting waiting) {
  constexpr Seconds kLockPatience{300};
  for (const Stopwatch watch; watch.elapsed() < kLockPatience; std::this_thread::sleep_for(Seconds(0.005))) {
    FileDescriptor lock = try_lock(cluster, name, kind);
    if (lock.is_open()) return lock;
    if (waiting == Waiting::interruptible) throw_if_interrupted();
  }
  throw EnvironmentError(fmt::format("another process has held {} for {}; end it and try again",
                                     (cluster.name() / name).string(), format_duration(kLockPatience)));
}

bool is_in_use(const Cluster& cluster) { return !try_lock(cluster, kUsersLock, LOCK_EX).is_open(); }

// This link stands in for a folder whose path is too long or too odd for a socket.
fs::path short_link(const Cluster& cluster) {
  return "/tmp/pawl-store-" + sha256_hex(fs::canonical(cluster.folder()).string()).substr(0, 16);
}

fs::path socket_folder_for_others(const Cluster& cluster) {
  // A socket's path has at most 107 bytes, its name included; and to libpq a comma parts two hosts.
  constexpr std::size_t kLongestFolder = 90;
  fs::path folder = fs::canonical(cluster.folder() / kServerFolder);
  if (folder.string().size() <= kLongestFolder && folder.string().find(',') == std::string::npos)
    return folder;
  fs::path link = short_link(cluster);
  fs::remove(link);
  fs::create_directory_symlink(folder, link);
  return link;
}

void forget_keeping(const Cluster& cluster) {
  std::error_code ignored;
  if (fs::remove(cluster.folder() / kKeepMark)) fs::remove(short_link(cluster), ignored);
}

}  // namespace

PrivateServer::PrivateServer(const fs::path& home) : cluster_(make_store_folder(home)) {
  // Stopping needs the address too, so a bad setting must show before anything starts.
  static_cast<void>(address());
  try {
    explaining_file_errors(cluster_.name(), [&] {
      const FileDescriptor control = wait_for_lock(cluster_, kControlLock, LOCK_EX, Waiting::interruptible);
      share_ = wait_for_lock(cluster_, kUsersLock, LOCK_SH, Waiting::interruptible);
      fs::permissions(cluster_.folder(), fs::perms::owner_all);
      // The home has a .gitignore only if pawl made it, so the store needs its own.
      if (!fs::exists(cluster_.folder() / ".gitignore")) write_file(cluster_.name() / ".gitignore", "*\n");
      cleanup_.emplace([this] { leave(); }, std::vector{cluster_.descriptor(), share_.get()});
      if (cluster_.wait_until_ready()) return;
      // A keep mark that outlived its server, in a crash, a reboot or a copy, must not keep the next server
      // up.
      forget_keeping(cluster_);
      cluster_.start();
    });
  } catch (...) {
    leave();
    throw;
  }
}

PrivateServer::~PrivateServer() { leave(); }

void PrivateServer::leave() noexcept {
  if (!share_.is_open()) return;
  // Closing the file would not free the lock, as the process of `cleanup_` shares it.
  flock(share_.get(), LOCK_UN);
  try {
    const FileDescriptor control = wait_for_lock(cluster_, kControlLock, LOCK_EX, Waiting::regardless);
    if (is_in_use(cluster_) || fs::exists(cluster_.folder() / kKeepMark)) return;
    if (!cluster_.stop())
      warn(address().description + " runs in another container; run `pawl db stop` there");
  } catch (const std::exception& error) {
    warn(fmt::format("cannot stop the private store in {}: {}", cluster_.name().string(), error.what()));
  }
}

std::string PrivateServer::keep_running() {
  return explaining_file_errors(cluster_.name(), [&] {
    const FileDescriptor control = wait_for_lock(cluster_, kControlLock, LOCK_EX, Waiting::interruptible);
    std::string url = private_url(socket_folder_for_others(cluster_));
    write_file(cluster_.name() / kKeepMark, "");
    return url;
  });
}

StopResult stop_private_store(const fs::path& home) {
  if (!private_store_exists(home)) return StopResult::was_not_running;
  const Cluster cluster(fs::absolute(home / kStoreFolder));
  return explaining_file_errors(cluster.name(), [&] {
    const FileDescriptor control = wait_for_lock(cluster, kControlLock, LOCK_EX, Waiting::interruptible);
    forget_keeping(cluster);
    if (!cluster.is_alive()) return StopResult::was_not_running;
    if (is_in_use(cluster)) return StopResult::still_in_use;
    if (cluster.stop()) return StopResult::stopped;
    throw EnvironmentError(cluster.address().description +
                           " runs in another container; run `pawl db stop` there");
  });
}

bool private_store_exists(const fs::path& home) {
  // Another user's store exists too, and opening it explains the trouble.
  std::error_code error;
  return fs::exists(home / kStoreFolder / kServerFolder / "data", error) ||
         error == std::errc::permission_denied;
}

}  // namespace pawl::store
