#include "runner/python/pip_records.h"

#include "core/text/json.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

// Returns empty text if the file is absent, as an installer need not write RECORD or direct_url.json.
std::string text_of(const fs::path& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) ? read_text(file) : "";
}

// Returns the URL of the local folder that a package came from, or empty text. The URL is decoded, as
// installers differ in which characters they encode.
std::string folder_url_in(std::string direct_url) {
  const std::optional<JsonValue> origin = JsonValue::try_parse(direct_url, "direct_url.json");
  if (!origin || !origin->is_object() || !origin->has("dir_info")) return {};
  const std::optional<JsonValue> url = origin->find("url");
  return url && url->is_text() ? percent_decoded(url->text()) : "";
}

}  // namespace

bool was_installed_from(const fs::path& root, const fs::path& file, const std::string& module) {
  fs::path site = file.filename() == "__init__.py" ? file.parent_path() : file;
  for (std::size_t depth = split(module, '.').size(); depth > 0; --depth) site = site.parent_path();
  const std::string record = "\n" + file.lexically_relative(site).string() + ",";
  const std::string root_url = "file://" + fs::weakly_canonical(root).string() + "/";
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(site, unreadable)) {
    if (entry.path().extension() != ".dist-info") continue;
    const std::string url = folder_url_in(text_of(entry.path() / "direct_url.json")) + "/";
    if (url.starts_with(root_url) && ("\n" + text_of(entry.path() / "RECORD")).find(record) != npos)
      return true;
  }
  return false;
}

}  // namespace pawl::runner
