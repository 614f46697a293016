// The CSV of PyTorch's operator_benchmark, which its expected files share.
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"
#include "runner/formats/table.h"

namespace pawl::runner {

std::vector<Run> read_operator_csv(ResultText& source) {
  const std::optional<ResultTable> table = ResultTable::find(source, {{"Case Name"}, {"Execution Time"}});
  if (!table) return {};
  const Csv& csv = *table->csv;
  const auto module = csv.column({"Benchmarking Module Name"});
  const auto tag = csv.column({"tag"});
  const auto memory = csv.column({"Peak Memory (KB)"});
  CaseList cases(source);
  for (const CsvRow& row : table->rows(source)) {
    CaseResult& result =
        cases.add({field_at(row, table->columns[0])},
                  {{"module", field_at(row, module)}, {"tag", field_at(row, tag)}}, row.line);
    if (!field_at(row, tag).empty()) result.tags = {field_at(row, tag)};
    result.metrics["time"] = duration(number_or_nan(csv, row, table->columns[1], "execution time"), "us");
    if (!memory || row[*memory].empty()) continue;
    // The device allocator's bytes over 1024; on a CPU it is 0, as nothing counts them.
    const double peak = number_or_nan(csv, row, *memory, "peak memory");
    if (peak != 0)
      result.metrics["peak_memory"] = {.unit = "KiB", .value = peak, .better = Better::lower, .exact = true};
  }
  return {cases.finish()};
}

}  // namespace pawl::runner
