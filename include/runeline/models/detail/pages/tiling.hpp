// Shrinks a picture, and makes its line map tile by tile.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runeline/models/detail/pages/line_cores.hpp"
#include "runeline/models/detail/pages/line_search.hpp"
#include "runeline/models/line_map.hpp"

namespace runeline::detail {

/// Each pixel is the mean of a square of `factor` pixels. Squares at the edges repeat the last row or column.
inline Image shrunk(const ImageView& picture, Index factor) {
    const Index channels = channels_of(picture.format);
    Image result = Image::filled(divide_up(picture.width, factor), divide_up(picture.height, factor), picture.format);
    std::vector<std::uint32_t> sums(to_size(picture.width * channels));
    const float weight = 1 / static_cast<float>(factor * factor);
    for (Index y = 0; y < result.height; ++y) {
        std::fill(sums.begin(), sums.end(), 0U);
        for (Index row = y * factor; row < (y + 1) * factor; ++row) {
            std::transform(sums.begin(), sums.end(), picture.row((std::min)(row, picture.height - 1)), sums.begin(),
                           std::plus());
        }
        for (Index x = 0; x < result.width; ++x) {
            for (Index channel = 0; channel < channels; ++channel) {
                std::uint32_t sum = 0;
                for (Index column = x * factor; column < (x + 1) * factor; ++column) {
                    sum += sums[to_size((std::min)(column, picture.width - 1) * channels + channel)];
                }
                result.row(y)[x * channels + channel] = static_cast<std::uint8_t>(static_cast<float>(sum) * weight);
            }
        }
    }
    return result;
}

/// A picture as the network sees it: perhaps transposed, with a faint contrast raised, and amid its own border's
/// colour.
class TileSource {
public:
    TileSource(const ImageView& picture, bool is_transposed)
        : picture_(picture),
          channels_(channels_of(picture.format)),
          width_(is_transposed ? picture.height : picture.width),
          height_(is_transposed ? picture.width : picture.height),
          across_(is_transposed ? picture.row(1) - picture.row(0) : channels_),
          down_(is_transposed ? channels_ : picture.row(1) - picture.row(0)) {
        choose_levels();
        choose_surround();
    }

    [[nodiscard]] Index width() const { return width_; }
    [[nodiscard]] Index height() const { return height_; }

    /// Writes the RGB pixels of `place`, row by row.
    void fill(const Box& place, std::span<float> tile) const {
        const std::array<Index, 3> channel{offset_of(0), offset_of(1), offset_of(2)};
        float* target = tile.data();
        for (Index y = place.y; y < place.y + place.height; ++y) {
            const Index inside = y < height_ ? (std::min)(place.width, width_ - place.x) : 0;
            for (Index x = 0; x < place.width; ++x) {
                const std::uint8_t* pixel =
                    x < inside ? picture_.data + y * down_ + (place.x + x) * across_ : surround_.data();
                for (std::size_t colour = 0; colour < 3; ++colour) {
                    *target++ = levels_[colour][pixel[channel[colour]]];
                }
            }
        }
    }

private:
    [[nodiscard]] Index offset_of(Index colour) const {
        return channels_ == 1 ? 0 : (picture_.format == PixelFormat::rgb ? colour : 2 - colour);
    }

    void choose_levels() {
        constexpr float ample_contrast = 128;
        constexpr float least_contrast = 6;
        std::array<std::uint8_t, 3> darkest{255, 255, 255};
        std::array<std::uint8_t, 3> lightest{};
        float contrast = least_contrast;
        for (Index y = 0; y < picture_.height && contrast < ample_contrast; ++y) {
            for (std::size_t colour = 0; colour < 3; ++colour) {
                const std::uint8_t* row = picture_.row(y) + offset_of(static_cast<Index>(colour));
                for (Index x = 0; x < picture_.width; ++x) {
                    darkest[colour] = (std::min)(darkest[colour], row[x * channels_]);
                    lightest[colour] = (std::max)(lightest[colour], row[x * channels_]);
                }
                contrast = (std::max)(contrast, static_cast<float>(lightest[colour] - darkest[colour]));
            }
        }
        const float gain = (std::max)(ample_contrast / contrast, 1.0F);
        for (std::size_t colour = 0; colour < 3; ++colour) {
            const float middle = gain > 1 ? static_cast<float>(darkest[colour] + lightest[colour]) / 2 : 127.5F;
            for (std::size_t level = 0; level < 256; ++level) {
                levels_[colour][level] = (static_cast<float>(level) - middle) * gain / 127.5F;
            }
        }
    }

