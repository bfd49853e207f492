// Two changes that make a line's picture easier to read: taking off a frame, and darkening faint ink.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runeline/models/detail/pages/line_or_page.hpp"

namespace runeline::detail {

struct RetouchingPolicy {
    /// Grey levels that differ by less are one colour.
    static constexpr int least_difference = 24;
    /// A frame's inner edge has this share of its pixels in another colour, which leaves room for round corners.
    static constexpr double edge_share = 0.8;
    /// What is narrower than this many times its height may be one square letter.
    static constexpr Index least_frame_aspect = 2;
    /// A line with less confidence per character is read again, with its ink darkened by this gamma.
    static constexpr double sure_confidence = 0.92;
    static constexpr double gamma = 2.5;
};

/// Finds what lies within a plain surround or a ruled frame, as the face of a button or a plate does.
class FrameSearch {
public:
    explicit FrameSearch(const ImageView& picture) : picture_(picture), inside_{0, 0, picture.width, picture.height} {
        for (int depth = 0; depth < 2; ++depth) {
            const Box outside = inside_;
            if (!step_inwards()) {
                inside_ = outside;
                break;
            }
        }
    }

    [[nodiscard]] const Box& inside() const { return inside_; }

private:
    [[nodiscard]] int level_at(Index x, Index y) const {
        return fixed_point_luma(picture_.row(y) + x * channels_of(picture_.format), picture_.format) / 1024;
    }

    /// The share of a side's pixels that differ from `ground`. The sides are left, top, right and bottom.
    [[nodiscard]] double share_apart(int side, int ground) const {
        const Index length = side % 2 == 0 ? inside_.height : inside_.width;
        const Index x = inside_.x + (side == 2 ? inside_.width - 1 : 0);
        const Index y = inside_.y + (side == 3 ? inside_.height - 1 : 0);
        Index apart = 0;
        for (Index along = 0; along < length; ++along) {
            const int level = side % 2 == 0 ? level_at(x, y + along) : level_at(x + along, y);
            apart += std::abs(level - ground) >= RetouchingPolicy::least_difference ? 1 : 0;
        }
        return static_cast<double>(apart) / static_cast<double>(length);
    }

    /// Peels off the corner's colour, and says whether that has bared four edges of another.
    bool step_inwards() {
        const int ground = level_at(inside_.x, inside_.y);
        for (int side = 0; side < 4; ++side) {
            Index& extent = side % 2 == 0 ? inside_.width : inside_.height;
            for (; extent > 1 && share_apart(side, ground) == 0; --extent) {
                (side % 2 == 0 ? inside_.x : inside_.y) += side < 2 ? 1 : 0;
            }
        }
        for (int side = 0; side < 4; ++side) {
            if (share_apart(side, ground) < RetouchingPolicy::edge_share) {
                return false;
            }
        }
        return inside_.height >= 8 && inside_.width >= RetouchingPolicy::least_frame_aspect * inside_.height;
    }

    ImageView picture_;
    Box inside_;
};

/// The positions are columns of the whole pictures.
inline std::vector<Reading> read_within_frames(std::span<const ImageView> pictures, const PageReader::ReadLines& read) {
    std::vector<ImageView> faces;
    std::vector<double> lefts;
    for (const ImageView& picture : pictures) {
        const Box inside = FrameSearch(picture).inside();
        faces.push_back(crop(picture, inside));
        lefts.push_back(static_cast<double>(inside.x));
    }
    std::vector<Reading> readings = read(faces);
    for (std::size_t index = 0; index < pictures.size(); ++index) {
        move_positions(readings.at(index), 1, lefts[index]);
    }
    return readings;
}

/// The ground is the end of the range that the mean lies nearer to.
inline Image with_stronger_ink(const ImageView& line) {
    Image result = Image::filled(line.width, line.height, line.format);
    for (Index y = 0; y < line.height; ++y) {
        std::copy_n(line.row(y), line.width * channels_of(line.format), result.row(y));
    }
    const auto [darkest, lightest] = std::ranges::minmax(result.pixels);
    const double range = (std::max)(lightest - darkest, 1);
    const double mean = static_cast<double>(std::reduce(result.pixels.begin(), result.pixels.end(), Index{0})) /
                        static_cast<double>(result.pixels.size());
    const bool has_light_ground = 2 * mean >= darkest + lightest;
    std::array<std::uint8_t, 256> levels{};
    for (std::size_t level = darkest; level <= lightest; ++level) {
        const double light = static_cast<double>(level - darkest) / range;
        const double ground = std::pow(has_light_ground ? light : 1 - light, RetouchingPolicy::gamma);
        levels[level] = static_cast<std::uint8_t>(255 * (has_light_ground ? ground : 1 - ground));
    }
    std::ranges::for_each(result.pixels, [&](std::uint8_t& level) { level = levels[level]; });
    return result;
}

/// Reads each doubtful line again with stronger ink, as a till's faint print needs, and keeps the surer reading.
inline std::vector<Reading> read_with_second_look(std::span<const ImageView> lines, const PageReader::ReadLines& read) {
    std::vector<Reading> readings = read(lines);
    std::vector<Image> stronger;
    std::vector<Reading*> doubtful;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (confidence_per_character(readings.at(index)) < RetouchingPolicy::sure_confidence) {
            stronger.push_back(with_stronger_ink(lines[index]));
            doubtful.push_back(&readings[index]);
        }
    }
    if (!doubtful.empty()) {
        const std::vector<Reading> again = read(std::vector<ImageView>(stronger.begin(), stronger.end()));
        for (std::size_t index = 0; index < doubtful.size(); ++index) {
            if (confidence_per_character(again.at(index)) > confidence_per_character(*doubtful[index])) {
                *doubtful[index] = again[index];
            }
        }
    }
    return readings;
}

}  // namespace runeline::detail
