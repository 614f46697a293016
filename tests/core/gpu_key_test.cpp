#include "core/results/gpu_key.h"

#include <gmock/gmock.h>

namespace pawl {
namespace {

TEST(GpuKey, IsTheSameWhateverTheDriverKeepsBack) {
  const struct {
    const char* model;
    std::vector<double> gibibytes;
    const char* key;
  } table[] = {{"NVIDIA H200", {139.80, 140.06, 140.4}, "h200-141gib"},
               {"NVIDIA H100 80GB HBM3", {79.1, 79.65}, "h100-80gb-hbm3-80gib"},
               {"NVIDIA A100-SXM4-80GB", {79.15, 80}, "a100-sxm4-80gb-80gib"},
               {"NVIDIA L4", {21.96, 22.03, 22.49}, "l4-24gib"},
               {"NVIDIA L40S", {44.3, 44.99, 47.99}, "l40s-48gib"},
               {"NVIDIA B200", {178.4, 179.06}, "b200-180gib"},
               {"Tesla T4", {14.58, 15, 15.9}, "tesla-t4-16gib"},
               {"NVIDIA GeForce RTX 3060", {7.8}, "geforce-rtx-3060-8gib"},
               {"NVIDIA GeForce RTX 3060", {11.6}, "geforce-rtx-3060-12gib"}};
  for (const auto& [model, sizes, key] : table) {
    for (const double size : sizes) EXPECT_EQ((GpuIdentity{model, size * 0x1p30}.key()), key) << size;
  }
}

TEST(GpuKey, KnowsTheKeysThatWereStoredForIt) {
  EXPECT_THAT(reported_keys("l4-24gib"), testing::ElementsAre("l4-23gib", "l4-22gib", "l4-21gib"));
  EXPECT_EQ(nominal_key("h200-17gib-mig-1g.18gb"), "h200-18gib-mig-1g.18gb");
  for (const char* other : {"xeon-8488c-amx-16c", "build-box-30gib", "x9-5000gib", "l4-0gib", "*-22gib"}) {
    EXPECT_EQ(nominal_key(other), other);
    EXPECT_THAT(reported_keys(other), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace pawl
