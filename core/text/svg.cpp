#include "core/text/svg.h"

#include <fmt/core.h>
#include <cmath>

#include "core/text/text.h"

namespace pawl::svg {

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    escaped += byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : std::string(1, byte);
    // U+FFFE and U+FFFF are valid UTF-8, but not XML. They become U+FFFD.
    if (escaped.ends_with("\xEF\xBF\xBE") || escaped.ends_with("\xEF\xBF\xBF")) escaped.back() = '\xBD';
  }
  return escaped;
}

std::string text_at(double x, double y, std::string_view text, std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, xml_text(text));
}

std::string document(double width, double height, std::string_view title, std::string_view body) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n<title>{2}</title>\n"
      "<rect width='{0}' height='{1}' fill='#fff'/>\n{3}</svg>\n",
      width, height, xml_text(title), body);
}

bool is_own(std::string_view text) {
  return text.starts_with("<svg ") &&
         text.find("font-family='sans-serif' font-size='12' fill='#222'>") != text.npos;
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace pawl::svg
