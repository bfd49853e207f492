// Samples a picture between its pixels, along a straight run of points.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "runeline/core/image.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail {

/// Keys' cubic filter with OpenCV's sharpness, at its 32 phases between two pixels.
struct CubicFilter {
    static constexpr unsigned phase_bits = 5;
    static constexpr std::size_t phases = std::size_t{1} << phase_bits;

    /// The weights of the four pixels around a position.
    using Taps = std::array<float, 4>;

    static constexpr float weight_at(float away) {
        return away <= 1 ? (1.25F * away - 2.25F) * away * away + 1 : -0.75F * (away - 1) * (away - 2) * (away - 2);
    }

    static constexpr std::array<Taps, phases> all_taps() {
        std::array<Taps, phases> all{};
        for (std::size_t phase = 0; phase < phases; ++phase) {
            const float past = static_cast<float>(phase) / phases;
            all[phase] = {weight_at(1 + past), weight_at(past), weight_at(1 - past), weight_at(2 - past)};
        }
        return all;
    }
};

inline constexpr std::array<CubicFilter::Taps, CubicFilter::phases> cubic_taps = CubicFilter::all_taps();

/// A coordinate within 2^30 of zero that advances in equal steps, in fixed point.
class CubicPosition {
public:
    CubicPosition(double start, double step)
        : value_(fixed(start + offset + 0.5 / CubicFilter::phases)), step_(fixed(step)) {}

    void advance() { value_ += step_; }

    /// The first of the four pixels.
    [[nodiscard]] Index first() const { return static_cast<Index>(value_ >> fraction_bits) - offset - 1; }

    [[nodiscard]] const CubicFilter::Taps& taps() const {
        return cubic_taps[(value_ >> (fraction_bits - CubicFilter::phase_bits)) % CubicFilter::phases];
    }

private:
    static constexpr unsigned fraction_bits = 30;
    static constexpr Index offset = Index{1} << 30U;

    static std::uint64_t fixed(double value) {
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(value * (1U << fraction_bits)));
    }

    std::uint64_t value_;
    std::uint64_t step_;
};

/// Writes `count` pixels, from the points that `x` and `y` step through. Pixels past an edge repeat it.
template <std::size_t Channels>
struct SampleCubic {
    template <class V>
    RUNELINE_INLINE static void run(ImageView image, CubicPosition x, CubicPosition y, Index count,
                                    std::uint8_t* pixel) {
        for (Index index = 0; index < count; ++index, x.advance(), y.advance()) {
            const Columns columns = blend_rows<V>(image, x.first(), y);
            const CubicFilter::Taps across = x.taps();
            unrolled<Channels>([&](auto channel) RUNELINE_INLINE_LAMBDA {
                const float* column = &columns[channel];
                const float sum = (across[0] * column[0] + across[1] * column[Channels]) +
                                  (across[2] * column[2 * Channels] + across[3] * column[3 * Channels]);
                // NOLINTNEXTLINE(bugprone-incorrect-roundings): only negative sums round wrongly, and they become 0.
                *pixel++ = static_cast<std::uint8_t>(std::clamp(static_cast<int>(sum + 0.5F), 0, 255));
            });
        }
    }

private:
    /// The levels of four pixels, and room for the rest of a vector.
    using Levels = std::array<std::uint8_t, max_vector_width>;
    using Columns = std::array<float, max_vector_width>;

    template <class V>
    RUNELINE_INLINE static Columns blend_rows(const ImageView& image, Index left, const CubicPosition& y) {
        const bool is_inside = left >= 0 && (image.width - left) * Index{Channels} >= max_vector_width;
        std::array<Levels, 4> edges;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read.
        std::array<const std::uint8_t*, 4> rows{};
        unrolled<4>([&](auto tap) RUNELINE_INLINE_LAMBDA {
            const std::uint8_t* row = image.row(std::clamp<Index>(y.first() + Index{tap}, 0, image.height - 1));
            rows[tap] = is_inside ? row + left * Index{Channels} : copy_at_edge(row, left, image.width, edges[tap]);
        });
        const CubicFilter::Taps& down = y.taps();
        Columns columns{};
        unrolled<(4 * Channels + V::width - 1) / V::width>([&](auto part) RUNELINE_INLINE_LAMBDA {
            V sum = 0.0F;
            unrolled<4>([&](auto tap) RUNELINE_INLINE_LAMBDA {
                sum = multiply_add(V(down[tap]), V::load_bytes(rows[tap] + part * V::width), sum);
            });
            sum.store(&columns[part * V::width]);
        });
        return columns;
    }

    static const std::uint8_t* copy_at_edge(const std::uint8_t* row, Index left, Index width, Levels& levels) {
        levels = {};
        for (std::size_t tap = 0; tap < 4; ++tap) {
            const Index column = std::clamp<Index>(left + static_cast<Index>(tap), 0, width - 1);
            std::memcpy(&levels[tap * Channels], row + to_size(column) * Channels, Channels);
        }
        return levels.data();
    }
};

}  // namespace runeline::detail
