// Finds the rows of a loosely cropped line that hold its text, the same on every device.
#pragma once

#include <algorithm>
#include <span>

#include "runeline/ops/preprocessing.hpp"

namespace runeline::detail {

struct MarginPolicy {
    /// A row is inked if its contrast reaches this share of the greatest, and this many grey levels.
    static constexpr float inked_share = 0.4F;
    static constexpr float least_contrast = 8;
    /// Ink of fewer rows is not taken for text.
    static constexpr Index least_text_height = 5;
    /// The margin that is kept is the text's height divided by this.
    static constexpr Index height_per_margin = 8;
    /// Trimming never enlarges the text by more than this factor.
    static constexpr Index greatest_zoom = 12;
};

/// The rows from `top` up to `bottom`.
struct RowRun {
    Index top = 0;
    Index bottom = 0;

    [[nodiscard]] Index height() const { return bottom - top; }
};

/// Tells text from margin by each row's contrast: its lightest pixel's luma less its darkest one's.
class InkedRows {
public:
    explicit InkedRows(std::span<const float> contrasts)
        : contrasts_(contrasts),
          least_((std::max)(MarginPolicy::inked_share * *std::max_element(contrasts.begin(), contrasts.end()),
                            MarginPolicy::least_contrast)) {}

    /// The tallest run of inked rows, with what is near it, such as accents, and every run of half its height. Specks
    /// and the tips of other lines stay outside. Empty if there is no ink.
    [[nodiscard]] RowRun text() const {
        const RowRun tallest = tallest_run();
        RowRun kept = tallest;
        for_each_run([&](const RowRun& run) {
            const Index gap = (std::max)(tallest.top - run.bottom, run.top - tallest.bottom);
            if (3 * gap <= tallest.height() || 2 * run.height() >= tallest.height()) {
                kept = {(std::min)(kept.top, run.top), (std::max)(kept.bottom, run.bottom)};
            }
        });
        return kept;
    }

    /// The runs of at least half the tallest one's height.
    [[nodiscard]] Index bands() const {
        const Index tallest = tallest_run().height();
        Index count = 0;
        for_each_run([&](const RowRun& run) { count += 2 * run.height() >= tallest ? 1 : 0; });
        return count;
    }

private:
    [[nodiscard]] RowRun tallest_run() const {
        RowRun tallest;
        for_each_run([&](const RowRun& run) { tallest = run.height() > tallest.height() ? run : tallest; });
        return tallest;
    }

    template <class Visit>
    void for_each_run(const Visit& visit) const {
        Index top = 0;
        for (Index row = 0; row <= count_of(contrasts_); ++row) {
            if (row == count_of(contrasts_) || contrasts_[to_size(row)] < least_) {
                if (row > top) {
                    visit(RowRun{top, row});
                }
                top = row + 1;
            }
        }
    }

    std::span<const float> contrasts_;
    float least_;
};

/// Keeps an eighth of the text's height on either side. It leaves an image whole if the ink is too low to be text, or
/// if the rest would scale to more than the widest line.
template <class Space>
PitchedImage<Space> without_margins(const PitchedImage<Space>& image, std::span<const float> contrasts,
                                    const Preprocessing& preprocessing) {
    const RowRun text = InkedRows(contrasts).text();
    const Index margin = divide_up(text.height(), MarginPolicy::height_per_margin);
    const RowRun kept{std::max<Index>(text.top - margin, 0), (std::min)(text.bottom + margin, image.height)};
    if (text.height() < MarginPolicy::least_text_height || kept.height() * MarginPolicy::greatest_zoom < image.height ||
        image.width * preprocessing.height > max_line_width * kept.height()) {
        return image;
    }
    return crop(image, {0, kept.top, image.width, kept.height()});
}

}  // namespace runeline::detail
