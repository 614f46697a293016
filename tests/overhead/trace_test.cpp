#include "overhead/trace.h"

#include <gtest/gtest.h>

#include "tests/input_errors.h"

namespace pawl::overhead {
namespace {

const std::string kTracedLoop = R"(events: Ir D1mr D1mw DLmr DLmw I1mr Bcm sysCount
ob=/bin/app
fn=loop
1 100 1 2 3 4 999 5
cfn=mmap64
calls=1 9
1 7 50 50 50 50 50 50 1
2 20
fn=mmap64
9 7 0 0 0 0 0 0 1
)";

TEST(Trace, HasEachFunctionsOwnInstructions) {
  const Trace trace = read_trace(kTracedLoop, {});
  EXPECT_EQ(trace.instructions.at({"/bin/app", "loop"}), 120U);
  EXPECT_EQ(trace.instructions.at({"/bin/app", "mmap64"}), 7U);
  EXPECT_FALSE(trace.is_opaque);
  EXPECT_EQ(trace.stalls(), 0.0);
}

TEST(Trace, WeighsDataMissesAndWrongGuessesOnRequest) {
  EXPECT_EQ(read_trace(kTracedLoop, {.simulates_stalls = true}).stalls(),
            10.0 * (1 + 2 + 5) + 100.0 * (3 + 4));
}

TEST(Trace, IsOpaqueIfTheCaseMayWaitOrUsesThreads) {
  EXPECT_TRUE(read_trace(kTracedLoop + "fn=read\n3 1 0 0 0 0 0 0 1\n", {}).is_opaque);
  EXPECT_TRUE(read_trace(kTracedLoop + "fn=GOMP_parallel\n3 1\n", {}).is_opaque);
}

TEST(Trace, RefusesAProfileThatLacksAnEvent) {
  EXPECT_THAT(refusal_of([] { return read_trace("events: Ir\n", {}); }), Mentions("sysCount"));
}

}  // namespace
}  // namespace pawl::overhead
