#include "flows/history/maintenance.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>

#include "core/io/log.h"
#include "core/io/output_file.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"
#include "regress/report/prune_report.h"
#include "regress/store/admin/backup.h"
#include "regress/store/session.h"

namespace pawl::flows {
namespace {

void require_store(const Project& project, std::string_view verb) {
  if (project.has_store()) return;
  throw InputError(
      fmt::format("there is no store in {} to {}; set PAWL_HOME or PAWL_DATABASE_URL to where it is",
                  shown_path(project.store_home), verb));
}

void refuse_in_pull_request(const store::StoreLocation& location, std::string_view verb) {
  if (!location.url || location.may_migrate) return;
  throw EnvironmentError(
      fmt::format("a pull request's job never migrates, restores or prunes a shared database; run `pawl db "
                  "{}` outside one",
                  verb));
}

std::string describe_rows(store::RowCounts counts) {
  return fmt::format("{}, {} and {} of {}", count_of(counts["runs"], "run"),
                     count_of(counts["measurements"], "measurement"), count_of(counts["alerts"], "alert"),
                     count_of(counts["projects"], "project"));
}

class DumpInput {
 public:
  explicit DumpInput(const fs::path& file)
      : name_(file == "-" ? "standard input" : file.string()),
        input_(file == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!input_.is_open()) fail();
    if (isatty(input_.get()) == 1) throw InputError(name_, "it is a terminal; name a dump's file");
  }

  // A file that can be read twice is checked first, so that a bad dump does not even create a store.
  store::DumpReader checked_reader() {
    const off_t start = lseek(input_.get(), 0, SEEK_CUR);
    store::DumpReader first = reader();
    store::require_restorable(first, store::built_in_migrations());
    if (start < 0) return first;
    first.finish();
    if (lseek(input_.get(), start, SEEK_SET) < 0) fail();
    return reader();
  }

 private:
  store::DumpReader reader() {
    return {[this](char* buffer, std::size_t size) -> std::size_t {
              while (true) {
                throw_if_interrupted();
                const ssize_t count = read(input_.get(), buffer, size);
                if (count >= 0) return count;
                if (errno != EINTR) fail();
              }
            },
            name_};
  }

  [[noreturn]] void fail() const {
    throw InputError(fmt::format("cannot read {}: {}; check the path", name_, system_error_text()));
  }

  std::string name_;
  FileDescriptor input_;
};

}  // namespace

void dump_to_file(const Project& project, const fs::path& file) {
  if (file == "-" && isatty(STDOUT_FILENO) == 1)
    throw InputError("pawl db dump", "a dump is binary, so name a file or send it down a pipe");
  require_store(project, "dump");
  store::Session session(project.store_location());
  OutputFile output = file == "-" ? OutputFile::standard_output() : OutputFile(file);
  const store::RowCounts counts = store::dump_store(session.database, store::built_in_migrations(),
                                                    [&](std::string_view bytes) { output.write(bytes); });
  output.finish();
  inform(fmt::format("dumped {} from {}", describe_rows(counts), session.database.address().description));
}

void restore_from_file(const Project& project, const fs::path& file) {
  const store::StoreLocation location = project.store_location();
  refuse_in_pull_request(location, "restore");
  DumpInput input(file);
  store::DumpReader dump = input.checked_reader();
  store::Session session(location);
  const std::vector<store::Migration>& migrations = store::built_in_migrations();
  const store::RowCounts counts = store::restore_store(session.database, migrations, dump);
  inform(fmt::format("restored {} to {}", describe_rows(counts), session.database.address().description));
  if (const int dumped = dump.header().schema_version; dumped < static_cast<int>(migrations.size()))
    inform(fmt::format("migrated them from schema version {} to {}", dumped, migrations.size()));
}

void migrate_store(const Project& project, bool dry_run) {
  const store::StoreLocation location = project.store_location();
  if (!dry_run) refuse_in_pull_request(location, "migrate");
  require_store(project, "migrate");
  store::Session session(location);
  const store::Address& address = session.database.address();
  const std::vector<store::Migration>& migrations = store::built_in_migrations();
  const int known = static_cast<int>(migrations.size());
  int found = 0;
  if (dry_run) {
    store::Transaction look(session.database, store::Access::read);
    found = store::checked_version(look, address, known);
  } else {
    found = store::migrate(session.database, migrations);
  }
  if (found == known) {
    inform(fmt::format("{} needs no migration: it has schema version {}", address.description, found));
  } else if (found == 0) {
    inform(fmt::format("{} pawl's tables in {}, at schema version {}", dry_run ? "would create" : "created",
                       address.description, known));
  } else {
    inform(fmt::format("{} {} from schema version {} to {}", dry_run ? "would migrate" : "migrated",
                       address.description, found, known));
  }
}

std::string prune_store(const Project& project, const store::PruneRules& rules, bool all_projects,
                        Format format) {
  store::StoreLocation location = project.store_location();
  if (!rules.dry_run) refuse_in_pull_request(location, "prune");
  require_store(project, "prune");
  location.may_migrate = false;
  store::Store store(location);
  std::vector<std::string> names = store.projects();
  if (!all_projects && !names.empty()) {
    // Reading falls back on the store's only project, but deleting must never guess.
    if (!contains(names, project.name))
      throw InputError("--project", unknown_word("project", project.name, names));
    names = {project.name};
  }
  std::vector<store::PrunedRun> pruned;
  for (const std::string& name : names) {
    const std::vector<store::PrunedRun> of_project = store::prune_project(store, name, rules);
    inform(name + ": " + report::summarise_pruning(of_project, rules.dry_run));
    pruned.insert(pruned.end(), of_project.begin(), of_project.end());
  }
  if (names.empty()) inform("the store is empty");
  try {
    if (!rules.dry_run && !pruned.empty()) store::reclaim_space(store);
  } catch (const EnvironmentError& error) {
    warn(fmt::format("the rows are gone, but their space is not yet free: {}", error.what()));
  }
  return report::render_pruning(pruned, format);
}

}  // namespace pawl::flows
