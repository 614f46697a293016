#include "runner/measure/filter.h"

#include <gtest/gtest.h>
#include <random>
#include <regex>

namespace pawl::runner {
namespace {

bool selects(const std::string& filter, const std::string& name) {
  return std::regex_search(name, std::regex(filter, std::regex::extended));
}

TEST(Filter, ReachesTheCommandAsOneWordInAnyQuotes) {
  const std::string filter = "^a(/|$)|* $(exit 9) '\"\\";
  for (const char* script : {"printf %s x{filter}y", "printf %s 'x{filter}y'", "printf %s \"x{filter}y\"",
                             "# it's\nprintf %s x{filter}y", ": \\' \"'\"; printf %s x{filter}y",
                             "sh -c 'printf %s \"x${PAWL_FILTER}y\"'"}) {
    EXPECT_EQ(capture(with_filter(shell_command(script, {}), filter)).out, "x" + filter + "y") << script;
  }
}

TEST(Filter, LeavesAShellVariableOfThatNameAlone) {
  EXPECT_FALSE(takes_filter(shell_command("filter=a; run ${filter}", {})));
}

TEST(Filter, SelectsParamsInAnyOrderAndNotTheirNeighbours) {
  const std::vector<CaseId> cases{{"BM_mm", {{"n", "8"}, {"m", "2"}, {"threads", "4"}}}, {"BM_copy/8"}};
  const std::string filter = filter_for(cases, FilterWidth::params);
  for (const char* name : {"BM_mm/n:8/m:2/min_time:0.1/threads:4", "BM_mm/m=2/n=8", "BM_copy/8/real_time"})
    EXPECT_TRUE(selects(filter, name)) << name;
  for (const char* name : {"BM_mm/n:8/m:20", "BM_mm/n:80/m:2", "BM_copy/80", "Old_BM_copy/8"})
    EXPECT_FALSE(selects(filter, name)) << name;
  EXPECT_EQ(filter_for(cases, FilterWidth::names), "^BM_copy/8(/|$)|^BM_mm(/|$)");
}

TEST(Filter, SelectsANameOfAnyBytes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string name(1 + random() % 12, ' ');
    for (char& letter : name) letter = static_cast<char>(1 + random() % 255);
    const std::string filter = filter_for({{name}}, FilterWidth::names);
    EXPECT_TRUE(selects(filter, name)) << filter;
    EXPECT_EQ(filter.find_first_of("\\'\"`;&<> \n"), std::string::npos) << filter;
  }
}

TEST(Filter, WidensWhenItWouldBeTooLong) {
  std::vector<CaseId> one_name;
  std::vector<CaseId> many_names;
  for (int n = 0; n < 2000; ++n) {
    one_name.push_back({"sort", {{"n", std::to_string(n)}}});
    many_names.push_back({"sort" + std::to_string(n)});
  }
  EXPECT_EQ(filter_for(one_name, FilterWidth::params), "^sort(/|$)");
  EXPECT_EQ(filter_for(many_names, FilterWidth::params), kEveryCase);
}

}  // namespace
}  // namespace pawl::runner
