// The private server's life: created, shared, stopped, killed, moved, and run by different users.
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <array>

#include "core/process/interrupt.h"
#include "regress/store/server/cluster.h"
#include "regress/store/server/installation.h"
#include "tests/regress/store/support.h"

namespace pawl::store {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class PrivateStoreTest : public HomeTest {
 protected:
  // Opens the store, adds a run and counts them all.
  [[nodiscard]] std::size_t record(const std::string& id) const {
    Store store({.home = home, .may_migrate = false});
    store.record({make_run(id, "c", {timed("a", 1), timed(id, 2)})});
    return store.runs_of("acme", "c", {}).size();
  }
  [[nodiscard]] bool is_running() const { return Cluster(home / "store").is_alive(); }
  [[nodiscard]] fs::path data() const { return home / "store/server/data"; }
  [[nodiscard]] pid_t server_pid() const { return std::stoi(read_text(data() / "postmaster.pid")); }
  [[nodiscard]] uid_t data_owner() const {
    struct stat status {};
    stat((data() / "PG_VERSION").c_str(), &status);
    return status.st_uid;
  }
};

// For this process and its children only, as a container's default seccomp profile does.
void forbid_user_namespaces() {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{filter.size(), filter.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
  ASSERT_NE(unshare(CLONE_NEWUSER), 0);
}

void become(const char* name) {
  const passwd* user = getpwnam(name);
  ASSERT_NE(user, nullptr);
  ASSERT_TRUE(setgroups(0, nullptr) == 0 && setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0);
  prctl(PR_SET_DUMPABLE, 1);  // As exec would.
}

TEST_F(PrivateStoreTest, RunsExactlyWhileItIsUsedOrKept) {
  EXPECT_EQ(stop_private_store(home), StopResult::was_not_running);
  EXPECT_FALSE(private_store_exists(home));
  EXPECT_FALSE(fs::exists(home));
  {
    const Store user({.home = home});
    EXPECT_EQ(record("one"), 1U);
    EXPECT_TRUE(is_running());
  }
  EXPECT_FALSE(is_running());
  EXPECT_TRUE(private_store_exists(home));

  const std::string url = start_private_store(home);
  EXPECT_EQ(record("two"), 2U);
  EXPECT_THAT(sql(url,
                  "SELECT setting FROM pg_settings WHERE name IN ('autovacuum', 'fsync', 'listen_addresses') "
                  "ORDER BY name"),
              ElementsAre("off", "on", ""));
  EXPECT_EQ(stop_private_store(home), StopResult::stopped);
  EXPECT_EQ(stop_private_store(home), StopResult::was_not_running);
  {
    start_private_store(home);
    const Store user({.home = home});
    EXPECT_EQ(stop_private_store(home), StopResult::still_in_use);
    EXPECT_TRUE(is_running());
  }
  EXPECT_FALSE(is_running());
}

TEST_F(PrivateStoreTest, SixteenProcessesCreateItAtOnce) {
  std::vector<pid_t> recorders;
  recorders.reserve(16);
  for (int i = 0; i < 16; ++i) recorders.push_back(spawn([&] { EXPECT_GE(record(std::to_string(i)), 1U); }));
  for (const pid_t recorder : recorders) EXPECT_TRUE(succeeds(recorder));
  EXPECT_FALSE(is_running());
  EXPECT_EQ(record("0"), 16U);
  EXPECT_EQ(read_text(home / ".gitignore"), "*\n");
}

TEST_F(PrivateStoreTest, AnAwkwardHomeWorksAndSoDoItsCopyAndItsMove) {
  home = scratch->path() / ("it's \"a\" $HOME, é\\ " + std::string(120, 'x'));
  write_file(home / "out/verdict.json", "{}");
  EXPECT_EQ(record("one"), 1U);
  ASSERT_TRUE(capture({.arguments = {"git", "init", "-q"}, .folder = scratch->path()}).exit.ok());
  EXPECT_EQ(capture({.arguments = {"git", "ls-files", "--others", "--exclude-standard"}, .folder = home}).out,
            "out/verdict.json\n");
  EXPECT_THAT(sql(start_private_store(home), "SELECT count(*) FROM pawl.runs"), ElementsAre("1"));

  // The copy's pid file names the original's server, which is alive.
  const fs::path original = std::exchange(home, scratch->path() / "copy");
  ASSERT_TRUE(capture({.arguments = {"cp", "-r", original, home}}).exit.ok());
  fs::permissions(data(), fs::perms::all);
  EXPECT_EQ(record("in the copy"), 2U);
  EXPECT_FALSE(is_running());
  EXPECT_EQ(stop_private_store(original), StopResult::stopped);

  home = scratch->path() / "moved";
  fs::rename(original, home);
  EXPECT_EQ(record("one"), 1U);
}

TEST_F(PrivateStoreTest, TheServerInheritsNothing) {
  Pipe output;
  EXPECT_TRUE(succeeds(spawn([&] {
    for (const char* name :
         {"PGHOST", "PGDATA", "PGSERVICE", "PGUSER", "PGDATABASE", "PGOPTIONS", "PGPORT", "PGSSLMODE", "PGTZ",
          "PGCLIENTENCODING", "LC_ALL", "LANG", "TZ", "GITHUB_TOKEN", "PATH"}) {
      setenv(name, "/nonsense", 1);
    }
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO, 50}) dup2(output.write.get(), descriptor);
    start_private_store(home);
    EXPECT_STREQ(std::getenv("PGSERVICE"), "/nonsense");
  })));
  output.write.close();
  std::string printed;
  while (read_available(output.read, printed)) continue;
  EXPECT_EQ(printed, "");
  EXPECT_FALSE(output.read.is_open()) << "the server holds the pipe";
  const fs::path process = fmt::format("/proc/{}", server_pid());
  EXPECT_EQ(read_text(process / "environ").find("nonsense"), std::string::npos);
  for (const fs::directory_entry& descriptor : fs::directory_iterator(process / "fd")) {
    std::error_code closed;
    EXPECT_NE(fs::read_symlink(descriptor, closed).extension(), ".lock");
  }
}

