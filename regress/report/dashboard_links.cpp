#include "regress/report/dashboard_links.h"

#include <fmt/core.h>

#include "core/git/repository.h"
#include "core/text/text.h"

namespace pawl::report {

std::string public_id(const SeriesId& series) {
  constexpr std::size_t kIdDigits = 16;
  std::string text = std::to_string(series.id.version);
  const auto add = [&](const std::string& part) { text += fmt::format(" {}:{}", part.size(), part); };
  add(series.hardware);
  add(series.metric);
  add(series.id.name);
  for (const auto& [name, value] : series.id.params) {
    add(name);
    add(value);
  }
  return sha256_hex(text).substr(0, kIdDigits);
}

std::string series_url(const std::string& site, const SeriesId& series) {
  return site.empty() ? "" : fmt::format("{}#/series/{}", site, public_id(series));
}

std::string source_url(const std::string& repository, const std::string& commit, const std::string& file,
                       int line) {
  if (repository.empty() || !is_full_hash(commit) || file.find("..") != npos) return {};
  return fmt::format("{}/blob/{}/{}#L{}", repository, commit, replaced(percent_encoded(file), "%2F", "/"),
                     line);
}

std::string comparison_url(const std::string& site, const std::string& base, const std::string& head) {
  if (site.empty() || !is_full_hash(base) || !is_full_hash(head) || base == head) return {};
  return fmt::format("{}#/compare?base={}&head={}", site, base, head);
}

}  // namespace pawl::report
