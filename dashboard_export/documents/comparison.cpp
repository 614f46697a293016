// The document of a verdict on two commits.
#include <nlohmann/json.hpp>

#include "dashboard_export/documents/documents.h"
#include "regress/report/flame_graph.h"
#include "regress/report/verdict_file.h"

namespace pawl::dashboard {

std::string compare_document(const judge::Verdict& verdict) {
  std::string text = report::verdict_file_text(verdict, [](const judge::Row& row, Json& object) {
    object["id"] = report::public_id(row.series());
    if (row.cause) object["cause"]["picture"] = report::flame_graphs({&row});
  });
  return text.insert(1, R"("judged_by": "pawl", )");
}

}  // namespace pawl::dashboard
