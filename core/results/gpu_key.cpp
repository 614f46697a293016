#include "core/results/gpu_key.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>
#include <regex>

#include "core/text/text.h"

namespace pawl {
namespace {

// These are the sizes, in GiB, of NVIDIA's cards and of their slices.
constexpr std::array kNominalSizes{1,  2,  3,  4,  5,  6,  8,  10, 11,  12,  16,  18,  20,  24,
                                   32, 36, 40, 48, 64, 72, 80, 96, 128, 141, 144, 180, 192, 288};

std::string slug(const std::string& text) {
  std::string spaced = lower(text);
  std::replace_if(
      spaced.begin(), spaced.end(),
      [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "nvidia"; });
  return join(words, "-");
}

int nominal_size(int reported) {
  const auto* const found = std::ranges::lower_bound(kNominalSizes, reported);
  return found == kNominalSizes.end() || reported == 0 ? reported : *found;
}

struct KeyParts {
  std::string board;
  int gibibytes = 0;
  std::string slice;

  [[nodiscard]] std::string with(int size) const { return fmt::format("{}-{}gib{}", board, size, slice); }
};

// The board must be named like one of NVIDIA's, as a name from --hardware may end in a size too.
std::optional<KeyParts> parts_of_key(const std::string& key) {
  constexpr std::size_t kLongestKey = 128;
  if (key.size() > kLongestKey || key.find("gib") == npos) return std::nullopt;
  static const std::regex pattern(
      R"(((?:geforce|grid|quadro|rtx|tesla|titan|[a-z]{1,2}\d+[a-z]?)(?:-.*)?)-([1-9]\d{0,3})gib(-mig-.*)?)");
  std::smatch parts;
  if (!std::regex_match(key, parts, pattern)) return std::nullopt;
  return KeyParts{parts[1], std::stoi(parts[2]), parts[3]};
}

}  // namespace

std::string GpuIdentity::key() const {
  // The driver appends a slice to the model's name, where NVML does not.
  const std::string board = mig.empty() ? model : model.substr(0, model.find(" MIG "));
  return nominal_key(fmt::format("{}-{:.0f}gib{}", slug(board), std::ceil(memory_bytes / 0x1p30),
                                 mig.empty() ? "" : "-mig-" + slug(mig)));
}

std::string nominal_key(const std::string& key) {
  const std::optional<KeyParts> parts = parts_of_key(key);
  return parts ? parts->with(nominal_size(parts->gibibytes)) : key;
}

std::vector<std::string> reported_keys(const std::string& key) {
  std::vector<std::string> keys;
  if (const std::optional<KeyParts> parts = parts_of_key(key)) {
    for (int size = parts->gibibytes - 1; nominal_size(size) == parts->gibibytes; --size)
      keys.push_back(parts->with(size));
  }
  return keys;
}

}  // namespace pawl
