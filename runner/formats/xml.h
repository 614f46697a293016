// Reads XML reports into a small tree of elements.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "runner/formats/result_text.h"

namespace pawl::runner {

struct XmlElement {
  std::string name;
  std::size_t line = 0;
  TextMap attributes;
  std::string text;
  std::vector<XmlElement> children;

  // An absent attribute is empty, and an absent child is null.
  [[nodiscard]] std::string attribute(const std::string& key) const;
  [[nodiscard]] const XmlElement* child(const std::string& wanted) const;
};

// Finds the outermost elements that are named in `roots`, wherever they stand among a log's lines. Throws
// InputError.
[[nodiscard]] std::vector<XmlElement> xml_documents_in(const ResultText& source,
                                                       const std::vector<std::string>& roots);

}  // namespace pawl::runner
