// A shared server, reached by URL over loopback with a password.
#include <netinet/in.h>
#include <sys/socket.h>

#include "core/process/interrupt.h"
#include "regress/store/queries/identity.h"
#include "regress/store/schema.h"
#include "regress/store/server/installation.h"
#include "tests/regress/store/support.h"

namespace pawl::store {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A port of this test's own. It refuses connections until someone listens.
struct Port {
  Port() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int yes = 1;
    setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    EXPECT_EQ(bind(holder.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(holder.get(), reinterpret_cast<sockaddr*>(&address), &size);
    number = ntohs(address.sin_port);
  }
  [[nodiscard]] std::string url(const std::string& credentials, const std::string& rest = "postgres") const {
    return fmt::format("postgresql://{}@127.0.0.1:{}/{}", credentials, number, rest);
  }

  FileDescriptor holder{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int number = 0;
};

std::string failure_of(const std::string& url) {
  return environment_error([&] { const Store store({.url = url}); });
}

class ExternalStoreTest : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path& folder = scratch_->path();
    const auto account = ServerAccount::choose(folder);
    const fs::path programs = choose_installation(installation_folders(), {}, folder, account);
    write_file(folder / "password", "s3cr@t");
    account.take_over(folder);
    const Output made =
        capture(server_command(programs / "initdb",
                               {"-D", folder / "data", "-U", "admin", "--pwfile", folder / "password", "-A",
                                "scram-sha-256", "-E", "UTF8", "-N"},
                               account));
    ASSERT_TRUE(made.exit.ok()) << made.err;
    server_ = std::make_unique<Child>(
        server_command(programs / "postgres",
                       {"-D", folder / "data", "-h", "127.0.0.1", "-p", std::to_string(port.number), "-k", "",
                        "-c", "log_min_messages=panic"},
                       account),
        std::map<int, int>());
    while (!is_ready(external_address(url))) {
      ASSERT_FALSE(server_->has_exited());
      sleep_unless_interrupted(Seconds(0.01));
    }
  }

  void TearDown() override {
    if (!server_) return;
    kill(server_->pid(), SIGINT);
    while (!server_->has_exited()) server_->wait_for_activity({}, kNoTimeLimit);
  }

  void migrate(const std::vector<std::string_view>& further) {
    std::vector<Migration> migrations = built_in_migrations();
    for (const std::string_view text : further) migrations.push_back({"", text});
    Database database(external_address(url));
    store::migrate(database, migrations);
  }

  Port port;
  std::string url = port.url("admin:s3cr%40t");

 private:
  std::unique_ptr<TemporaryFolder> scratch_ = fast_folder();
  std::unique_ptr<Child> server_;
};

TEST_F(ExternalStoreTest, RolesNeedOnlyTheirOwnRights) {
  EXPECT_THAT(environment_error([&] { const Store store({.url = url, .may_migrate = false}); }),
              AllOf(HasSubstr("no pawl tables yet"), HasSubstr("outside a pull request")));
  EXPECT_THAT(sql(url, "SELECT 1 FROM pg_namespace WHERE nspname = 'pawl'"), IsEmpty());
  sql(url,
      "CREATE ROLE maker LOGIN PASSWORD 'm'; CREATE ROLE writer LOGIN PASSWORD 'w';"
      "CREATE ROLE reader LOGIN PASSWORD 'r'");
  EXPECT_THAT(failure_of(port.url("writer:w")),
              AllOf(HasSubstr("permission denied"), HasSubstr("docs/database.md")));
  sql(url, "CREATE SCHEMA pawl AUTHORIZATION maker");
  const Store made({.url = port.url("maker:m")});
  sql(url,
      "GRANT USAGE ON SCHEMA pawl TO writer, reader; GRANT SELECT ON ALL TABLES IN SCHEMA pawl TO reader;"
      "GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA pawl TO writer");

  const pawl::Run run = make_run("r", "c", {timed("a", 0.1)});
  EXPECT_EQ(Store({.url = port.url("writer:w"), .may_migrate = false}).record({run}), 1U);
  Store reader({.url = port.url("reader:r")});
  EXPECT_THAT(outline(reader.baseline_runs({"acme", "xeon", {"c"}})), ElementsAre("r: a"));
  EXPECT_THAT(environment_error([&] { reader.record({make_run("s", "c", {})}); }),
              HasSubstr("permission denied"));
  EXPECT_THAT(outline(history_of(reader, {"acme"})), ElementsAre("r: a"));
  EXPECT_THAT(failure_of(port.url("reader:hunter2")),
              AllOf(HasSubstr("authentication failed"), Not(HasSubstr("hunter2"))));
}

TEST_F(ExternalStoreTest, AStoreOfTheFirstSchemaOpensWholeWithTheRightsItHad) {
  Database database(external_address(url));
  store::migrate(database, {built_in_migrations().front()});
  const auto uuid = [](const Digest& digest) {
    std::string hex;
    for (const unsigned char byte : digest.bytes) hex += fmt::format("{:02x}", byte);
    return hex;
  };
  const Digest of_case = case_digest("acme", {"a"});
  sql(url, fmt::format(R"(
      INSERT INTO pawl.projects (digest, name) VALUES ('{}', 'acme');
      INSERT INTO pawl.hardware (digest, project_id, name) VALUES ('{}', 1, 'xeon');
      INSERT INTO pawl.cases (digest, project_id, name, params, version, label) VALUES ('{}', 1, 'a', '{{}}', 1, 'a');
      INSERT INTO pawl.series (digest, case_id, hardware_id, metric) VALUES ('{}', 1, 1, 'time');
      INSERT INTO pawl.runs VALUES (DEFAULT, '{}', 1, 1, 'old', 'c', 'main', to_timestamp(1800000000), now(), NULL,
                                    false, false, NULL, NULL, '{{}}', '{{}}', '[]', '[]', '[]', '{{}}');
      INSERT INTO pawl.results VALUES (1, 0, 1, 'ok', '', '', '[]');
      INSERT INTO pawl.measurements VALUES (1.5, 1, 0, 1, true, NULL, 'ns', NULL, NULL, '{{1, 2}}');
      CREATE ROLE writer LOGIN PASSWORD 'w';
      GRANT USAGE ON SCHEMA pawl TO writer;
      GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA pawl TO writer)",
                       uuid(project_digest("acme")), uuid(hardware_digest("acme", "xeon")), uuid(of_case),
                       uuid(series_digest(of_case, "xeon", "time")), uuid(run_digest("acme", "old"))));