TEST_F(PrivateStoreTest, TheNextCommandRepairsAfterAKill) {
  const auto kill_when = [&](const fs::path& sign) {
    const pid_t victim = spawn([&] {
      const Store store({.home = home});
      pause();
    });
    for (const Stopwatch watch; !fs::exists(sign) && watch.elapsed() < Seconds(60);) {
      sleep_unless_interrupted(Seconds(0.001));
    }
    kill(victim, SIGKILL);
    EXPECT_FALSE(succeeds(victim));
  };
  kill_when(home / "store/server/unfinished/global/pg_control");
  EXPECT_FALSE(private_store_exists(home));
  kill_when(data() / "postmaster.pid");
  EXPECT_EQ(record("one"), 1U);
  EXPECT_FALSE(is_running());

  start_private_store(home);
  EXPECT_EQ(record("acknowledged"), 2U);
  kill(server_pid(), SIGKILL);
  EXPECT_EQ(record("three"), 3U);
  EXPECT_FALSE(is_running());

  for (const std::string& stale : {std::to_string(getpid()) + "\n", std::string()}) {
    write_file(data() / "postmaster.pid", stale);
    EXPECT_EQ(record("three"), 3U);
  }
}

TEST_F(PrivateStoreTest, AServerThatIsRecoveringFromACrashStops) {
  const std::string url = start_private_store(home);
  EXPECT_EQ(record("acknowledged"), 1U);
  // A long log keeps the recovery going.
  sql(url, "CREATE TABLE filler (number integer)");
  sql(url, "INSERT INTO filler SELECT generate_series(1, 300000)");
  kill(std::stoi(sql(url, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'").at(0)),
       SIGKILL);
  const fs::path log = home / "store/server.log";
  for (const Stopwatch watch; read_text(log).find("redo starts") == std::string::npos;) {
    ASSERT_LT(watch.elapsed(), Seconds(60));
    sleep_unless_interrupted(Seconds(0.001));
  }
  EXPECT_EQ(stop_private_store(home), StopResult::stopped);
  EXPECT_EQ(record("after"), 2U);
}

TEST_F(PrivateStoreTest, AMissingServerOrABadHomeIsExplained) {
  EXPECT_THAT(environment_error([&] {
                (void)choose_installation({scratch->path()}, {}, home, ServerAccount::choose(home));
              }),
              HasSubstr("apt install postgresql)"));

  write_file(data() / "PG_VERSION", "11111\n");
  EXPECT_THAT(environment_error([&] { (void)record("r"); }),
              AllOf(HasSubstr("apt install postgresql-11111"), HasSubstr("left untouched")));
  EXPECT_EQ(std::distance(fs::directory_iterator(data()), {}), 1);

  fs::remove(data() / "PG_VERSION");
  EXPECT_THAT(environment_error([&] { (void)record("r"); }), HasSubstr("not a database cluster"));

  fs::remove(data());
  fs::create_directory_symlink(scratch->path(), data());
  EXPECT_THAT(environment_error([&] { (void)record("r"); }), HasSubstr("is a link"));

  home = scratch->path() / "file";
  write_file(home, "");
  EXPECT_THAT(environment_error([&] { (void)record("r"); }), HasSubstr(home.string()));
}

class RootStoreTest : public PrivateStoreTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "it needs root; the other tests have run as an ordinary user";
  }
};

TEST_F(RootStoreTest, OneHomeOpensWithAndWithoutUserNamespaces) {
  ASSERT_EQ(fs::status(scratch->path()).permissions(), fs::perms::owner_all);
  const bool has_namespaces = succeeds(spawn([] { _exit(unshare(CLONE_NEWUSER)); }));
  const auto record_without = [&](const std::string& id, std::size_t expected) {
    EXPECT_TRUE(succeeds(spawn([&] {
      forbid_user_namespaces();
      EXPECT_EQ(record(id), expected);
    })));
    EXPECT_NE(data_owner(), 0U);
    EXPECT_FALSE(is_running());
  };
  record_without("created without", 1);
  EXPECT_EQ(record("with"), 2U);
  EXPECT_EQ(data_owner() == 0, has_namespaces);
  record_without("without again", 3);
}

TEST_F(RootStoreTest, AnOrdinaryUsersStoreIsClosedToOthersAndSurvivesSudo) {
  const uid_t nobody = getpwnam("nobody")->pw_uid;
  fs::permissions(scratch->path(), fs::perms::all);
  EXPECT_TRUE(succeeds(spawn([&] {
    become("nobody");
    umask(0);
    EXPECT_EQ(record("own"), 1U);
  })));
  const std::string url = start_private_store(home);
  EXPECT_EQ(record("as root"), 2U);
  EXPECT_EQ(data_owner(), nobody);
  EXPECT_TRUE(succeeds(spawn([&] {
    become("daemon");
    EXPECT_THAT(environment_error([&] { const Store store({.url = url}); }), HasSubstr("Permission denied"));
    EXPECT_THAT(environment_error([&] { (void)record("intruder"); }), HasSubstr("run pawl as its owner"));
  })));
  EXPECT_TRUE(succeeds(spawn([&] {
    become("nobody");
    EXPECT_EQ(stop_private_store(home), StopResult::stopped);
    EXPECT_EQ(record("own again"), 3U);
  })));
}

}  // namespace
}  // namespace pawl::store
