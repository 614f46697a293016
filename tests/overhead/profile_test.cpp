#include "overhead/profile.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "overhead/functions.h"
#include "overhead/symbols.h"
#include "tests/input_errors.h"

namespace pawl::overhead {
namespace {

using testing::ElementsAre;

Metric read(const std::string& profile, const fs::path& root = "/repo") {
  return read_instructions(profile, "p", root);
}

std::vector<std::string> functions_in(const std::string& profile, const fs::path& root = "/repo") {
  std::vector<std::string> lines;
  for (const FunctionCost& function : read(profile, root).functions)
    lines.push_back(fmt::format("{} {}:{} {}", function.name, function.file, function.line, function.cost));
  return lines;
}

const std::string kProfile = R"(# callgrind format
positions: instr line
events: Dr Ir
fl=(1) a.c
fn=(1) outer
0x10 3 5 100
cfn=(2) inner
calls=2 0x40 9
+4 * 50 700
jump=1 +8 +1
* *
+1 -1 2
fn=(2)
0x40 9 50 700
)";

TEST(Profile, AddsSelfCostsOnly) { EXPECT_EQ(read(kProfile + "totals: 57 800\n").value, 800); }

TEST(Profile, RefusesADamagedOne) {
  EXPECT_THAT(refusal_of([] { return read(kProfile + "totals: 57 801\n"); }), Mentions("800", "801"));
  EXPECT_THAT(refusal_of([] { return read("events: Ir\n3 x7"); }), Mentions("p:2", "x7"));
  EXPECT_THAT(refusal_of([] { return read("hello"); }), Mentions("p:1", "events:"));
  EXPECT_THAT(refusal_of([] { return read("events: Ir\nfn=(4)"); }), Mentions("p:2", "(4)"));
  EXPECT_THAT(refusal_of([] { return read("events: Ir\n3 1\n-4 1"); }), Mentions("p:3", "-4"));
}

TEST(Profile, GivesEachFunctionItsSelfCost) {
  EXPECT_THAT(functions_in(kProfile), ElementsAre("inner a.c:9 700", "outer a.c:3 100"));
}

TEST(Profile, AddsUpPartsBlocksRecursionLevelsAndClones) {
  EXPECT_THAT(functions_in(R"(events: Ir
fl=(1) /repo/a.c
fn=(1) fib
3 10
+1 12
fn=(2) fib'2
-1 5
totals: 27
part: 2
fn=(1)
0x10 1
fl=(2) /usr/include/inlined.h
fn=(3) fib.cold
70 1
fi=(1)
9 2
totals: 4
)"),
              ElementsAre("fib a.c:3 31"));
}

TEST(Profile, PlacesInlinedCodeInTheProjectWhereItCan) {
  EXPECT_THAT(functions_in(R"(events: Ir
fl=(1) /repo/build/../main.cpp
fn=(1) run()
5 10
cfi=(2) /usr/include/c++/12/bits/vector.h
cfn=(2) grow()
calls=1 800
+1 9999
fi=(2)
+94 500
fi=(3) /repo/lib/dot.h
-92 40
fn=(3) after()
-1 1
fl=(2)
fn=(2)
800 3
fi=(4) /usr/include/other.h
1 30
)"),
              ElementsAre("run() lib/dot.h:8 550", "grow() …/bits/vector.h:800 33", "after() main.cpp:7 1"));
}

TEST(Profile, KeepsNamesakesApartAndNamesTheObjectWithoutDebugInformation) {
  EXPECT_THAT(
      functions_in(R"(events: Ir
ob=(1) /usr/lib/libz.so.1
fl=???
fn=0x0000000000001000
0 5
fn=0x0000000000002000
0 4
fn=(below main)
0 3
fl=/repo/a.cpp
fn=(anonymous namespace)::step()
1 2
fl=/repo/b.cpp
fn=(anonymous namespace)::step()
1 1
)"),
      ElementsAre("(no symbol) libz.so.1:0 9", "(below main) libz.so.1:0 3",
                  "(anonymous namespace)::step() a.cpp:1 2", "(anonymous namespace)::step() b.cpp:1 1"));
}

TEST(Profile, ListsOnlyTheCostliestButCountsAll) {
  std::string profile = "events: Ir\n";
  for (int i = 1; i <= 1000; ++i) profile += fmt::format("fn=f{0}\n1 {0}\n", i);
  const Metric count = read(profile);
  EXPECT_EQ(count.value, 500'500);
  ASSERT_EQ(count.functions.size(), kMostListedFunctions);
  EXPECT_EQ(count.functions.front().name, "f1000");
}

TEST(Symbols, FilesAreNamedAlikeInACheckoutAndItsWorktree) {
  for (const std::string root : {"/repo", "/repo/", "/repo/.pawl/worktrees/1", "/cache/repo/2"}) {
    const SourceNames sources(root);
    EXPECT_EQ(sources.name(root + "/build/../src/a.cpp").name, "src/a.cpp") << root;
    EXPECT_EQ(sources.name("/repository/src/a.cpp").name, "…/src/a.cpp") << root;
    EXPECT_EQ(sources.name("./csu/../malloc/malloc.c").name, "malloc/malloc.c") << root;
  }
}

TEST(Symbols, ACheckoutMayBeReachedThroughALink) {
  const TemporaryFolder folder;
  fs::create_directory(folder.path() / "real");
  fs::create_directory_symlink("real", folder.path() / "link");
  const SourceNames sources(folder.path() / "link");
  EXPECT_EQ(sources.name(fs::canonical(folder.path()) / "real/a.cpp").name, "a.cpp");
  EXPECT_EQ(sources.name(folder.path() / "link/a.cpp").name, "a.cpp");
}

TEST(Symbols, LoseWhatAnUnrelatedEditChanges) {
  for (const auto& [symbol, name] :
       TextMap{{"f(int) [clone .isra.0] [clone .cold]'2", "f(int)"},
               {"f.constprop.0.isra.12", "f"},
               {"f.llvm.8812734", "f"},
               {"memcpy@@GLIBC_2.14", "memcpy"},
               {"g()::{lambda(int)#12}::operator()(int) const", "g()::{lambda(int)}::operator()(int) const"},
               {"call<g()::$_3, g()::$_14>()", "call<g()::$_, g()::$_>()"},
               {"main.partition.1", "main.partition.1"},
               {"log(char const*, ...)", "log(char const*, ...)"},
               {"sum<3ul>(float)", "sum<3ul>(float)"}}) {
    EXPECT_EQ(stable_function_name(symbol), name);
  }
}

TEST(Symbols, LongNamesAreCutAndStayDistinct) {
  const std::string stem(5000, 'T');
  EXPECT_LT(stable_function_name(stem + "a").size(), 500U);
  EXPECT_NE(stable_function_name(stem + "a"), stable_function_name(stem + "b"));
}

}  // namespace
}  // namespace pawl::overhead
