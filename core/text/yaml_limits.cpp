#include "core/text/yaml_limits.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>
#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

#include "core/error.h"
#include "core/io/limits.h"
#include "core/results/units.h"

namespace pawl {
namespace {

// The size that a value has once its aliases are written out.
struct YamlSize {
  std::size_t values = 0;
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

class YamlSizeCheck : public YAML::EventHandler {
 public:
  explicit YamlSizeCheck(std::string source_name) : source_name_(std::move(source_name)) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray ',' or '?', yaml-cpp finds an empty document for ever.
    if (mark.pos == document_start_) throw YAML::ParserException(mark, "unexpected character");
    document_start_ = mark.pos;
    anchored_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add_whole(mark, {1}, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add_whole(mark, {1, tag.size() + value.size()}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      fail(mark, "this alias stands for a value that holds it; write the value out");
    add_whole(mark, found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YAML::anchor_t anchor;
    YamlSize before;  // The totals at the collection's start.
    std::size_t inner_depth = 0;
  };

  void count(const YAML::Mark& mark, const YamlSize& size) {
    constexpr const char* kRemedy = "which is the limit; use fewer aliases, and globs in place of long lists";
    total_.values += size.values;
    total_.bytes += size.bytes;
    if (open_.size() + size.depth > limits::kNesting) fail(mark, limits::too_deep());
    if (total_.values > limits::kYamlValues) {
      fail(mark, fmt::format("with its aliases written out, it has more than {} values, {}",
                             format_value(limits::kYamlValues, "count"), kRemedy));
    }
    if (total_.bytes > limits::kYamlTextBytes) {
      fail(mark, fmt::format("with its aliases written out, it is larger than {}, {}",
                             limits::size_text(limits::kYamlTextBytes), kRemedy));
    }
  }

  void remember(const YamlSize& size, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = size;
    if (!open_.empty()) open_.back().inner_depth = std::max(open_.back().inner_depth, size.depth);
  }

  void add_whole(const YAML::Mark& mark, const YamlSize& size, YAML::anchor_t anchor) {
    count(mark, size);
    remember(size, anchor);
  }

  void open(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    const YamlSize before = total_;
    count(mark, {1, tag.size(), 1});
    open_.push_back({anchor, before});
  }

  void close() {
    const Collection closed = open_.back();
    open_.pop_back();
    remember(
        {total_.values - closed.before.values, total_.bytes - closed.before.bytes, closed.inner_depth + 1},
        closed.anchor);
  }

  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& message) const {
    throw InputError(fmt::format("{}:{}", source_name_, mark.line + 1), message);
  }

  std::string source_name_;
  int document_start_ = -1;
  YamlSize total_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlSize> anchored_;  // A value enters only once it has ended.
};

}  // namespace

void check_yaml_limits(const std::string& text, const std::string& source_name) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (YamlSizeCheck check(source_name); parser.HandleNextDocument(check);) {
  }
}

}  // namespace pawl
