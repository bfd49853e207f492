// Pages as Tesseract's table of words, and as hOCR.
#pragma once

#include <string>
#include <string_view>

#include "runeline/models/page_reader.hpp"

namespace runeline {

/// The first line of Tesseract's TSV.
inline constexpr std::string_view tsv_header =
    "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\tleft\ttop\twidth\theight\tconf\ttext\n";

/// The rows of a page, its blocks, their paragraphs, lines and words. Each block is one paragraph, and each row one
/// line.
/// @param number the page's, from 1.
/// @throws InvalidInput if a line has no words, since its recogniser lacked `RecognizerOptions::positions`.
std::string tsv_of(const Page& page, Index number = 1);

/// What an hOCR document has before its pages.
std::string hocr_header();

/// A page's element, with those of its blocks, paragraphs, lines and words.
/// @param image the picture's name.
/// @throws InvalidInput as `tsv_of` does.
std::string hocr_of(const Page& page, std::string_view image, Index number = 1);

/// What an hOCR document has after its pages.
inline constexpr std::string_view hocr_footer = " </body>\n</html>\n";

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/pages/page_formats.ipp"
#endif
