// Endless pieces of pages with the boxes of their lines, to train a detector on.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "runeline/core/image.hpp"
#include "runeline/core/outline.hpp"
#include "runeline/data/text_source.hpp"

namespace runeline {

/// A piece of a page in RGB. Its lines lean by up to 22 degrees, and may run over its edges.
struct LabelledPage {
    Image image;
    /// Each from its first ink to its last, and from 0.85 em above the baseline to 0.27 em below.
    std::vector<TextBox> lines;
};

/// Draws one piece. The same key gives the same piece. One thread uses it at a time.
using PageGenerator = std::function<LabelledPage(RandomKey)>;

/// Makes square pieces of screenshots, scans, receipts and signs: columns and tables of text with an em of 7 to 60
/// pixels, among rules, pictures and bar codes. It draws only scripts that need no shaping.
/// @throws FileError if a font cannot be read, InvalidInput if none is a text font or `side` is not from 32 to 4096.
PageGenerator synthesize_pages(const TextSource& text, const std::vector<std::filesystem::path>& fonts, Index side);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/synthetic_pages.ipp"
#endif
