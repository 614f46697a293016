// The dump's file, and dumps of schemas that no release has. tests/e2e/store/test_maintenance.py has the
// commands.
#include "regress/store/admin/backup.h"

#include <random>

#include "tests/regress/store/support.h"

namespace pawl::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A few bytes at a time, as a pipe may give them.
DumpReader reader_of(std::string_view bytes, std::size_t most = 1 << 16) {
  return {[bytes, most](char* buffer, std::size_t size) mutable {
            const std::size_t count = bytes.copy(buffer, std::min(size, most));
            bytes.remove_prefix(count);
            return count;
          },
          "the dump"};
}

const DumpHeader kTwoTables{
    3, now(), {{"a", {{"x", "integer"}}}, {"b \"é\"", {{"y", "text"}, {"z", "uuid"}}}}, {{"s", 1LL << 60}}};

std::string dump_of(const std::vector<std::vector<std::string>>& tables) {
  std::string bytes;
  DumpWriter writer([&](std::string_view piece) { bytes += piece; }, kTwoTables);
  for (const std::vector<std::string>& pieces : tables) {
    for (const std::string& piece : pieces) writer.add(piece);
    writer.end_table();
  }
  return bytes;
}

TEST(DumpFile, PiecesOfAnySizeComeBack) {
  std::mt19937 random(1);
  std::string huge((2 << 20) + 1, ' ');
  for (char& byte : huge) byte = static_cast<char>(random());
  const std::string bytes = dump_of({{"", "one", huge, ""}, {}});
  DumpReader reader = reader_of(bytes, 4099);
  EXPECT_TRUE(reader.header() == kTwoTables);
  std::string first;
  for (std::string_view piece = reader.next(); !piece.empty(); piece = reader.next()) first += piece;
  EXPECT_TRUE(first == "one" + huge);
  EXPECT_EQ(reader.next(), "");
  reader.finish();
}

TEST(DumpFile, EveryCutEveryChangedByteAndEveryMovedBlockIsRefused) {
  const std::string whole = dump_of({{"1111", "2222"}, {"3333"}});
  reader_of(whole).finish();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THROW(reader_of(whole.substr(0, at)).finish(), InputError) << at;
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    EXPECT_THROW(reader_of(changed).finish(), InputError) << at;
  }
  const std::size_t size = whole.find("2222") - whole.find("1111");
  const std::size_t start = whole.find("1111") - 4;
  const std::string head = whole.substr(0, start);
  const std::string one = whole.substr(start, size);
  const std::string two = whole.substr(start + size, size);
  const std::string tail = whole.substr(start + 2 * size);
  reader_of(head + one + two + tail).finish();
  const std::vector<std::string> middles{two + one, one, two, one + one + two};
  for (const std::string& middle : middles)
    EXPECT_THROW(reader_of(fmt::format("{}{}{}", head, middle, tail)).finish(), InputError);
}

class BackupTest : public HomeTest {
 protected:
  std::string new_database(const std::string& name) {
    sql(url, "CREATE DATABASE " + name);
    return url.substr(0, url.rfind('/') + 1) + name;
  }

  static void migrate(const std::string& target, const std::vector<Migration>& migrations) {
    Database database(external_address(target));
    store::migrate(database, migrations);
  }

  [[nodiscard]] std::string dump(const std::vector<Migration>& migrations) const {
    std::string bytes;
    Database database(external_address(url));
    dump_store(database, migrations, [&](std::string_view piece) { bytes += piece; });
    return bytes;
  }

  static void restore(const std::string& target, const std::vector<Migration>& migrations,
                      const std::string& bytes) {
    Database database(external_address(target));
    DumpReader reader = reader_of(bytes);
    restore_store(database, migrations, reader);
  }

  static std::vector<Migration> with(std::string_view further) {
    std::vector<Migration> migrations = built_in_migrations();
    migrations.push_back({"", further});
    return migrations;
  }

  std::string url = start_private_store(home);
};

TEST_F(BackupTest, EveryBitComesBackAndALaterMigrationSeesTheRows) {
  pawl::Run run = make_run("r", "c", {timed(std::string("a\0\xFF", 3), -0.0)});
  run.results[0].metrics["time"].samples = {5e-324, -NAN, std::bit_cast<double>(0x7FF0000000000123ULL)};
  Store({.url = url}).record({run});
  const std::string old_dump = dump(built_in_migrations());

  // Its table sorts before the one that it refers to.
  const std::vector<Migration> newer = with(R"(
      CREATE TABLE pawl.annotations (id serial, run_id integer REFERENCES pawl.runs,
                                     twice integer GENERATED ALWAYS AS (2 * run_id) STORED);
      INSERT INTO pawl.annotations (run_id) SELECT id FROM pawl.runs)");
  migrate(url, newer);
  EXPECT_THAT(environment_error([&] { std::ignore = dump(built_in_migrations()); }),
              HasSubstr("upgrade pawl"));
  const std::string new_dump = dump(newer);
  EXPECT_THAT([&] { restore(url, built_in_migrations(), new_dump); },
              testing::ThrowsMessage<InputError>(HasSubstr("upgrade pawl")));

  const std::string prepared = new_database("prepared");
  migrate(prepared, newer);
  for (const auto& [target, bytes] :
       {std::pair(new_database("bare"), old_dump), std::pair(prepared, old_dump),
        std::pair(new_database("same"), new_dump)}) {
    restore(target, newer, bytes);
    EXPECT_THAT(
        sql(target, "SELECT twice || ' ' || nextval('pawl.annotations_id_seq') FROM pawl.annotations"),
        ElementsAre("2 2"));
    // Only a store of this program's own version opens.
    sql(target, "UPDATE pawl.schema_version SET version = version - 1");
    EXPECT_EQ(Fingerprint(Store({.url = target}).runs_of("acme", "c", {}).at(0)).text, Fingerprint(run).text);
  }
}

TEST_F(BackupTest, AMigrationThatFailsUndoesTheRestore) {
  Store({.url = url}).record({make_run("r", "c", {timed("a", 1)})});
  const std::string bytes = dump(built_in_migrations());
  const std::string target = new_database("target");
  migrate(target, built_in_migrations());
  EXPECT_THAT(environment_error([&] { restore(target, with("SELECT 1 / 0"), bytes); }),
              HasSubstr("division by zero"));
  EXPECT_THAT(sql(target, "SELECT count(*) FROM pawl.runs UNION SELECT count(last_value) FROM pg_sequences"),
              ElementsAre("0"));
}

}  // namespace
}  // namespace pawl::store
