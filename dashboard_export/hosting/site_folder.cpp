#include "dashboard_export/hosting/site_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/process/interrupt.h"
#include "core/text/clock.h"
#include "core/text/text.h"
#include "dashboard_export/hosting/site_files.h"
#include "dashboard_export/hosting/site_list.h"

namespace pawl::dashboard {
namespace {

// The list is no hidden file, because uploading an artifact drops hidden files.
constexpr const char* kList = "pawl-site.txt";

FileDescriptor lock_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error))
    throw InputError(folder.string(), "it is a file; name a folder for the site");
  fs::create_directories(folder, error);
  FileDescriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.is_open()) {
    throw EnvironmentError(fmt::format("cannot write {}: {}; choose a writable place", folder.string(),
                                       error ? error.message() : system_error_text()));
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw EnvironmentError(fmt::format("another pawl is writing {}; wait for it to end", folder.string()));
  return lock;
}

}  // namespace

// The data folder gets a new name each time, so that no cache can mix the files of two exports.
SiteFolder::SiteFolder(fs::path root)
    : root_(std::move(root)),
      data_("data/" + sha256_hex(fmt::format("{} {}", format_timestamp(now()), getpid())).substr(0, 12)),
      lock_(lock_folder(root_)),
      old_(read_list()),
      new_{data_, kSourceScript} {
  for (const auto& [name, content] : site_files()) new_.insert(name);
  refuse_what_is_in_the_way();
  const std::string source = fs::exists(root_ / kSourceScript) ? read_text(root_ / kSourceScript) : "";
  for (const std::string& name : old_) {
    if (source == source_script(name) && fs::is_directory(fs::symlink_status(root_ / name))) old_data_ = name;
  }
  // The data folder is listed before it is written, so that the next export clears up after a killed one.
  Paths begun = old_;
  begun.insert(data_);
  write_list(begun);
}

SiteFolder::~SiteFolder() {
  if (keeps_data_) return;
  try {
    remove(data_);
    write_list(old_);
  } catch (const std::exception&) {
    // The list still names what is left.
  }
}

SiteFolder::Paths SiteFolder::read_list() const {
  const fs::path file = root_ / kList;
  if (!fs::exists(fs::symlink_status(file))) return {};
  return read_site_list(fs::is_regular_file(fs::symlink_status(file)) ? read_text(file) : "", file.string());
}

void SiteFolder::write_list(const Paths& paths) const {
  if (paths.empty()) {
    fs::remove(root_ / kList);
  } else {
    write_file(root_ / kList, site_list_text(paths));
  }
}

void SiteFolder::refuse_what_is_in_the_way() const {
  const auto refuse_unless = [&](const std::string& name, fs::file_type allowed) {
    const fs::file_status status = fs::symlink_status(root_ / name);
    if (!fs::exists(status) || status.type() == allowed) return;
    throw InputError(
        (root_ / name).string(),
        "pawl did not write it, and the site needs its name; move it away, or name another folder");
  };
  for (const char* folder : kSiteFolders) refuse_unless(folder, fs::file_type::directory);
  for (const std::string& name : new_)
    refuse_unless(name, old_.contains(name) ? fs::file_type::regular : fs::file_type::not_found);
}

std::size_t SiteFolder::add(const std::string& name, const std::string& json) {
  throw_if_interrupted();
  // The JSON goes into a string, because in an object literal a key such as "__proto__" would set the
  // prototype.
  std::string script = fmt::format("pawlData.receive(\"{}\", '", name);
  script.reserve(2 * script.size() + json.size());
  const auto is_special = [](char byte) { return byte == '\\' || byte == '\'' || byte == '\n'; };
  for (auto rest = json.begin(); rest != json.end();) {
    const auto special = std::find_if(rest, json.end(), is_special);
    script.append(rest, special);
    if (special == json.end()) break;
    if (*special != '\n') script += {'\\', *special};
    rest = special + 1;
  }
  script += "');\n";
  bytes_ += script.size();
  write_file(root_ / data_ / (name + ".js"), script);
  return script.size();
}

std::optional<std::size_t> SiteFolder::keep(const std::string& name) {
  const fs::path old = root_ / old_data_ / (name + ".js");
  if (old_data_.empty() || !fs::is_regular_file(fs::symlink_status(old))) return std::nullopt;
  std::error_code error;
  fs::create_directories(root_ / data_, error);
  fs::create_hard_link(old, root_ / data_ / old.filename(), error);
  if (error) return std::nullopt;
  const std::size_t size = fs::file_size(old);
  bytes_ += size;
  return size;
}

void SiteFolder::publish() {
  Paths both = old_;
  both.insert(new_.begin(), new_.end());
  write_list(both);
  keeps_data_ = true;
  for (const auto& [name, content] : site_files()) {
    write_file(root_ / name, content);
    bytes_ += content.size();
  }
  write_file(root_ / kSourceScript, source_script(data_));
  for (const std::string& name : old_) {
    if (!new_.contains(name)) remove(name);
  }
  write_list(new_);
}

void SiteFolder::remove(const std::string& name) const {
  const fs::path path = root_ / name;
  if (name.starts_with("data/") && fs::is_directory(fs::symlink_status(path))) {
    for (const fs::directory_entry& file : fs::directory_iterator(path)) {
      const fs::path extension = file.path().extension();
      if (file.is_regular_file() && (extension == ".js" || extension == ".part")) fs::remove(file);
    }
  }
  // A folder that still holds something stays.
  std::error_code ignored;
  fs::remove(path, ignored);
  if (name.find('/') != std::string::npos) fs::remove(path.parent_path(), ignored);
}

}  // namespace pawl::dashboard
