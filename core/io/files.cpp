#include "core/io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.h"
#include "core/io/out_of_memory.h"
#include "core/io/output_file.h"
#include "core/io/read_file.h"

namespace pawl {
namespace {

EnvironmentError cannot_write(const fs::path& path, const std::string& cause) {
  return EnvironmentError(
      fmt::format("cannot write {}: {}; choose a writable place with free space", path.string(), cause));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw cannot_write(folder, error.message());
}

}  // namespace

std::string read_text(const fs::path& file) {
  const ReadingInput reading(file.native());
  return decode_text(read_bytes(file));
}

void write_file(const fs::path& file, std::string_view content) {
  make_folder(file.parent_path());
  OutputFile output(file);
  output.write(content);
  output.publish();
}

void make_ignored_folder(const fs::path& folder) {
  make_folder(folder);
  std::error_code ignored;
  if (fs::is_empty(folder, ignored)) write_file(folder / ".gitignore", "*\n");
}

std::vector<std::string> sibling_files(const fs::path& path, const fs::path& root) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / path.parent_path(), absent)) {
    names.push_back(path.parent_path() / entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_below(const fs::path& path, const fs::path& folder) {
  const std::string& text = path.native();
  const std::size_t size = folder.native().size();
  return size > 0 && text.starts_with(folder.native()) &&
         (text.size() == size || text[size] == '/' || text[size - 1] == '/');
}

std::string shown_path(const fs::path& path) {
  const fs::path relative = path.lexically_normal().lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? path.lexically_normal() : relative;
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::string system_error_text() { return std::generic_category().message(errno); }

void FileDescriptor::close() {
  if (is_open()) ::close(std::exchange(descriptor_, -1));
}

FileDescriptor try_lock_file(const fs::path& file) {
  FileDescriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.is_open() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw cannot_write(file, system_error_text());
  return FileDescriptor();
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = (fs::absolute(error ? "/tmp" : parent) / "pawl-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw cannot_write(pattern, system_error_text());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace pawl
