// Any picture in, text out: one line, or a page of them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runeline/models/page_layout.hpp"

namespace runeline {

/// What a picture says.
struct Page {
    /// The picture's size in pixels.
    Index width = 0;
    Index height = 0;
    /// In reading order.
    std::vector<FoundLine> lines = {};
    /// Whether the picture was read as one line. That line's box is all of it, and its text may be empty.
    bool is_one_line = false;
    /// The boxes that gave no text, or too little confidence.
    Index left_out = 0;

    /// Each row's lines with a space between them, and a line feed between rows.
    [[nodiscard]] std::string text() const;
};

/// The page of a picture that has been read as one line.
Page page_of_line(const ImageView& picture, Reading reading);

/// Whether a picture is taken for one line, for a page, or for whichever reads better.
enum class Layout { automatic, line, page };

/// The settings of a `PageReader`.
struct PageOptions {
    Layout layout = Layout::automatic;
    /// For the boxes that the finder gives.
    PictureOptions boxes = {};
    /// A picture in which the finder sees nothing has no text, unless it reads as a line with this confidence per
    /// character. 0 suits a recogniser of what the finder does not know, such as handwriting.
    double min_unseen_confidence = 0.8;
    /// The stage that sorts a page's lines, and numbers their blocks and rows.
    std::function<void(std::vector<FoundLine>&)> arrange = arrange_in_columns;
};

/// Reads a picture of one line or of many, whichever way up it is. A picture that reads well as one line is not
/// searched for more. Use one per thread.
class PageReader {
public:
    /// Gives a reading for each picture of a line, as `std::ref` of a `Recognizer` does.
    using ReadLines = std::function<std::vector<Reading>(std::span<const ImageView>)>;
    /// Gives the boxes of a picture's lines, as `std::ref` of a `LineFinder` or a `TextFinder` does.
    using FindLines = std::function<std::vector<TextBox>(const ImageView&)>;

    /// @throws InvalidInput if a stage is empty or a confidence is not from 0 to 1.
    PageReader(ReadLines read, FindLines find, PageOptions options = {});

    /// Reads one picture.
    /// @throws InvalidInput if it is empty, and whatever a stage throws.
    Page operator()(const ImageView& picture) const;

    /// Reads each picture as it would be read alone. Those that are one line share batches.
    std::vector<Page> operator()(std::span<const ImageView> pictures) const;

private:
    [[nodiscard]] Page read_page(const ImageView& picture, std::span<const TextBox> boxes) const;
    [[nodiscard]] Page better_of_line_and_page(const ImageView& picture, const Page& line) const;

    ReadLines read_;
    FindLines find_;
    PageOptions options_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/pages/page_reader.ipp"
#endif
