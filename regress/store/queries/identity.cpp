#include "regress/store/queries/identity.h"

#include <fmt/core.h>

namespace pawl::store {

Digest project_digest(const std::string& project) { return Digest::of({project}); }

Digest hardware_digest(const std::string& project, const std::string& hardware) {
  return Digest::of({project, hardware});
}

Digest run_digest(const std::string& project, const std::string& run_id) {
  return Digest::of({project, run_id});
}

Digest case_digest(const std::string& project, const CaseId& id) {
  const std::string version = std::to_string(id.version);
  std::vector<std::string_view> names{project, id.name, version};
  for (const auto& [key, value] : id.params) names.insert(names.end(), {key, value});
  return Digest::of(names);
}

Digest series_digest(const Digest& of_case, const std::string& hardware, const std::string& metric) {
  return Digest::of({of_case.bytes, hardware, metric});
}

std::vector<int> find_ids(Transaction& transaction, std::string_view table,
                          const std::vector<Digest>& digests) {
  const std::string sql = fmt::format(R"(
      SELECT array_send(ARRAY(SELECT coalesce((SELECT id FROM pawl.{} WHERE digest = wanted.digest), 0)
                              FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (digest, place) ORDER BY place)))",
                                      table);
  return transaction.query(sql, ArrayParameter(SqlType::uuid, digests)).front().integers();
}

int find_project(Transaction& transaction, const std::string& project) {
  return find_ids(transaction, "projects", {project_digest(project)}).front();
}

std::vector<int> find_hardware(Transaction& transaction, const std::string& project,
                               const std::vector<std::string>& keys) {
  std::vector<Digest> digests;
  digests.reserve(keys.size());
  for (const std::string& key : keys) digests.push_back(hardware_digest(project, key));
  return find_ids(transaction, "hardware", digests);
}

std::optional<ArrayParameter> hardware_filter(Transaction& transaction, const std::string& project,
                                              const std::optional<std::string>& hardware,
                                              const HardwareAliases& aliases) {
  if (!hardware) return std::nullopt;
  return ArrayParameter(SqlType::integer, find_hardware(transaction, project, aliases.keys_of(*hardware)));
}

std::string commit_is(std::string_view commit) {
  return fmt::format("left(commit, 64) = left({0}, 64) AND commit = {0}", commit);
}

}  // namespace pawl::store
