// The few SVG elements that the library's plots are made of. Coordinates are whole, so no locale can change them.
#pragma once

#include <cmath>
#include <vector>

#include "runeline/core/image.hpp"
#include "runeline/text/markup.hpp"

namespace runeline::detail {

struct SvgPoint {
    Index x = 0;
    Index y = 0;
};

/// Builds an SVG document. A `style` is attributes, and is not escaped; all text is.
class Svg {
public:
    Svg(Index width, Index height)
        : body_(message(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 )", width, " ", height, R"(" width=")",
                        width, R"(" height=")", height, R"(" font-family="sans-serif" font-size="12">)", "\n")) {
        rectangle({0, 0, width, height}, R"(fill="white")");
    }

    /// Whether this class drew the file that starts so.
    [[nodiscard]] static bool drew(std::string_view start) {
        return start.starts_with(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 )") &&
               start.find(R"( font-family="sans-serif" font-size="12">)"
                          "\n"
                          R"(<rect x="0" y="0" )") < 200;
    }

    /// Draws `box`, with `hint` as its tooltip.
    RUNELINE_COLD void rectangle(const Box& box, std::string_view style, std::string_view hint = {}) {
        body_ +=
            message(R"(<rect x=")", box.x, R"(" y=")", box.y, R"(" width=")", box.width, R"(" height=")", box.height,
                    "\" ", style, hint.empty() ? "/>\n" : "><title>" + escape_markup(hint) + "</title></rect>\n");
    }

    RUNELINE_COLD void line(const std::vector<SvgPoint>& points, std::string_view style) {
        body_ += R"(<polyline fill="none" points=")";
        for (const SvgPoint& point : points) {
            body_ += message(point.x, ",", point.y, " ");
        }
        body_ += message("\" ", style, "/>\n");
    }

    /// Draws `words`, turned clockwise about `at` by `degrees`.
    RUNELINE_COLD void text(const SvgPoint& at, std::string_view words, std::string_view style = {}, int degrees = 0) {
        const std::string turn = message(R"( transform="rotate()", degrees, " ", at.x, " ", at.y, ")\"");
        body_ += message(R"(<text x=")", at.x, R"(" y=")", at.y, "\" ", style, degrees == 0 ? "" : turn, ">",
                         escape_markup(words), "</text>\n");
    }

    [[nodiscard]] std::string finish() const { return body_ + "</svg>\n"; }

private:
    std::string body_;
};

}  // namespace runeline::detail
