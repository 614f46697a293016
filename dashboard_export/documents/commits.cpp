// The documents about single commits: a verdict on two, and the details of one.
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"
#include "regress/report/flame_graph.h"
#include "regress/report/verdict_file.h"

namespace pawl::dashboard {
namespace {

Json functions_json(const std::vector<FunctionCost>& functions) {
  Json list = Json::array();
  for (const FunctionCost& function : functions) {
    list.push_back({{"name", function.name},
                    {"file", function.file},
                    {"line", function.line},
                    {"cost", rounded(function.cost)}});
  }
  return list;
}

}  // namespace

std::string compare_document(const judge::Verdict& verdict) {
  Json document = Json::parse(report::verdict_file_text(verdict));
  document["judged_by"] = "pawl";
  for (std::size_t i = 0; i < verdict.rows.size(); ++i) {
    const judge::Row& row = verdict.rows[i];
    document["rows"][i]["id"] = report::public_id(row.series());
    if (row.cause) document["rows"][i]["cause"]["picture"] = report::flame_graphs({&row});
  }
  return dump_json(document);
}

std::string details_document(const std::vector<Run>& runs) {
  std::set<std::string> seen;
  // The members are joined as text, because an ordered object searches all of its keys for each new one.
  std::vector<std::string> members;
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) {
      for (const auto& [name, metric] : result.metrics) {
        if (result.status != Status::ok || !is_valid(name, metric)) continue;
        const std::string id = report::public_id({run.hardware.name, result.id, name});
        if (!seen.insert(id).second || (metric.samples.empty() && metric.functions.empty())) continue;
        const Json details{{"unit", metric.unit},
                           {"samples", rounded_list(metric.samples)},
                           {"functions", functions_json(metric.functions)}};
        members.push_back(fmt::format("\"{}\":{}", id, dump_json(details)));
      }
    }
  }
  return fmt::format(R"({{"pawl":{},"commit":{},"series":{{{}}}}})", kApiVersion,
                     dump_json(runs.at(0).commit), join(members, ","));
}

}  // namespace pawl::dashboard
