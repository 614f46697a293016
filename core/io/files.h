// Whole files, folders, paths and file descriptors.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text/encoding.h"

namespace pawl {

namespace fs = std::filesystem;

// Reads the file through decode_text(); "-" is standard input. Throws InputError.
[[nodiscard]] std::string read_text(const fs::path& file);

// Readers see the old file or the whole new one. Makes missing folders. Throws EnvironmentError.
void write_file(const fs::path& file, std::string_view content);

// Makes a folder, with a .gitignore that hides all of it if it is new or empty. Throws EnvironmentError.
void make_ignored_folder(const fs::path& folder);

// Lists the folder that `path` would be in. Both `path` and the results are relative to `root`.
[[nodiscard]] std::vector<std::string> sibling_files(const fs::path& path, const fs::path& root);

// Whether `path` is `folder` or lies in it, by their names alone.
[[nodiscard]] bool is_below(const fs::path& path, const fs::path& folder);

// Spells a path for a message. A path below the current folder becomes relative.
[[nodiscard]] std::string shown_path(const fs::path& path);

// The folder of the running program.
[[nodiscard]] fs::path program_folder();

// Describes the current errno.
[[nodiscard]] std::string system_error_text();

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  void close();

 private:
  int descriptor_;
};

// Locks the file while the result lives. The result is not open if another process holds the lock.
[[nodiscard]] FileDescriptor try_lock_file(const fs::path& file);

// A private folder, removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace pawl
