#include "overhead/probe_log.h"

#include <fstream>

#include "core/text/text.h"
#include "overhead/addresses.h"
#include "preload/probe.h"

namespace pawl::overhead {
namespace {

struct Entry {
  probe::Record record;
  std::vector<std::uint64_t> addresses;
};

// A process that was killed may leave a last record that is cut short.
std::vector<Entry> read_entries(const fs::path& file) {
  constexpr std::uint32_t kMostAddresses = 4096;
  std::ifstream log(file, std::ios::binary);
  const auto read = [&](void* into, std::size_t size) {
    return static_cast<bool>(log.read(static_cast<char*>(into), static_cast<std::streamsize>(size)));
  };
  std::vector<Entry> entries;
  for (Entry entry; read(&entry.record, sizeof entry.record) && entry.record.depth <= kMostAddresses;) {
    entry.addresses.resize(entry.record.depth);
    if (!read(entry.addresses.data(), entry.addresses.size() * sizeof(std::uint64_t))) break;
    const bool extends_last = entry.record.kind == probe::Kind::thread;
    if (!extends_last) {
      entries.push_back(entry);
    } else if (!entries.empty() && entries.back().record.kind == probe::Kind::time) {
      // The waiting thread's stack stays below the busy one's, as it shows who asked for the work.
      entries.back().addresses.insert(entries.back().addresses.begin(), entry.addresses.begin(),
                                      entry.addresses.end());
    }
  }
  return entries;
}

AddressFrames frames_of(const std::vector<Entry>& entries, const fs::path& log, const SourceNames& sources,
                        const std::optional<PythonFrames>& python_frames) {
  AddressFrames frames;
  AddressFrames in_python;
  for (const Entry& entry : entries) {
    for (const std::uint64_t address : entry.addresses)
      ((address & probe::kPythonCode) == 0 ? frames : in_python)[address];
  }
  std::vector<std::string> left_out{"libpawl-*"};
  if (python_frames) left_out.insert(left_out.end(), {"python", "python3*", "libpython3*"});
  name_addresses(frames, log.string() + probe::kMapsSuffix, sources, left_out);
  for (auto& [address, own] : in_python) {
    const std::uint64_t code = address % (std::uint64_t{1} << probe::kAddressBits);
    if (!python_frames || !python_frames->contains(code)) continue;
    const Frame& function = python_frames->at(code);
    const auto line = static_cast<int>(address >> probe::kAddressBits & probe::kLastLine);
    frames[address] = {{function.name, sources.name(function.file).name, std::max(line, function.line)}};
  }
  return frames;
}

// Adds stacks of addresses to stacks of frames.
class StackAdder {
 public:
  StackAdder(const AddressFrames& frames, Stacks& stacks) : frames_(frames), stacks_(stacks) {}

  void add(const Entry& entry, std::uint64_t cost) {
    Stacks::Stack stack;
    for (auto address = entry.addresses.rbegin(); address != entry.addresses.rend(); ++address) {
      const auto [known, is_new] = indexes_.try_emplace(*address);
      if (const auto found = frames_.find(*address); is_new && found != frames_.end()) {
        for (const Frame& frame : found->second) known->second.push_back(stacks_.index_of(frame));
      }
      stack.insert(stack.end(), known->second.begin(), known->second.end());
    }
    // A shell that waits for a program would count that program's time again.
    static const std::vector<std::string> kWaiting{"*wait4", "*waitpid", "*waitid", "*sigsuspend"};
    if (stack.empty() || !any_glob_matches(kWaiting, stacks_.frames()[stack.back()].name))
      stacks_.add(stack, static_cast<double>(cost));
  }

 private:
  const AddressFrames& frames_;
  Stacks& stacks_;
  std::map<std::uint64_t, Stacks::Stack> indexes_;
};

}  // namespace

Probed take_probe_log(const fs::path& folder, const fs::path& root,
                      const std::optional<PythonFrames>& python_frames) {
  const SourceNames sources(root);
  Probed probed;
  Heap heap;
  bool has_heap = false;
  for (const std::string& name : sibling_files({}, folder)) {
    if (name.ends_with(probe::kMapsSuffix)) continue;
    const std::vector<Entry> entries = read_entries(folder / name);
    const AddressFrames frames = frames_of(entries, folder / name, sources, python_frames);
    fs::remove(folder / name);
    StackAdder time(frames, probed.time);
    StackAdder by_count(frames, heap.by_count);
    StackAdder by_bytes(frames, heap.by_bytes);
    for (const Entry& entry : entries) {
      const probe::Record& record = entry.record;
      if (record.kind == probe::Kind::time) {
        time.add(entry, record.count);
      } else if (record.kind == probe::Kind::allocation) {
        by_count.add(entry, record.count);
        by_bytes.add(entry, record.bytes);
      } else {
        has_heap = true;
        heap.allocations += static_cast<double>(record.count);
        heap.peak_bytes = std::max(heap.peak_bytes, static_cast<double>(record.bytes));
      }
    }
  }
  if (has_heap) probed.heap = std::move(heap);
  return probed;
}

}  // namespace pawl::overhead
