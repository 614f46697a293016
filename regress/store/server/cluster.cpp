#include "regress/store/server/cluster.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/io/fd_write.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"
#include "regress/store/postgres/database.h"
#include "regress/store/postgres/watchdog.h"
#include "regress/store/server/installation.h"

namespace pawl::store {
namespace {

// The server reaches its folder through an inherited descriptor. That path is short and plain whatever
// the real one is, and passes through no folder that the server's user may not enter. The descriptor
// carries a lock, which says more surely than a pid file whether any of the server's processes lives.
constexpr int kServerDescriptor = 3;
const std::string kServersOwnFolder = fmt::format("/proc/self/fd/{}", kServerDescriptor);
const std::string kSocketName = fmt::format(".s.PGSQL.{}", kPrivatePort);

constexpr Seconds kPatience{120};
constexpr Seconds kPollInterval{0.005};

// The settings are given at each start, so that a store has those of the pawl that runs it.
std::string server_options() {
  const std::vector<std::string> settings{
      "listen_addresses=", fmt::format("port={}", kPrivatePort),
      "unix_socket_directories=" + kServersOwnFolder, "unix_socket_permissions=0700", "fsync=on",
      "synchronous_commit=on", "max_connections=200",
      // Nothing runs unless asked to, as a benchmark may be running.
      "autovacuum=off", "checkpoint_timeout=1d", "bgwriter_lru_maxpages=0", "bgwriter_delay=10s",
      "wal_writer_delay=10s", "wal_level=minimal", "max_wal_senders=0", "max_logical_replication_workers=0",
      // Parallel queries need more of /dev/shm than a container has.
      "max_parallel_workers_per_gather=0", "random_page_cost=1.1", "min_wal_size=32MB", "max_wal_size=512MB",
      // A failed statement would otherwise be logged with all of its rows.
      "log_min_error_statement=panic"};
  return "-c " + join(settings, " -c ");
}

std::optional<int> first_line_as_number(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  return parse_integer(trim(split(read_text(file), '\n').front()));
}

}  // namespace

Cluster::Cluster(const fs::path& store_folder)
    : name_(store_folder), folder_(open(store_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!folder_.is_open()) {
    throw EnvironmentError(fmt::format(
        "cannot open the private store in {}: {}; run pawl as its owner, or set PAWL_HOME to another folder",
        name_.string(), system_error_text()));
  }
}

fs::path Cluster::folder() const { return fmt::format("/proc/self/fd/{}", folder_.get()); }

Address Cluster::address() const {
  Address address = private_address(folder() / kServerFolder, name_);
  // A server with no room for its log drops its connections without a word.
  if (const std::optional<std::string> lack = lack_of_space(folder()))
    address.remedy = *lack + ", so free some space";
  return address;
}

FileDescriptor Cluster::open_server_folder() const {
  return FileDescriptor(openat(folder_.get(), kServerFolder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool Cluster::is_alive() const {
  const FileDescriptor server = open_server_folder();
  return server.is_open() && flock(server.get(), LOCK_EX | LOCK_NB) != 0;
}

bool Cluster::wait_until_ready() const {
  // A live process may be starting, stopping or recovering, or be left over from a killed initdb.
  for (const Stopwatch watch; is_alive(); sleep_unless_interrupted(kPollInterval)) {
    if (is_ready(address())) return true;
    if (watch.elapsed() > kPatience) {
      throw EnvironmentError(fmt::format("{} has not answered for {}; end its postgres processes, {}",
                                         address().description, format_duration(kPatience),
                                         address().remedy));
    }
  }
  return false;
}

void Cluster::start() const {
  const fs::path server = folder() / kServerFolder;
  // Owners and modes are about to change, and that must not reach outside the store.
  if (fs::is_symlink(server) || fs::is_symlink(server / "data")) {
    throw EnvironmentError(
        fmt::format("{} or its data folder is a link; to keep the store elsewhere, set PAWL_HOME",
                    (name_ / kServerFolder).string()));
  }
  const ServerAccount account = ServerAccount::choose(folder());
  const bool is_new = !fs::exists(server / "data");
  const fs::path programs = choose_installation(
      installation_folders(), first_line_as_number(server / "data/PG_VERSION"), name_, account);
  fs::create_directory(server);
  clear_leftovers();
  account.take_over(server);
  fs::permissions(server, fs::perms::owner_all);
  if (is_new) create(programs, account);
  // A copied store may have been given wider rights, which PostgreSQL refuses.
  fs::permissions(server / "data", fs::perms::owner_all);
  run(programs / "pg_ctl",
      {"start", "--silent", "--wait", "--timeout=600", "-D", kServersOwnFolder + "/data", "-o",
       server_options()},
      account);
}

void Cluster::create(const fs::path& programs, const ServerAccount& account) const {
  run(programs / "initdb",
      {"-D", kServersOwnFolder + "/unfinished", "--username", kPrivateRole, "--auth-local=trust",
       "--auth-host=reject", "--encoding=UTF8", "--locale=C"},
      account);
  fs::rename(folder() / kServerFolder / "unfinished", folder() / kServerFolder / "data");
  if (const FileDescriptor server = open_server_folder(); server.is_open()) fsync(server.get());
}

// After a kill or a copy, the number in a pid file may be any process's, and PostgreSQL would not start.
void Cluster::clear_leftovers() const {
  const fs::path server = folder() / kServerFolder;
  const fs::path pid_file = server / "data/postmaster.pid";
  const int pid = first_line_as_number(pid_file).value_or(0);
  const fs::path process = fmt::format("/proc/{}", std::abs(pid));
  std::error_code ignored;
  if (fs::equivalent(process / "cwd", server / "data", ignored) &&
      fs::read_symlink(process / "exe", ignored).filename().string().starts_with("postgres")) {
    throw EnvironmentError(
        fmt::format("{} is in use by a server that pawl did not start (process {}); stop that first",
                    address().description, std::abs(pid)));
  }
  for (const fs::path& path :
       {pid_file, server / "unfinished", server / kSocketName, server / (kSocketName + ".lock")}) {
    fs::remove_all(path);
  }
}

void Cluster::run(const fs::path& program, const std::vector<std::string>& arguments,
                  const ServerAccount& account) const {
  const fs::path log_file = folder() / "server.log";
  fs::remove(log_file);
  const FileDescriptor log(open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const FileDescriptor server = open_server_folder();
  if (!log.is_open() || flock(server.get(), LOCK_SH) != 0) {
    throw fs::filesystem_error("open", std::error_code(errno, std::generic_category()));
  }
  Command command = server_command(program, arguments, account);
  command.daemons = Daemons::left_alone;
  // initdb would leave shared memory behind if it were killed outright.
  command.may_tidy_up = true;
  Child child(command,
              {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}, {kServerDescriptor, server.get()}});
  while (!child.has_exited()) child.wait_for_activity({}, kNoTimeLimit);
  const Exit exit = child.finish();
  if (exit.ok()) return;
  // On a full disk, the log may be empty.
  const std::optional<std::string> lack = lack_of_space(folder());
  const std::string remedy = lack ? *lack + "; free some space, or set PAWL_HOME"
                                  : "mend what it reports below, or set PAWL_DATABASE_URL";
  throw EnvironmentError(
      trim(fmt::format("cannot start {}: {} {}; {}\n{}", address().description, program.string(),
                       exit.describe(), remedy, last_lines(read_text(log_file), 6))));
}

// The kernel knows which process listens on the socket. It gives 0 for a process in another pid namespace.
std::optional<pid_t> Cluster::listener() const {
  const FileDescriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un target{.sun_family = AF_UNIX};
  (folder() / kServerFolder / kSocketName).string().copy(target.sun_path, sizeof target.sun_path - 1);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!probe.is_open() ||
      connect(probe.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0 ||
      getsockopt(probe.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return std::nullopt;
  }
  return peer.pid;
}

bool Cluster::stop() const {
  constexpr Seconds kTimeToStopInOrder{30};
  int sent = 0;
  // This wait cannot be interrupted, as it is also the clean-up after an interrupt.
  for (const Stopwatch watch; is_alive(); std::this_thread::sleep_for(kPollInterval)) {
    const bool is_due = sent == 0 || (sent == SIGINT && watch.elapsed() > kTimeToStopInOrder);
    if (const std::optional<pid_t> pid = is_due ? listener() : std::nullopt) {
      if (*pid == 0) return false;
      const bool is_suspended = has_suspended_process(*pid);
      // Asked to stop in order while it recovers from a crash, PostgreSQL 15 may hang. Stopping at once
      // loses nothing, as the next start then recovers.
      sent = sent == 0 && (is_suspended || is_ready(address())) ? SIGINT : SIGQUIT;
      if (kill(*pid, sent) != 0 && errno != ESRCH) return false;
      if (is_suspended) {
        throw EnvironmentError(fmt::format(
            "the server (process {}) or one of its sessions is suspended; it will stop once resumed", *pid));
      }
    }
    if (watch.elapsed() > kPatience) {
      throw EnvironmentError(fmt::format("{} has not stopped after {}; {}", address().description,
                                         format_duration(kPatience), address().remedy));
    }
  }
  return true;
}

}  // namespace pawl::store