  Store owner({.url = url});
  Store writer({.url = port.url("writer:w"), .may_migrate = false});
  pawl::Run old = make_run("old", "c", {timed("a", 1.5)});
  old.results[0].metrics["time"].samples = {1, 2};
  EXPECT_EQ(Fingerprint(writer.baseline_runs({"acme", "xeon", {"c"}}).at(0)).text, Fingerprint(old).text);
  EXPECT_EQ(writer.record({old, make_run("new", "c", {timed("a", 2)})}), 1U);
  EXPECT_THAT(environment_error([&] { writer.withdraw("acme", {"old"}, ""); }),
              HasSubstr("permission denied"));
  owner.withdraw("acme", {"old"}, "");
  EXPECT_THAT(sql(url, "SELECT name FROM pawl.baseline_runs"), ElementsAre("new"));
  EXPECT_THAT(sql(url, "SELECT run FROM pawl.flat"), ElementsAre("new"));
}

TEST_F(ExternalStoreTest, TheSixthMigrationDeclaresWhatOldPerplexityRunsWereJudgedBy) {
  pawl::Run run = make_run("old", "c", {timed("both", 1), timed("directed", 1), timed("change_only", 1)});
  run.results[0].metrics["perplexity"] = {.value = 50};
  run.results[0].metrics["perplexity_change"] = {.value = 0.5};
  run.results[1].metrics["perplexity"] = {.value = 50, .better = Better::higher};
  run.results[2].metrics["perplexity_change"] = {.value = 0.5};
  Store store({.url = url});
  store.record({run});
  sql(url, "ALTER TABLE pawl.measurements DROP COLUMN tolerance, DROP COLUMN derived");
  sql(url, std::string(built_in_migrations().at(5).sql));

  run.results[0].metrics["perplexity"] = {.value = 50, .better = Better::lower, .tolerance = 0.01};
  run.results[0].metrics["perplexity_change"].derived = true;
  run.results[1].metrics["perplexity"].tolerance = 0.01;
  EXPECT_EQ(Fingerprint(store.runs_of("acme", "c", std::nullopt).at(0)).text, Fingerprint(run).text);
}

TEST_F(ExternalStoreTest, MigrationsAreAtomicAndAnyOneLocksAnOlderPawlOut) {
  const auto version = [&] { return std::stoul(sql(url, "SELECT version FROM pawl.schema_version").at(0)); };
  const std::size_t known = built_in_migrations().size();
  Store({.url = url}).record({make_run("before", "c", {timed("a", 1)})});
  const std::string_view additive = "ALTER TABLE pawl.runs ADD note text";
  EXPECT_THROW(migrate({additive, "SELECT 1 / 0"}), EnvironmentError);
  EXPECT_EQ(version(), known);

  std::vector<Migration> newer = built_in_migrations();
  newer.push_back({"", additive});
  Database database(external_address(url));
  EXPECT_THAT(environment_error([&] { require_migrated(database, newer); }), HasSubstr("never migrates"));
  migrate({additive});
  EXPECT_THAT(failure_of(url), HasSubstr("upgrade pawl"));
  EXPECT_EQ(version(), known + 1);
  EXPECT_THAT(sql(url, "SELECT name FROM pawl.runs"), ElementsAre("before"));
}

