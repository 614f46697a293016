// Short texts: values, patterns and addresses.
#include <algorithm>
#include <cmath>

#include "core/config/tolerances.h"
#include "core/git/repository.h"
#include "core/io/files.h"
#include "core/results/units.h"
#include "core/text/csv_number.h"
#include "core/text/text.h"
#include "core/text/yaml.h"
#include "dashboard_export/hosting/server_address.h"
#include "dashboard_export/hosting/site_list.h"
#include "flows/setup/quoting.h"
#include "kernels/quant/linear.h"
#include "kernels/quant/recipe_name.h"
#include "regress/notify/http.h"
#include "regress/notify/retry.h"
#include "regress/store/postgres/address.h"
#include "regress/store/postgres/values.h"
#include "runner/measure/filter.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/targets/programs.h"

namespace pawl::fuzz {
namespace {

void read_encoding(const std::string& bytes) {
  const std::string text = decode_text(bytes);
  require(text == valid_utf8(text) && text.find('\r') == npos, "decoded text is UTF-8 with line feeds");
  const std::string stored = store::escape_text(bytes);
  require(stored == valid_utf8(stored) && stored.find('\0') == npos, "PostgreSQL would take the text");
  require_equal(store::unescape_text(stored), bytes, "stored text reads back the same");
  static_cast<void>(store::unescape_text(bytes));
  const std::string line = printable(bytes);
  require_equal(printable(line), line, "printable text stays as it is");
  const auto read = [](const std::string& own) { return YamlValue::parse(own, kInput).text_at("key"); };
  require(read_back("key: " + flows::setup::yaml_text(line), read) == trim(line),
          "quoted YAML reads back the same");
}

void read_units(const std::string& bytes) {
  const auto [from, to] = two_parts(bytes);
  const std::optional<double> there = conversion_factor(from, to);
  const std::optional<double> back = conversion_factor(to, from);
  require(there.has_value() == back.has_value(), "units convert both ways");
  require(!there || std::abs(*there * *back - 1) < 1e-12, "converting back undoes converting");
  require(!format_value(parse_number(to).value_or(1), from).empty(), "a value can be shown");
}

void read_number(const std::string& text) {
  for (const std::optional<double> number :
       {parse_number(text), parse_local_number(text, '.'), parse_local_number(text, ',')})
    require(std::isfinite(number.value_or(0)), "a number is finite");
  if (const std::optional<int> whole = parse_integer(text))
    require(parse_number(text) == static_cast<double>(*whole), "a whole number is a number");
}

void read_tolerance(const std::string& bytes) {
  const auto [unit, text] = two_parts(bytes);
  const double tolerance = parse_tolerance(text, unit, kInput);
  require(std::isfinite(tolerance) && tolerance >= 0, "a tolerance is a number from 0 up");
}

void read_duration(const std::string& text) {
  const Seconds duration = parse_duration(text, kInput);
  require(std::isfinite(duration.count()) && duration.count() > 0, "a duration is a number above 0");
  require(!format_duration(duration).starts_with('-'), "a duration is not shown as negative");
}

void read_time(const std::string& text) {
  const std::optional<Timestamp> time = parse_timestamp(text);
  if (!time) throw InputError(kInput, "no time");
  require(parse_timestamp(format_timestamp(*time)) == time, "a time reads back the same");
}

void read_shard(const std::string& text) {
  const Shard shard = Shard::parse(text, kInput);
  require_equal(Shard::parse(shard.text(), kInput).text(), shard.text(), "a shard reads back the same");
  require(shard.holds({.id = {text}}) || shard.count > 1, "the only shard holds every case");
}

// Matches the plain way, with a table of which starts of the text each start of the pattern matches.
bool matches_by_table(const std::string& pattern, const std::string& text) {
  std::vector<char> matched(text.size() + 1);
  matched[0] = 1;
  for (const char wanted : pattern) {
    std::vector<char> next(matched.size());
    next[0] = wanted == '*' && matched[0];
    for (std::size_t end = 1; end < next.size(); ++end) {
      next[end] = wanted == '*' ? matched[end] || next[end - 1]
                                : matched[end - 1] && (wanted == '?' || wanted == text[end - 1]);
    }
    matched = std::move(next);
  }
  return matched.back() != 0;
}

void read_glob(const std::string& bytes) {
  constexpr std::size_t kMostBytes = 80;
  const auto [pattern, text] = two_parts(bytes.substr(0, kMostBytes));
  require(glob_match(pattern, text) == matches_by_table(pattern, text), "a glob matches as the table says");
  require(nearest_spelling(pattern, {text, "other"}).has_value(), "some spelling is the nearest");
}

void read_filter(const std::string& bytes) {
  const auto [name, script] = two_parts(bytes);
  const std::string filter = runner::filter_for({{name, {{"n", name}}}}, runner::FilterWidth::params);
  require(flows::setup::is_made_of(filter, "^$()|/._+-"), "a filter holds nothing that a tool could misread");
  const Command command = runner::with_filter(shell_command(script, ""), filter);
  require(runner::takes_filter(command) || command.arguments.back() == script,
          "a script with no filter stays as it is");
}

// The URL is only parsed, and nothing connects to it.
void read_database_url(const std::string& url) {
  store::Address address;
  try {
    address = store::external_address(url);
  } catch (const EnvironmentError& error) {
    throw InputError(kInput, error.what());
  }
  require_equal(store::external_address(address.conninfo).conninfo, address.conninfo,
                "a connection string reads back the same");
}

void read_header(const std::string& text) {
  if (const std::optional<notify::Origin> origin =
          notify::Origin::of(notify::next_page_url(text).value_or(text)))
    require(origin->scheme == "http" || origin->scheme == "https", "an origin is of the web");
  for (const char* name : {"retry-after", "x-ratelimit-reset"}) {
    const notify::HttpReply reply{.status = 429, .headers = {{name, text}, {"x-ratelimit-remaining", "0"}}};
    const Seconds delay = notify::retry_delay(reply, 0, Timestamp()).value();
    require(delay > Seconds(0) && delay <= std::chrono::days(1), "a delay is within a day");
  }
  require(!dashboard::is_allowed_host(text, {}) || text.find_first_of("0123456789:") != npos ||
              lower(text).find("localhost") != npos,
          "only an address or localhost is an allowed host");
}

void read_recipe(const std::string& bytes) {
  const auto [quantization, sparsity] = two_parts(bytes);
  try {
    require(kernels::parse_recipe(quantization, sparsity).quantization == quantization,
            "a recipe keeps its name");
  } catch (const kernels::UnsupportedRecipe& error) {
    throw InputError(kInput, error.what());
  }
}

void read_remote(const std::string& url) {
  const std::string name = repository_in_url(url).value_or("");
  require(std::count(name.begin(), name.end(), '/') <= 1, "a repository's name has at most two parts");
  require(url.starts_with(revision_start(url)), "a revision starts with its start");
}

void read_site_list(const std::string& bytes) {
  const std::set<std::string> entries = dashboard::read_site_list(decode_text(bytes), kInput);
  for (const std::string& entry : entries) {
    const fs::path inside = (fs::path("site") / entry.c_str()).lexically_normal();
    require(*inside.begin() == "site" && inside.has_filename(), "a list names nothing outside the site");
  }
}

}  // namespace

Parsers words_parsers() {
  return {{'e', read_encoding}, {'u', read_units},        {'n', read_number},      {'t', read_tolerance},
          {'d', read_duration}, {'T', read_time},         {'s', read_shard},       {'g', read_glob},
          {'f', read_filter},   {'D', read_database_url}, {'h', read_header},      {'r', read_recipe},
          {'m', read_machine},  {'p', read_ptxas},        {'b', read_build_files}, {'a', read_arguments},
          {'o', read_remote},   {'l', read_site_list}};
}

}  // namespace pawl::fuzz
