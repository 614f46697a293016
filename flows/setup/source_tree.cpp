#include "flows/setup/source_tree.h"

#include <algorithm>

#include "core/error.h"
#include "core/process/process.h"
#include "core/text/text.h"

namespace pawl::flows::setup {
namespace {

constexpr std::uintmax_t kLargestSource = 1 << 20;

std::vector<std::string> known_to_git(const fs::path& root) {
  const Output listed = capture(
      {.arguments = {"git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"}, .folder = root});
  if (!listed.exit.ok()) throw EnvironmentError("git cannot list the files:\n" + last_lines(listed.err, 5));
  return split(listed.out, '\0');
}

std::vector<std::string> on_disk(const fs::path& root) {
  std::vector<std::string> files;
  fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied);
  for (; entry != fs::end(entry); ++entry) {
    if (is_foreign(entry->path().filename())) entry.disable_recursion_pending();
    files.push_back(entry->path().lexically_relative(root));
  }
  return files;
}

}  // namespace

bool is_foreign(const fs::path& folder_name) {
  static const std::vector<std::string> kNames{
      "3rdparty",      "_deps",    "build",       "deps",        "extern",     "external", "node_modules",
      "site-packages", "testdata", "third-party", "third_party", "thirdparty", "vendor"};
  const std::string name = lower(folder_name.string());
  return name.starts_with('.') || contains(kNames, name);
}

SourceTree::SourceTree(fs::path root, Listing listing) : root_(std::move(root)) {
  for (const std::string& file : listing == Listing::by_git ? known_to_git(root_) : on_disk(root_)) {
    const fs::path folder = fs::path(file).parent_path();
    if (!file.empty() && printable(file) == file && std::none_of(folder.begin(), folder.end(), is_foreign))
      files_.insert(file);
  }
}

std::string SourceTree::text_of(const fs::path& file) const {
  std::error_code error;
  if (fs::file_size(root_ / file, error) > kLargestSource || error) return "";
  try {
    return read_text(root_ / file);
  } catch (const InputError&) {
    return "";
  }
}

std::vector<fs::path> SourceTree::above(const fs::path& file, const std::string& name) const {
  std::vector<fs::path> found;
  for (fs::path folder = file; !folder.empty();) {
    folder = folder.parent_path();
    if (files_.contains(folder / name)) found.push_back(folder / name);
  }
  return found;
}

}  // namespace pawl::flows::setup
