// Endless labelled lines, from a source of text and some fonts.
#pragma once

#include <filesystem>
#include <vector>

#include "runeline/data/font.hpp"
#include "runeline/data/synthetic_lines.hpp"
#include "runeline/data/text_source.hpp"

namespace runeline {

/// Whether synthetic lines look like print, like captchas or like photographs of signs.
enum class LineLook { print, captcha, photo };

/// Makes an endless source of labelled lines, drawn in some fonts. A text that the fonts cannot draw is replaced by
/// another.
/// @throws FileError if a font cannot be read, InvalidInput if none is a text font.
SyntheticLines synthesize(const TextSource& text, std::vector<std::filesystem::path> fonts,
                          LineLook look = LineLook::print);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/synthesis.ipp"
#endif
