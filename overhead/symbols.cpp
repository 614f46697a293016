#include "overhead/symbols.h"

#include <algorithm>
#include <array>

#include "core/text/text.h"

namespace pawl::overhead {
namespace {

constexpr std::string_view kDigits = "0123456789";
// A template's name can run to many kilobytes.
constexpr std::size_t kLongestName = 400;
// These suffixes mark a clone in a name that is not demangled, such as "f.isra.0". Other dots stay, as Go's
// names hold them.
constexpr std::array<std::string_view, 10> kCloneKinds{"isra",        "constprop", "part",   "cold",
                                                       "lto_priv",    "llvm",      "__uniq", "localalias",
                                                       "specialized", "_omp_fn"};

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos;
}

std::string_view without_clone_suffix(std::string_view name) {
  name = name.substr(0, name.find(" [clone ."));
  for (std::string_view rest = name;;) {
    const std::size_t dot = rest.rfind('.');
    if (dot == std::string_view::npos) return name;
    const std::string_view suffix = rest.substr(dot + 1);
    rest = rest.substr(0, dot);
    if (std::find(kCloneKinds.begin(), kCloneKinds.end(), suffix) != kCloneKinds.end()) {
      name = rest;
    } else if (!is_number(suffix)) {
      return name;
    }
  }
}

// Replaces each `mark` that digits follow, and those digits.
void drop_numbers(std::string& name, std::string_view mark, std::string_view replacement) {
  for (std::size_t at = name.find(mark); at != std::string::npos; at = name.find(mark, at + 1)) {
    const std::size_t end = std::min(name.find_first_not_of(kDigits, at + mark.size()), name.size());
    if (end > at + mark.size()) name.replace(at, end - at, replacement);
  }
}

}  // namespace

std::string stable_function_name(std::string_view symbol) {
  if (const std::size_t quote = symbol.rfind('\'');
      quote != std::string_view::npos && is_number(symbol.substr(quote + 1))) {
    symbol = symbol.substr(0, quote);
  }
  if (symbol.empty() || symbol.starts_with("0x") || symbol == "???") return "(no symbol)";
  std::string name(without_clone_suffix(symbol.substr(0, symbol.find('@', 1))));
  drop_numbers(name, "#", "");     // GCC's {lambda(int)#2} and {unnamed type#1}
  drop_numbers(name, "$_", "$_");  // Clang's $_12
  if (name.size() <= kLongestName) return name;
  return shorten(name, kLongestName) + sha256_hex(name).substr(0, 8);
}

SourceNames::SourceNames(const fs::path& checkout) {
  // The compiler records the folder either as it was given or with its links resolved.
  std::error_code unresolved;
  for (const fs::path& root : {checkout.lexically_normal(), fs::weakly_canonical(checkout, unresolved)}) {
    if (root.is_absolute()) roots_.push_back(root);
  }
}

SourceFile SourceNames::name(const std::string& path) const {
  if (path.empty() || path == "???") return {};
  const fs::path file = fs::path(path).lexically_normal();
  if (file.is_relative()) return {file.string()};
  for (const fs::path& root : roots_) {
    const fs::path relative = file.lexically_relative(root);
    if (!relative.empty() && *relative.begin() != "..")
      return {.name = relative.string(), .in_project = true};
  }
  return {("…" / file.parent_path().filename() / file.filename()).string()};
}

}  // namespace pawl::overhead