    /// The median of the last row and column, which the surround touches.
    void choose_surround() {
        std::vector<std::uint8_t> border(to_size(width_ + height_));
        for (Index channel = 0; channel < channels_; ++channel) {
            for (Index place = 0; place < width_ + height_; ++place) {
                const Index x = (std::min)(place, width_ - 1);
                const Index y = place < width_ ? height_ - 1 : place - width_;
                border[to_size(place)] = picture_.data[y * down_ + x * across_ + channel];
            }
            const auto median = border.begin() + count_of(border) / 2;
            std::nth_element(border.begin(), median, border.end());
            surround_[to_size(channel)] = *median;
        }
    }

    ImageView picture_;
    Index channels_;
    Index width_;
    Index height_;
    /// The bytes to the next pixel in each direction.
    Index across_;
    Index down_;
    std::array<std::array<float, 256>, 3> levels_{};
    std::array<std::uint8_t, 3> surround_{};
};

/// Tiles of one length along one side of a picture, of which each owns what its neighbours' margins leave.
struct TileSpacing {
    Index extent;
    Index length;

    /// The fewest tiles of at most `longest`, each as short as that number allows.
    static TileSpacing even(Index extent, Index longest) {
        using Policy = LineSearchPolicy;
        const Index count = TileSpacing{extent, longest / Policy::tile_granule * Policy::tile_granule}.count();
        const Index covered = extent + (count - 1) * 2 * Policy::tile_margin;
        return {extent, round_up(divide_up(covered, count), Policy::tile_granule)};
    }

    [[nodiscard]] Index step() const { return length - 2 * LineSearchPolicy::tile_margin; }
    [[nodiscard]] Index count() const { return extent <= length ? 1 : 1 + divide_up(extent - length, step()); }

    /// The first and the end of a tile's own cells, counted from its start.
    [[nodiscard]] std::pair<Index, Index> own_cells(Index tile) const {
        const Index end = tile + 1 == count() ? extent - tile * step() : length - LineSearchPolicy::tile_margin;
        return {tile == 0 ? 0 : LineSearchPolicy::tile_margin / 4, divide_up(end, 4)};
    }
};

inline CoreMap map_in_tiles(const TileSource& source, const MapTile& map_tile) {
    const auto columns = TileSpacing::even(source.width(), LineSearchPolicy::most_tile_width);
    const auto rows = TileSpacing::even(source.height(), LineSearchPolicy::most_tile_pixels / columns.length);
    const Index height = rows.length;
    CoreMap cores(divide_up(source.width(), 4), divide_up(source.height(), 4));
    std::vector<float> tile(to_size(3 * height * columns.length));
    for (Index index = 0; index < rows.count() * columns.count(); ++index) {
        const Index left = index % columns.count() * columns.step();
        const Index top = index / columns.count() * rows.step();
        source.fill({left, top, columns.length, height}, tile);
        const View<const float> map =
            map_tile({tile.data(), {1, 3, height, columns.length}, {count_of(tile), 1, 3 * columns.length, 3}});
        const auto [first_x, end_x] = columns.own_cells(index % columns.count());
        const auto [first_y, end_y] = rows.own_cells(index / columns.count());
        for (Index y = first_y; y < end_y; ++y) {
            for (Index x = first_x; x < end_x; ++x) {
                cores.set(left / 4 + x, top / 4 + y,
                          [&](LineMapChannel channel) { return map(0, static_cast<Index>(channel), y, x); });
            }
        }
    }
    return cores;
}

}  // namespace runeline::detail
