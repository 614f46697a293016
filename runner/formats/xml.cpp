#include "runner/formats/xml.h"

#include <expat.h>
#include <fmt/core.h>
#include <algorithm>
#include <memory>

#include "core/io/limits.h"
#include "core/io/out_of_memory.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

// Expat gets the text in pieces, because it copies what it is given, and more documents may follow this one.
// The pieces grow, because Expat reads an unfinished tag again with each piece.
constexpr std::size_t kFirstPieceBytes = limits::kKiB;
constexpr std::size_t kLargestPieceBytes = 64 * limits::kMiB;

// The parser starts at the root element, so no declaration of an encoding or of entities reaches it.
class Parser {
 public:
  explicit Parser(std::size_t first_line) : first_line_(first_line) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), open, close);
    XML_SetCharacterDataHandler(parser_.get(), add_text);
  }

  // Reads one element from the start of `text`, and removes it from there.
  XmlElement parse(std::string_view& text, const ResultText& source) {
    for (std::size_t at = 0; at < text.size() && length_ == 0;) {
      const std::string_view piece = text.substr(at, std::clamp(at, kFirstPieceBytes, kLargestPieceBytes));
      at += piece.size();
      const bool is_last = at == text.size();
      if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0) !=
          XML_STATUS_OK)
        break;
    }
    const XML_Error error = XML_GetErrorCode(parser_.get());
    if (error == XML_ERROR_NO_MEMORY) throw_out_of_memory();
    if (open_.size() > limits::kNesting) source.fail(line(), limits::too_deep());
    if (length_ == 0 && (error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN ||
                         error == XML_ERROR_PARTIAL_CHAR))
      source.fail_as_cut(line(), "the XML does");
    if (length_ == 0) {
      source.fail(line(), fmt::format("not valid XML ({}); keep the benchmarks' own output out of the report",
                                      XML_ErrorString(error)));
    }
    text.remove_prefix(length_);
    return std::move(open_.front());
  }

 private:
  [[nodiscard]] std::size_t line() const { return first_line_ + XML_GetCurrentLineNumber(parser_.get()) - 1; }

  static void open(void* data, const char* name, const char** attributes) {
    auto& self = *static_cast<Parser*>(data);
    XmlElement& element = self.open_.emplace_back(XmlElement{name, self.line()});
    for (; *attributes != nullptr; attributes += 2) element.attributes[attributes[0]] = attributes[1];
    if (self.open_.size() > limits::kNesting) XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  static void close(void* data, const char* /*name*/) {
    auto& self = *static_cast<Parser*>(data);
    XML_Parser parser = self.parser_.get();
    if (self.open_.size() == 1) {
      self.length_ = XML_GetCurrentByteIndex(parser) + XML_GetCurrentByteCount(parser);
      XML_StopParser(parser, XML_FALSE);
    } else if (self.open_.size() <= limits::kNesting) {
      self.open_[self.open_.size() - 2].children.push_back(std::move(self.open_.back()));
      self.open_.pop_back();
    }
  }

  static void add_text(void* data, const char* text, int length) {
    static_cast<Parser*>(data)->open_.back().text.append(text, length);
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree};
  std::size_t first_line_;
  std::vector<XmlElement> open_;
  std::size_t length_ = 0;  // The root element's length, once it has ended.
};

std::size_t find_root(std::string_view text, const std::vector<std::string>& roots) {
  for (std::size_t at = text.find('<'); at != npos; at = text.find('<', at + 1)) {
    for (const std::string& root : roots) {
      const std::string_view tag = text.substr(at + 1, root.size() + 1);
      if (tag.size() > root.size() && tag.starts_with(root) &&
          std::string_view(" \t\n>").find(tag.back()) != npos)
        return at;
    }
  }
  return npos;
}

}  // namespace

std::string XmlElement::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : found->second;
}

const XmlElement* XmlElement::child(const std::string& wanted) const {
  const auto found = std::ranges::find(children, wanted, &XmlElement::name);
  return found == children.end() ? nullptr : &*found;
}

std::vector<XmlElement> xml_documents_in(const ResultText& source, const std::vector<std::string>& roots) {
  std::vector<XmlElement> documents;
  std::string_view text = source.text();
  std::size_t line = 1;
  for (std::size_t start = find_root(text, roots); start != npos; start = find_root(text, roots)) {
    line += line_at(text, start) - 1;
    text.remove_prefix(start);
    const std::string_view before = text;
    documents.push_back(Parser(line).parse(text, source));
    line += line_at(before, before.size() - text.size()) - 1;
  }
  return documents;
}

}  // namespace pawl::runner
