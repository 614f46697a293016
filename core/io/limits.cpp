#include "core/io/limits.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>

#include "core/results/units.h"

namespace pawl::limits {
namespace {

std::string in_groups(double count) {
  return format_value(std::min(count, std::numeric_limits<double>::max()), "count");
}

}  // namespace

std::string size_text(std::size_t bytes) {
  if (bytes < kMiB) return fmt::format("{} KiB", bytes / kKiB);
  return bytes < kKiB * kMiB ? fmt::format("{} MiB", bytes / kMiB)
                             : fmt::format("{} GiB", bytes / kMiB / kKiB);
}

std::string too_deep() {
  return fmt::format("it is nested more than {} deep, which is the limit; flatten it, or close what is open",
                     kNesting);
}

Excess name_excess(const char* kind, std::size_t bytes) {
  if (bytes <= kNameBytes) return std::nullopt;
  return fmt::format("the name of a {} has {} bytes, and the limit is {}; give it a shorter one", kind,
                     in_groups(static_cast<double>(bytes)), size_text(kNameBytes));
}

Excess case_excess(double cases) {
  if (cases <= kCases) return std::nullopt;
  return fmt::format(
      "there are at least {} cases, and the limit is {}; use fewer, or split them over several runs",
      in_groups(cases), in_groups(kCases));
}

Excess CaseTally::add(double cases, std::size_t bytes_each) {
  cases_ += cases;
  bytes_ += cases * static_cast<double>(bytes_each);
  if (cases_ > kCases || bytes_ <= kAllNamesBytes) return case_excess(cases_);
  return fmt::format(
      "the names and params of the cases come to more than {}, which is the limit; shorten them",
      size_text(kAllNamesBytes));
}

}  // namespace pawl::limits
