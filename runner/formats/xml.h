// As much of XML as reports need.
#pragma once

#include <string>
#include <string_view>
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

  // Empty, or null, if there is none.
  [[nodiscard]] std::string attribute(const std::string& key) const;
  [[nodiscard]] const XmlElement* child(std::string_view wanted) const;
};

// The outermost elements with one of these names, wherever they stand among a log's lines. Throws InputError.
[[nodiscard]] std::vector<XmlElement> xml_documents_in(const ResultText& source,
                                                       const std::vector<std::string>& roots);

}  // namespace pawl::runner