TEST_F(ExternalStoreTest, ConcurrentWritersNeitherDeadlockNorDuplicate) {
  sql(url, "ALTER ROLE admin SET default_transaction_isolation = serializable");
  std::vector<pid_t> writers;
  writers.reserve(8);
  for (int i = 0; i < 8; ++i) {
    writers.push_back(spawn([&] {
      std::vector<CaseResult> results;
      results.reserve(300);
      for (int name = 0; name < 300; ++name)
        results.push_back(timed(std::to_string(i % 2 == 0 ? name : 299 - name), 1));
      std::vector<pawl::Run> runs{make_run(std::to_string(i), "c", results),
                                  make_run("shared", "c", results)};
      runs[1].project = "other";
      if (i % 2 == 0) std::swap(runs[0], runs[1]);
      Store({.url = url}).record(runs);
    }));
  }
  for (const pid_t writer : writers) EXPECT_TRUE(succeeds(writer));
  EXPECT_THAT(sql(url, "SELECT count(*) FROM pawl.series"), ElementsAre("600"));
  EXPECT_THAT(sql(url, "SELECT count(*) FROM pawl.flat"), ElementsAre("2700"));
}

TEST_F(ExternalStoreTest, TheServersSettingsChangeNothingAndItsNoticesStayQuiet) {
  for (const char* setting :
       {"extra_float_digits = -5", "bytea_output = escape", "DateStyle = German", "client_encoding = LATIN1",
        "TimeZone = 'Asia/Kathmandu'", "client_min_messages = debug5",
        "default_text_search_config = warns_on_connecting"}) {
    sql(url, fmt::format("ALTER DATABASE template1 SET {}", setting));
  }
  const pawl::Run run = make_run("r", "c", {timed("😀", 1.0 / 3)});
  testing::internal::CaptureStderr();
  Store store({.url = port.url("admin:s3cr%40t", "template1")});
  store.record({run});
  EXPECT_EQ(Fingerprint(store.runs_of("acme", "c", {}).at(0)).text, Fingerprint(run).text);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");

  sql(url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'template1'");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(environment_error([&] { store.record({run}); }), HasSubstr("check that the server is up"));
  }
  sql(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
  EXPECT_THAT(failure_of(port.url("admin:s3cr%40t", "latin")), HasSubstr("ENCODING 'UTF8'"));
}

TEST(ExternalAddress, AServerThatRefusesOrNeverAnswersIsAnErrorInBoundedTime) {
  const Port port;
  EXPECT_THAT(failure_of(port.url("u:hunter2")),
              AllOf(HasSubstr(fmt::format("127.0.0.1:{}", port.number)), HasSubstr("refused"),
                    HasSubstr("PAWL_DATABASE_URL"), Not(HasSubstr("hunter2"))));
  ASSERT_EQ(listen(port.holder.get(), 4), 0);
  EXPECT_THAT(failure_of(port.url("u:hunter2", "db?connect_timeout=2")), HasSubstr("timeout expired"));
  unsetenv("PGCONNECT_TIMEOUT");
  EXPECT_THAT(external_address(port.url("u:p")).conninfo, HasSubstr("connect_timeout='10'"));
}

TEST(ExternalAddress, AMalformedUrlIsNeverQuoted) {
  for (const char* url :
       {"postgres://u:hunter2%zz@h/db", "postgres://u:x@hunter2@h/db", "postgres://u:hunter2/x@h/db",
        "postgres://u:12/hunter2@h/db", "postgres://u:x@/hunter2@h", "postgres://u:hunter2@[::1/db",
        "postgres://u:hunter2", "mysql://u:hunter2@h/db", "mysql://u:hunter2@h/db?a=b",
        "postgres://h/db?hunter2=1", "host=h password=x hunter2", " "}) {
    EXPECT_THAT(environment_error([&] { (void)external_address(url); }),
                AllOf(HasSubstr("postgresql://USER:PASSWORD@HOST"), Not(HasSubstr("hunter2"))))
        << url;
  }
  for (const char* url : {"postgres://u:hunter2@h:1/db\n", "postgresql://h:1/db?user=a@b&password=hunter2",
                          "host=h port=1 dbname=db password='hunter2 \\''"}) {
    EXPECT_EQ(external_address(url).description, "the database 'db' at h:1");
  }
}

TEST(Migrations, AreNumberedWithoutGapsAndNeverEdited) {
  const std::vector<std::string> released{"738039b28d9b72f2", "15e8f57b6b5254f8", "e5904120bd1801c7",
                                          "460a847f37f940b9", "3de69dcbc5fb3796", "44b4e40cc293c85d",
                                          "d098589320ee41d8", "c976f537d83fdce4"};
  const std::vector<Migration>& migrations = built_in_migrations();
  ASSERT_EQ(migrations.size(), released.size());
  for (std::size_t i = 0; i < migrations.size(); ++i) {
    EXPECT_TRUE(migrations[i].file_name.starts_with(fmt::format("{:04}_", i + 1)));
    EXPECT_EQ(sha256_hex(migrations[i].sql).substr(0, 16), released[i]) << "add a migration; do not edit one";
  }
}

}  // namespace
}  // namespace pawl::store
