#include "core/results/shard_plan.h"

#include <fmt/core.h>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/io/limits.h"
#include "core/results/result_file.h"
#include "core/text/text.h"

namespace pawl {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kPlanFileVersion = 1;

Json content_json(const ShardPlan& plan) {
  Json content{{"commit", plan.split.commit},
               {"shards", plan.shards},
               {"machines", plan.machine_names.empty() ? Json(plan.machines) : Json(plan.machine_names)},
               {"cases", Json::array()},
               {"commands", Json::array()}};
  for (const auto& [id, shard] : plan.split.cases) {
    Json& entry = content["cases"].emplace_back();
    write_case_id(id, entry);
    entry["shard"] = shard;
  }
  for (const auto& [name, shard] : plan.split.commands)
    content["commands"].push_back(Json{{"name", name}, {"shard", shard}});
  return content;
}

int read_from_one(const JsonValue& value, int most) {
  const std::int64_t number = value.integer();
  if (number < 1 || number > most) value.fail(fmt::format("expected a whole number from 1 to {}", most));
  return static_cast<int>(number);
}

void read_machines(const JsonValue& value, ShardPlan& plan) {
  const int most = kMostJobs / plan.shards;
  if (!value.is_array()) {
    plan.machines = read_from_one(value, most);
    return;
  }
  const std::vector<JsonValue> names = value.items();
  if (names.empty() || std::ssize(names) > most) value.fail(fmt::format("expected 1 to {} names", most));
  for (const JsonValue& name : names) {
    if (name.text().empty() || contains(plan.machine_names, name.text()))
      name.fail("give each machine a name of its own");
    plan.machine_names.push_back(name.text());
  }
  plan.machines = static_cast<int>(names.size());
}

}  // namespace

Shard ShardPlan::shard(int index) const {
  return {index, shards, machines, id, std::make_shared<const Split>(split)};
}

bool ShardPlan::is_followed_by(const Run& run) const {
  return run.shard && run.shard->plan == id && run.shard->count == shards && run.shard->machines == machines;
}

std::string plan_id(const ShardPlan& plan) { return sha256_hex(dump_json(content_json(plan))).substr(0, 16); }

std::string plan_file_text(const ShardPlan& plan) {
  Json file{{"pawl", kPlanFileVersion}, {"id", plan.id}, {"time", format_timestamp(plan.time)}};
  if (plan.pr) file["pr"] = *plan.pr;
  file.update(content_json(plan));
  return dump_json(file, 1) + '\n';
}

ShardPlan read_plan_file(const JsonValue& document) {
  check_format_version(document, "plan", kPlanFileVersion);
  if (document.has("results") || document.has("rows"))
    document.fail("this is not a plan; make one with `pawl plan --shards N --out FILE`");
  document.check_spelling({"pawl", "id", "time", "pr", "commit", "shards", "machines", "cases", "commands"});
  const std::optional<Timestamp> time = parse_timestamp(document.at("time").text());
  if (!time) document.at("time").fail("expected a time such as 2026-12-25T03:00:00Z");
  ShardPlan plan{.id = document.at("id").text(),
                 .time = time.value_or(Timestamp()),
                 .shards = read_from_one(document.at("shards"), kMostJobs),
                 .split = {.commit = document.text_at("commit")}};
  if (plan.id.empty()) document.at("id").fail("it is empty; run `pawl plan` again");
  if (const auto pr = document.find("pr")) plan.pr = read_from_one(*pr, std::numeric_limits<int>::max());
  if (const auto machines = document.find("machines")) read_machines(*machines, plan);
  const auto assign = [&](auto& shard_of, const auto& key, const JsonValue& entry) {
    entry.check_spelling({"name", "params", "version", "shard"});
    if (!shard_of.emplace(key, read_from_one(entry.at("shard"), plan.shards)).second)
      entry.fail("it is planned twice; run `pawl plan` again");
  };
  const std::vector<JsonValue> cases = document.items_at("cases");
  if (const auto excess = limits::case_excess(static_cast<double>(cases.size())))
    document.at("cases").fail(*excess);
  for (const JsonValue& entry : cases) assign(plan.split.cases, read_case_id(entry), entry);
  for (const JsonValue& entry : document.items_at("commands"))
    assign(plan.split.commands, entry.at("name").text(), entry);
  return plan;
}

}  // namespace pawl
