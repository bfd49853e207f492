#include "page_printer.hpp"

#include <cmath>

#include "console.hpp"
#include "runeline/models/page_formats.hpp"
#include "runeline/text/field.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

JsonObject json_of_place(const rl::PlacedText& place) {
    JsonObject object;
    object.text("text", place.text).integer("left", std::lround(place.left)).integer("right", std::lround(place.right));
    return object.number("confidence", place.confidence);
}

std::string json_of_hypothesis(const rl::ScoredText& hypothesis) {
    JsonObject object;
    object.text("text", hypothesis.text)
        .number("log_prob", hypothesis.log_prob)
        .number("scorer_score", hypothesis.scorer_score);
    return object.number("score", hypothesis.score()).finish();
}

std::string json_of_corner(const rl::Point& corner) {
    return message('[', std::lround(corner.x), ',', std::lround(corner.y), ']');
}

std::string json_of_line(const Picture& picture, const rl::FoundLine& line) {
    const rl::Reading& reading = line.reading;
    JsonObject object;
    object.text("path", picture.path).text("text", reading.text).number("confidence", reading.confidence);
    if (const auto& free = reading.unconstrained) {
        object.boolean("matched", reading.matched);
        object.raw("unconstrained",
                   JsonObject().text("text", free->text).number("confidence", free->confidence).finish());
    }
    object.raw("hypotheses", json_list(reading.hypotheses, json_of_hypothesis));
    object.raw(
        "words", json_list(reading.words, [&](const rl::PlacedText& word) {
            return json_of_place(word).raw("box", json_list(line.outline_of(word).corners, json_of_corner)).finish();
        }));
    object.raw("characters",
               json_list(reading.characters, [](const auto& character) { return json_of_place(character).finish(); }));
    object.integer("page", picture.page).integer("block", line.block + 1).integer("row", line.row + 1);
    object.raw("box", json_list(line.box.corners, json_of_corner)).number("box_score", line.box.score);
    return object.boolean("upside_down", line.upside_down).boolean("vertical", line.vertical).finish();
}

/// The text ends in a line feed.
void print_whole_lines(std::string_view text) {
    print_result(text.substr(0, text.size() - 1));
}

}  // namespace

PagePrinter::PagePrinter(PageStyle style) : style_(std::move(style)) {
    if (style_.format == "tsv" || style_.format == "hocr") {
        print_whole_lines(style_.format == "tsv" ? std::string(rl::tsv_header) : rl::hocr_header());
    }
}

void PagePrinter::finish() const {
    if (style_.format == "hocr") {
        print_whole_lines(rl::hocr_footer);
    }
}

void PagePrinter::print(const Picture& picture, const rl::Page& page) {
    if (style_.format == "tsv" || style_.format == "hocr") {
        const rl::Index number = style_.names_files ? ++printed_ : picture.page;
        print_whole_lines(style_.format == "tsv" ? rl::tsv_of(page, number) : rl::hocr_of(page, picture.path, number));
    } else if (page.lines.empty() && !style_.by_boxes) {
        print(picture, {page.width, page.height, {rl::FoundLine()}, true});
    } else if (style_.format == "json") {
        for (const rl::FoundLine& line : page.lines) {
            print_result(json_of_line(picture, line));
        }
    } else {
        print_plain(picture, page);
    }
}

void PagePrinter::print_plain(const Picture& picture, const rl::Page& page) const {
    const std::string prefix = style_.names_files ? rl::as_field(picture.path) + "\t" : "";
    std::string row;
    for (auto line = page.lines.begin(); line != page.lines.end(); ++line) {
        const rl::Reading& reading = line->reading;
        if (!reading.matched && reading.unconstrained) {
            print_note(message(picture.name(), ": no match; without the constraint it reads ",
                               rl::in_quotes(reading.unconstrained->text)));
        }
        if (style_.lists_hypotheses) {
            for (const rl::ScoredText& hypothesis : reading.hypotheses) {
                print_result(message(prefix, hypothesis.score(), '\t', hypothesis.text));
            }
        } else if (style_.by_boxes || line + 1 == page.lines.end() || line[1].row != line->row) {
            print_result(prefix + std::exchange(row, "") + reading.text);
        } else {
            row += reading.text + ' ';
        }
    }
}

}  // namespace cli
