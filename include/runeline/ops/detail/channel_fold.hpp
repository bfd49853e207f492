// Works a batch-norm into the convolution before it.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runeline/core/index.hpp"

namespace runeline::detail {

/// Per channel, y = x * scale + shift.
class ChannelFold {
public:
    /// Leaves its input as it is.
    explicit ChannelFold(std::size_t channels) : scale_(channels, 1.0), shift_(channels, 0.0) {}

    /// Goes on to normalise.
    void normalise(std::span<const float> mean, std::span<const float> variance, double epsilon) {
        for (std::size_t channel = 0; channel < scale_.size(); ++channel) {
            const double factor = 1 / std::sqrt(variance[channel] + epsilon);
            scale_[channel] *= factor;
            shift_[channel] = (shift_[channel] - mean[channel]) * factor;
        }
    }

    /// Goes on to multiply and add. `bias` may be empty.
    void rescale(std::span<const float> weight, std::span<const float> bias) {
        for (std::size_t channel = 0; channel < scale_.size(); ++channel) {
            scale_[channel] *= weight[channel];
            shift_[channel] = shift_[channel] * weight[channel] + (bias.empty() ? 0 : bias[channel]);
        }
    }

    /// To the elements from `first` on of a bias.
    void apply_to_bias(std::span<float> bias, Index first = 0) const {
        for (float& value : bias) {
            const std::size_t channel = to_size(first++);
            value = static_cast<float>(value * scale_[channel] + shift_[channel]);
        }
    }

    /// To the elements from `first` on of a weight that has `depth` of them for each channel.
    void apply_to_filters(std::span<float> values, Index first, Index depth) const {
        Index channel = first / depth;
        Index left = depth - first % depth;
        for (float& value : values) {
            value = static_cast<float>(value * scale_[to_size(channel)]);
            if (--left == 0) {
                ++channel;
                left = depth;
            }
        }
    }

private:
    std::vector<double> scale_;
    std::vector<double> shift_;
};

}  // namespace runeline::detail
