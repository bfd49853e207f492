// Walks a page's blocks, lines and words, and writes each as a row of TSV or an element of hOCR.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "runeline/core/version.hpp"
#include "runeline/io/detail/text/bidi.hpp"
#include "runeline/models/page_formats.hpp"
#include "runeline/text/markup.hpp"

namespace runeline {
namespace detail {

/// A block, a paragraph, a line or a word, with its parts. Tesseract's levels are 2 to 5.
struct PageElement {
    std::vector<TextBox> boxes;
    std::vector<PageElement> parts;
    const PlacedText* word = nullptr;
};

inline constexpr std::size_t word_level = 5;

/// The blocks.
inline std::vector<PageElement> elements_of(const Page& page) {
    std::vector<PageElement> blocks;
    const FoundLine* last = nullptr;
    for (const FoundLine& line : page.lines) {
        if (confidence_per_character(line.reading) == 0) {
            continue;
        }
        require(!line.reading.words.empty(), "a line has no words; make its recogniser with `positions`");
        if (last == nullptr || last->block != line.block) {
            blocks.emplace_back().parts.emplace_back();
        }
        PageElement& paragraph = blocks.back().parts[0];
        if (paragraph.parts.empty() || last->row != line.row) {
            paragraph.parts.emplace_back();
        }
        for (const PlacedText& word : line.reading.words) {
            const TextBox outline = line.outline_of(word);
            paragraph.parts.back().parts.push_back({{outline}, {}, &word});
            for (PageElement* holder : {&blocks.back(), &paragraph, &paragraph.parts.back()}) {
                holder->boxes.push_back(outline);
            }
        }
        last = &line;
    }
    return blocks;
}

/// `numbers` are those of the page and of the elements that hold these.
inline void append_tsv(const Page& page, const std::vector<PageElement>& elements, std::size_t level,
                       std::array<Index, word_level> numbers, std::string& table) {
    for (const PageElement& element : elements) {
        ++numbers[level - 1];
        const Box box = bounds_of(element.boxes, page.width, page.height);
        table += message(level);
        for (const Index value :
             {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], box.x, box.y, box.width, box.height}) {
            table += message('\t', value);
        }
        std::string text = element.word == nullptr ? "" : element.word->text;
        std::ranges::replace_if(
            text, [](unsigned char byte) { return byte < ' '; }, '?');
        const std::string confidence =
            element.word == nullptr ? "-1" : message(std::round(1e4 * element.word->confidence) / 100);
        table += message('\t', confidence, '\t', text, '\n');
        append_tsv(page, element.parts, level + 1, numbers, table);
    }
}

inline void append_hocr(const Page& page, const std::vector<PageElement>& elements, std::size_t level,
                        Index page_number, std::array<Index, 4>& counts, std::string& html) {
    constexpr std::array<std::array<std::string_view, 3>, 4> names{{{"div", "ocr_carea", "block"},
                                                                    {"p", "ocr_par", "par"},
                                                                    {"span", "ocr_line", "line"},
                                                                    {"span", "ocrx_word", "word"}}};
    const auto& [tag, kind, name] = names[level - 2];
    const std::string indent(level + 1, ' ');
    for (const PageElement& element : elements) {
        const Box box = bounds_of(element.boxes, page.width, page.height);
        html += message(indent, '<', tag, " class='", kind, "' id='", name, '_', page_number, '_', ++counts[level - 2],
                        "' title='bbox ", box.x, ' ', box.y, ' ', box.x + box.width, ' ', box.y + box.height);
        if (const PlacedText* word = element.word) {
            const bool runs_back = std::ranges::any_of(decode_utf8(word->text), is_right_to_left);
            html += message("; x_wconf ", std::lround(100 * word->confidence), runs_back ? "' dir='rtl'>" : "'>",
                            escape_markup(word->text));
        } else {
            html += level + 1 == word_level ? message("; baseline 0 ", -box.height / 4, "; x_size ", box.height, "'>\n")
                                            : "'>\n";
            append_hocr(page, element.parts, level + 1, page_number, counts, html);
            html += indent;
        }
        html += message("</", tag, ">\n");
    }
}

/// hOCR's readers split a title at each semicolon, and end a name at a quotation mark.
inline std::string name_in_title(std::string_view name) {
    std::string safe;
    for (const char byte : name) {
        safe += byte == ';' ? "%3B" : (byte == '"' ? "%22" : std::string(1, byte));
    }
    return escape_markup(safe);
}

}  // namespace detail

RUNELINE_API std::string tsv_of(const Page& page, Index number) {
    std::string table = message("1\t", number, "\t0\t0\t0\t0\t0\t0\t", page.width, '\t', page.height, "\t-1\t\n");
    detail::append_tsv(page, detail::elements_of(page), 2, {number}, table);
    return table;
}

RUNELINE_API std::string hocr_header() {
    return message(R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN"
    "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">
<html xmlns="http://www.w3.org/1999/xhtml">
 <head>
  <title></title>
  <meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>
  <meta name='ocr-system' content='runeline )",
                   version_major, '.', version_minor, '.', version_patch, R"('/>
  <meta name='ocr-capabilities' content='ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf ocrp_dir'/>
 </head>
 <body>
)");
}

RUNELINE_API std::string hocr_of(const Page& page, std::string_view image, Index number) {
    std::string html =
        message("  <div class='ocr_page' id='page_", number, "' title='image \"", detail::name_in_title(image),
                "\"; bbox 0 0 ", page.width, ' ', page.height, "; ppageno ", number - 1, "'>\n");
    std::array<Index, 4> counts{};
    detail::append_hocr(page, detail::elements_of(page), 2, number, counts, html);
    return html + "  </div>\n";
}

}  // namespace runeline
