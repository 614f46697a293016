// The most that pawl takes of any input. docs/formats.md has the same figures.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace pawl::limits {

inline constexpr std::size_t kKiB = std::size_t{1} << 10;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;

inline constexpr std::size_t kFileBytes = 1024 * kMiB;
// A pipe's size is known only once it has been read and kept, which must not take long.
inline constexpr std::size_t kPipeBytes = 256 * kMiB;
inline constexpr std::size_t kYamlBytes = 512 * kKiB;
inline constexpr std::size_t kNesting = 64;
// kYamlValues and kYamlTextBytes count what an alias stands for each time that it is used.
inline constexpr std::size_t kYamlValues = 100'000;
inline constexpr std::size_t kYamlTextBytes = 16 * kMiB;
// This limit is for a case's name with its params, and for any other name.
inline constexpr std::size_t kNameBytes = 64 * kKiB;
inline constexpr std::size_t kAllNamesBytes = 256 * kMiB;
inline constexpr std::size_t kCases = 200'000;
// At a second each, this many cases would fill a job of six hours.
inline constexpr std::size_t kModelCases = 20'000;

// What to tell the user, if a limit is passed. The caller knows the place.
using Excess = std::optional<std::string>;

// Gives "64 KiB" or "1 GiB".
[[nodiscard]] std::string size_text(std::size_t bytes);

[[nodiscard]] std::string too_deep();
// `kind` is such as "metric".
[[nodiscard]] Excess name_excess(const char* kind, std::size_t bytes);
[[nodiscard]] Excess case_excess(double cases);

// Returns the length of a case's label without making the label.
template <typename Params>
[[nodiscard]] std::size_t label_bytes(const std::string& name, const Params& params) {
  std::size_t bytes = name.size() + (params.empty() ? 0 : 1);
  for (const auto& [key, value] : params) bytes += key.size() + value.size() + 2;
  return bytes;
}

// Counts the cases of one run before they are made, as a short text can stand for very many.
class CaseTally {
 public:
  // `bytes_each` is the size of one case's name and params.
  [[nodiscard]] Excess add(double cases, std::size_t bytes_each);

 private:
  double cases_ = 0;
  double bytes_ = 0;
};

}  // namespace pawl::limits
