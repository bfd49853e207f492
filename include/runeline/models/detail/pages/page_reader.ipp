// Joins the stages that read a picture.
#pragma once

#include <utility>
#include <vector>

#include "runeline/models/detail/pages/orientation.hpp"
#include "runeline/models/detail/pages/retouching.hpp"
#include "runeline/models/detail/pages/stacked_rows.hpp"
#include "runeline/models/page_reader.hpp"

namespace runeline {

RUNELINE_API std::string Page::text() const {
    std::string all;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        all += index == 0 ? "" : (lines[index].row == lines[index - 1].row ? " " : "\n");
        all += lines[index].reading.text;
    }
    return all;
}

RUNELINE_API Page page_of_line(const ImageView& picture, Reading reading) {
    const TextBox whole = detail::outline_of({0, 0, picture.width, picture.height});
    return {picture.width, picture.height, {{whole, std::move(reading)}}, true};
}

RUNELINE_API PageReader::PageReader(ReadLines read, FindLines find, PageOptions options)
    : read_(std::move(read)), find_(std::move(find)), options_(std::move(options)) {
    require(read_ && find_ && options_.arrange, "a page reader needs a recogniser, a finder and a layout stage");
    for (const double confidence : {options_.boxes.min_confidence, options_.min_unseen_confidence}) {
        require(confidence >= 0 && confidence <= 1, "a confidence must be from 0 to 1, got ", confidence);
    }
}

RUNELINE_API Page PageReader::operator()(const ImageView& picture) const {
    return std::move((*this)(std::span(&picture, 1))[0]);
}

RUNELINE_API std::vector<Page> PageReader::operator()(std::span<const ImageView> pictures) const {
    std::ranges::for_each(pictures, detail::check_image<>);
    std::vector<Reading> readings;
    if (options_.layout != Layout::page) {
        readings = options_.layout == Layout::line ? read_(pictures) : detail::read_within_frames(pictures, read_);
    }
    std::vector<Page> pages;
    for (const ImageView& picture : pictures) {
        if (options_.layout == Layout::page) {
            pages.push_back(read_page(picture, find_(picture)));
            continue;
        }
        Page line = page_of_line(picture, std::move(readings.at(pages.size())));
        const bool is_line =
            options_.layout == Layout::line || detail::is_surely_one_line(picture, line.lines[0].reading);
        pages.push_back(is_line ? std::move(line) : better_of_line_and_page(picture, line));
    }
    return pages;
}

RUNELINE_API Page PageReader::read_page(const ImageView& picture, std::span<const TextBox> boxes) const {
    Page page{picture.width, picture.height, detail::oriented_lines(picture, boxes, read_)};
    const auto read = [&](std::span<const ImageView> lines) { return detail::read_with_second_look(lines, read_); };
    detail::read_lines_of(picture, page.lines, read, options_.boxes);
    page.left_out = detail::count_of(boxes) - detail::count_of(page.lines);
    options_.arrange(page.lines);
    return page;
}

RUNELINE_API Page PageReader::better_of_line_and_page(const ImageView& picture, const Page& line) const {
    const std::vector<TextBox> boxes = find_(picture);
    const Reading& whole = line.lines[0].reading;
    Page page = read_page(picture, boxes);
    if (whole.unconstrained && boxes.size() >= 2 && boxes.size() <= detail::most_stacked_boxes) {
        Page stacked{picture.width, picture.height, {detail::read_stacked(picture, boxes, read_)}};
        if (detail::evidence_of(stacked) > detail::evidence_of(page)) {
            page = std::move(stacked);
        }
    }
    if (!page.lines.empty()) {
        return detail::reads_better_as_page(page, line) ? page : line;
    }
    // A few boxes that all miss a constraint are reported as one line that misses it.
    const bool has_line =
        (boxes.size() == 1 && 3 * detail::height_of(boxes[0]) > static_cast<double>(picture.height)) ||
        (whole.unconstrained && !boxes.empty() && boxes.size() <= detail::most_stacked_boxes);
    const Reading seen = detail::free_reading(whole);
    const bool is_believed = detail::confidence_per_character(seen) >= options_.min_unseen_confidence &&
                             (options_.min_unseen_confidence == 0 || detail::character_count(seen) > 2);
    return has_line || is_believed ? line : page;
}

}  // namespace runeline
