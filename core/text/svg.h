// The colours, text and frame that all of pawl's SVG pictures share.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace pawl::svg {

// Colour-blind readers can tell the colours of this palette, by Okabe and Ito, apart.
inline constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                     "#56b4e9", "#d55e00", "#f0e442"};

// Escapes any bytes for use as an element's text.
[[nodiscard]] std::string xml_text(std::string_view text);
[[nodiscard]] std::string text_at(double x, double y, std::string_view text,
                                  std::string_view attributes = "");
// Makes a whole file, with a white background. `title` is plain text, and `body` is markup.
[[nodiscard]] std::string document(double width, double height, std::string_view title,
                                   std::string_view body);

// Whether document() made this text.
[[nodiscard]] bool is_own(std::string_view text);

// Returns the smallest of 1, 2 and 5 times a power of ten that is at least `least`.
[[nodiscard]] double round_step(double least);

}  // namespace pawl::svg
