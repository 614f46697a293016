#include "flows/output/list.h"

#include <nlohmann/json.hpp>

#include "core/results/result_file.h"
#include "core/text/text.h"
#include "regress/report/table.h"

namespace pawl::flows {

std::string render_plan(const runner::Plan& plan, Format format) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  report::Table table{{{"case"}, {"measure"}, {"suite"}, {"tags"}}};
  const auto add = [&](const CaseResult& result, const std::string& measure) {
    table.rows.push_back({result.id.label(), measure, result.suite, join(result.tags, " ")});
    nlohmann::ordered_json& item = list.emplace_back();
    write_case_id(result.id, item);
    item.update({{"measure", measure}, {"suite", result.suite}, {"tags", result.tags}});
  };
  for (const runner::PlannedCase& planned : plan.cases)
    add(planned.empty_result, kMeasureWords.name(planned.measure));
  for (const runner::PlannedCommand& planned : plan.commands)
    add({.id = {planned.name}, .suite = planned.name},
        planned.kind == runner::CommandKind::counted ? "instructions"
        : planned.kind == runner::CommandKind::timed ? "time"
                                                     : "command");
  return format == Format::json ? dump_json(list, 1) + "\n" : report::render_table(table, format);
}

}  // namespace pawl::flows
