// Writing a static site into a folder that may hold an older one, and the user's own files.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "core/io/files.h"

namespace pawl::dashboard {

// New data goes to a folder of its own, and one rename switches the pages over to it. Until then, and after
// a failure, the old site stands. A list in the folder says what is pawl's; nothing else is touched.
class SiteFolder {
 public:
  // Throws InputError if something of the user's is in the way.
  explicit SiteFolder(fs::path root);
  SiteFolder(const SiteFolder&) = delete;
  SiteFolder& operator=(const SiteFolder&) = delete;
  ~SiteFolder();

  // Writes a script that hands the document to site/data.js, and returns its size. Threads may call this and
  // keep() at once.
  std::size_t add(const std::string& name, const std::string& json);
  // Takes the old site's document of that name over, if there is one, and returns its size.
  std::optional<std::size_t> keep(const std::string& name);
  void publish();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  using Paths = std::set<std::string>;

  [[nodiscard]] Paths read_list() const;
  void write_list(const Paths& paths) const;
  void refuse_what_is_in_the_way() const;
  void remove(const std::string& name) const;

  fs::path root_;
  std::string data_;  // Relative to the root.
  FileDescriptor lock_;
  Paths old_;
  Paths new_;
  std::string old_data_;  // The data folder that the old pages use, if any.
  std::atomic<std::size_t> bytes_ = 0;
  bool keeps_data_ = false;
};

}  // namespace pawl::dashboard
