#include <gtest/gtest.h>
#include <set>

#include "core/io/files.h"
#include "core/io/read_file.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

std::vector<fs::path> inputs_of(const Target& target, const char* kind) {
  std::error_code none;
  const fs::directory_iterator files(fs::path(PAWL_FUZZ_FOLDER) / kind / target.name, none);
  return {begin(files), end(files)};
}

// A seed that is refused leads the fuzzer to nothing but that refusal.
TEST(Fuzz, EveryParserHasASeedAndAcceptsAllOfItsOwn) {
  for (const Target& target : all_targets()) {
    std::set<char> seeded;
    for (const fs::path& file : inputs_of(target, "seeds")) {
      SCOPED_TRACE(file);
      const std::string input = read_bytes(file);
      EXPECT_NO_THROW(EXPECT_EQ(target.run(input), ""));
      seeded.insert(input.at(0));
    }
    std::set<char> keys;
    for (const Parser& parser : target.parsers) keys.insert(parser.key);
    EXPECT_EQ(seeded, keys) << target.name;
    EXPECT_EQ(keys.size(), target.parsers.size()) << target.name;
  }
}

TEST(Fuzz, NoFindingComesBack) {
  std::size_t replayed = 0;
  for (const Target& target : all_targets()) {
    for (const fs::path& file : inputs_of(target, "findings")) {
      EXPECT_NO_THROW(static_cast<void>(target.run(read_bytes(file)))) << file;
      ++replayed;
    }
  }
  EXPECT_GT(replayed, 0U);
}

}  // namespace
}  // namespace pawl::fuzz
