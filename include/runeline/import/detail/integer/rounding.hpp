// Works out the parameters of 8-bit operations from float ones.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "runeline/import/detail/graph/tensor.hpp"
#include "runeline/ops/integer.hpp"

namespace runeline::detail {

/// What the codes of a value stand for: real = (code - zero) * scale, by channel.
struct CodeGrid {
    std::vector<float> scales;
    std::vector<float> zeros;

    static CodeGrid uniform(Index channels, float scale, float zero) {
        return {std::vector(to_size(channels), scale), std::vector(to_size(channels), zero)};
    }

    [[nodiscard]] float low(std::size_t channel) const { return -zeros[channel] * scales[channel]; }
    [[nodiscard]] float high(std::size_t channel) const { return (largest_code - zeros[channel]) * scales[channel]; }

    void append(const CodeGrid& other) {
        scales.insert(scales.end(), other.scales.begin(), other.scales.end());
        zeros.insert(zeros.end(), other.zeros.begin(), other.zeros.end());
    }

    friend bool operator==(const CodeGrid&, const CodeGrid&) = default;
};

inline RealReader reader_of_values(std::vector<float> values) {
    return Reals::of(std::move(values))->read;
}

inline float largest_magnitude(std::span<const float> values) {
    float largest = 0;
    for (const float value : values) {
        largest = (std::max)(largest, std::abs(value));
    }
    return largest;
}

/// The fewest equal steps from 0 to the largest weight on which all of them lie, if that is at most 255.
RUNELINE_COLD inline std::optional<float> steps_of_grid(std::span<const float> weights) {
    const float largest = largest_magnitude(weights);
    for (int count = 1; count <= 255; ++count) {
        const auto is_on_step = [&](float weight) {
            const float steps = weight / largest * static_cast<float>(count);
            return weight == 0 || std::abs(steps - std::round(steps)) < 1e-3F;
        };
        if (std::all_of(weights.begin(), weights.end(), is_on_step)) {
            return static_cast<float>(count);
        }
    }
    return std::nullopt;
}

/// Whether each of the rows of a weight was made from 8-bit numbers.
RUNELINE_COLD inline bool lies_on_grids(std::span<const float> weight, Index rows) {
    const std::size_t depth = weight.size() / to_size(rows);
    for (std::size_t first = 0; first < weight.size(); first += depth) {
        if (!steps_of_grid(weight.subspan(first, depth))) {
            return false;
        }
    }
    return true;
}

/// A weight's rows as bytes, each with a scale of its own.
class IntegerWeight {
public:
    /// Rounds one more row, and leaves in it what the rounding lost. A row that was made from bytes gets them back.
    RUNELINE_COLD void add_row(std::span<float> row) {
        const float largest = largest_magnitude(row);
        const float exact = steps_of_grid(row).value_or(127);
        const bool fits = exact <= 127 || (exact == 128 && *std::max_element(row.begin(), row.end()) < largest);
        const float scale = (std::max)(largest / (fits ? exact : 127), (std::numeric_limits<float>::min)());
        for (float& weight : row) {
            const float steps = lesser(greater(-128.0F, std::round(weight / scale)), 127.0F);
            bytes_->push_back(static_cast<std::int8_t>(steps));
            weight -= steps * scale;
        }
        scales.push_back(scale);
    }

    [[nodiscard]] RealReader reader() const {
        return [bytes = bytes_](Index first, std::span<float> values) {
            std::copy_n(bytes->data() + first, values.size(), values.data());
        };
    }

    std::vector<float> scales;

private:
    std::shared_ptr<std::vector<std::int8_t>> bytes_ = std::make_shared<std::vector<std::int8_t>>();
};

/// A `Requantization` that applies `activation` to sum * multiplier + bias, and gives codes on `grid` or else floats.
class FoldedRequantization {
public:
    FoldedRequantization(const Activation& activation, const std::optional<CodeGrid>& grid)
        : activation_(activation), grid_(grid) {
        const bool clamps = activation.function == Function::relu || activation.function == Function::relu6;
        form = {clamps ? Function::identity : activation.function, activation.slope,
                grid ? DataType::uint8 : DataType::float32};
    }

    RUNELINE_COLD void add_channel(double multiplier, double bias) {
        const std::size_t channel = tables_[0].size();
        const double unit = grid_ ? grid_->scales[channel] : 1;
        const double factor = activation_.scale / unit;
        const double shift = activation_.shift / unit + (grid_ ? grid_->zeros[channel] : 0);
        const bool from_zero = activation_.function == Function::relu || activation_.function == Function::relu6;
        const double one_end = from_zero ? shift : -std::copysign(INFINITY, factor);
        const double other_end =
            activation_.function == Function::relu6 ? 6 * factor + shift : std::copysign(INFINITY, factor);
        const std::array<double, 6> values{form.activates() ? multiplier : multiplier * factor,
                                           form.activates() ? bias : bias * factor + shift,
                                           (std::min)(one_end, other_end),
                                           (std::max)(one_end, other_end),
                                           factor,
                                           shift};
        constexpr double most = (std::numeric_limits<float>::max)();
        for (std::size_t table = 0; table < values.size(); ++table) {
            tables_[table].push_back(static_cast<float>(std::clamp(values[table], -most, most)));
        }
    }

    [[nodiscard]] RUNELINE_COLD std::vector<RealReader> after(std::vector<RealReader> readers) const {
        for (std::size_t table = 0; table < (form.activates() ? tables_.size() : Requantization::factor); ++table) {
            readers.push_back(reader_of_values(tables_[table]));
        }
        return readers;
    }

    Requantization form;

private:
    Activation activation_;
    const std::optional<CodeGrid>& grid_;
    std::array<std::vector<float>, 6> tables_;
};

}  // namespace runeline::detail
