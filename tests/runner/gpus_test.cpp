#include "runner/machine/gpus.h"

#include <gtest/gtest.h>

namespace pawl::runner {
namespace {

TEST(Gpus, AreReadWithTheFiguresThatTheyHave) {
  const std::vector<Gpu> gpus =
      read_gpus("550.54, 81559, 37, NVIDIA H100 80GB HBM3\n550.54, [N/A], [N/A], Board, revision 2\n\n");
  ASSERT_EQ(gpus.size(), 2U);
  EXPECT_EQ(gpus[0].model, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(gpus[0].driver, "550.54");
  EXPECT_EQ(gpus[0].memory_mib, 81559);
  EXPECT_EQ(gpus[0].busy_percent, 37);
  EXPECT_EQ(gpus[1].model, "Board, revision 2");
  EXPECT_FALSE(gpus[1].memory_mib || gpus[1].busy_percent);
}

}  // namespace
}  // namespace pawl::runner
