#include "core/text/did_you_mean.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <numeric>

#include "core/text/text.h"

namespace pawl {
namespace {

constexpr std::size_t kMostChoicesListed = 12;
constexpr std::size_t kLongestWordCompared = 200;

// Counts the insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_spelling(std::string_view word,
                                            const std::vector<std::string>& candidates) {
  const std::string wanted = lower(word.substr(0, kLongestWordCompared));
  std::optional<std::string> best;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    const std::string folded = lower(candidate.substr(0, kLongestWordCompared));
    // A word that was only cut short is nearer than its missing letters suggest.
    const bool cut_short = wanted.size() >= 3 && folded.starts_with(wanted);
    const std::size_t edits = edit_distance(wanted, folded);
    const std::size_t distance = cut_short ? std::min<std::size_t>(edits, 2) : edits;
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

bool is_near_miss(std::string_view word, std::string_view known) {
  const std::size_t allowed = known.size() <= 2 ? 0 : known.size() <= 7 ? 1 : 2;
  return edit_distance(lower(word.substr(0, kLongestWordCompared)), lower(known)) <= allowed;
}

std::string suggestion_or(std::string_view word, const std::vector<std::string>& candidates,
                          const std::string& otherwise) {
  const std::optional<std::string> nearest = nearest_spelling(word, candidates);
  return nearest && is_near_miss(word, *nearest) ? fmt::format("did you mean '{}'?", *nearest) : otherwise;
}

std::string unknown_word(std::string_view kind, std::string_view word,
                         const std::vector<std::string>& candidates) {
  std::string message = fmt::format("unknown {} '{}'", kind, shorten(word, kLongestWordCompared));
  const std::optional<std::string> nearest = nearest_spelling(word, candidates);
  if (!nearest) return message + "; there are none to choose from";
  message += fmt::format("; did you mean '{}'?", *nearest);
  if (candidates.size() > 1 && candidates.size() <= kMostChoicesListed) {
    message += fmt::format(" (choose from: {})", join(candidates, ", "));
  }
  return message;
}

std::size_t choose_word(std::string_view kind, std::string_view word, const std::vector<std::string>& words,
                        const std::string& place) {
  const auto found = std::find(words.begin(), words.end(), lower(trim(word)));
  if (found == words.end()) throw InputError(place, unknown_word(kind, word, words));
  return found - words.begin();
}

}  // namespace pawl
