#include "regress/report/run_report.h"

#include <gtest/gtest.h>

#include "core/results/result_file.h"

namespace pawl::report {
namespace {

Run mixed_run() {
  return {.commit = "9f2c",
          .hardware = {"xeon-2c"},
          .results = {{.id = {"softmax", {{"dtype", "bf16"}}},
                       .metrics = {{"time", {"ns", 4.1e6, Better::lower}}, {"allocs", {"count", 0}}}},
                      {.id = {"hang"}, .status = Status::timeout, .reason = "took over 60 s"},
                      {.id = {"overhead"}, .metrics = {{"instructions", {"count", 12345}}}},
                      {.id = {"gpu"}, .status = Status::skipped, .metrics = {{"time", {"ns", 7}}}},
                      {.id = {"empty_loop"}, .metrics = {{"time", {"ns", 0}}}}}};
}

TEST(RunReport, GroupsCasesByTheirMetrics) {
  EXPECT_EQ(render_run(mixed_run(), Format::table),
            "case                    time  allocs\n"
            "softmax[dtype=bf16]  4.10 ms       0\n"
            "empty_loop           invalid\n"
            "\n"
            "case      instructions\n"
            "overhead        12,345\n"
            "\n"
            "case  status   reason\n"
            "hang  timeout  took over 60 s\n"
            "gpu   skipped\n"
            "\n"
            "5 cases: 3 ok, 1 timeout, 1 skipped\n");
}

TEST(RunReport, KeepsTheFiguresOfAnInaccurateCase) {
  const pawl::Run run{.interrupted = true,
                      .results = {{.id = {"k"},
                                   .status = Status::inaccurate,
                                   .reason = "over 0.001",
                                   .metrics = {{"error", {"ratio", 0.25}},
                                               {"speedup", {"x", 8.1}},
                                               {"bandwidth_share", {"ratio", 0.612}},
                                               {"bandwidth", {"GB/s", 35.2}}}}}};
  EXPECT_EQ(render_run(run, Format::markdown),
            "| case | bandwidth | of copy | speedup | error | status | reason |\n"
            "| --- | --: | --: | --: | --: | --- | --- |\n"
            "| `k` | 35.2 GB/s | 61.2% | 8.10x | 0.25 | `inaccurate` | `over 0.001` |\n"
            "\n"
            "1 case: 1 inaccurate; interrupted before the rest\n");
}

TEST(RunReport, CsvHasEveryCaseAndNoFalseMeasurement) {
  EXPECT_EQ(render_run(mixed_run(), Format::csv),
            "commit,branch,time,hardware,name,params,version,status,metric,value,unit,better,reason\n"
            "9f2c,,,xeon-2c,softmax,\"{\"\"dtype\"\":\"\"bf16\"\"}\",1,ok,allocs,0,count,,\n"
            "9f2c,,,xeon-2c,softmax,\"{\"\"dtype\"\":\"\"bf16\"\"}\",1,ok,time,4100000,ns,lower,\n"
            "9f2c,,,xeon-2c,hang,{},1,timeout,,,,,took over 60 s\n"
            "9f2c,,,xeon-2c,overhead,{},1,ok,instructions,12345,count,,\n"
            "9f2c,,,xeon-2c,gpu,{},1,skipped,time,,ns,,\n"
            "9f2c,,,xeon-2c,empty_loop,{},1,ok,time,,ns,,\n");
}

TEST(RunReport, JsonIsTheResultFileAndAnEmptyRunIsCounted) {
  EXPECT_EQ(render_run(mixed_run(), Format::json), result_file_text(mixed_run()));
  EXPECT_EQ(render_run({}, Format::table), "0 cases\n");
}

}  // namespace
}  // namespace pawl::report
