// The batch normalisation of cuDNN's stand-in. It refuses to work in place, which the real one does not promise to do.
#include "blend.hpp"

namespace {

using std::size_t;

class Channels {
public:
    explicit Channels(const DnnExtents& tensor) : count_(static_cast<size_t>(tensor.c)), elements_(tensor.elements()) {}

    [[nodiscard]] bool fit(const DnnExtents& parameters) const {
        return parameters.elements() == count_ && static_cast<size_t>(parameters.c) == count_;
    }

    /// `value(element, channel)` for each element.
    template <class Value>
    [[nodiscard]] std::vector<double> each(const Value& value) const {
        std::vector<double> values;
        for (size_t index = 0; index < elements_; ++index) {
            values.push_back(value(index, index % count_));
        }
        return values;
    }

    template <class Value>
    [[nodiscard]] std::vector<double> sums(const Value& value) const {
        std::vector<double> totals(count_);
        for (size_t index = 0; index < elements_; ++index) {
            totals[index % count_] += value(index, index % count_);
        }
        return totals;
    }

    [[nodiscard]] double pixels() const { return static_cast<double>(elements_) / static_cast<double>(count_); }

private:
    size_t count_;
    size_t elements_;
};

}  // namespace

cudnnStatus_t cudnnBatchNormalizationForwardInference(DnnHandle* handle, cudnnBatchNormMode_t /*mode*/,
                                                      const float* alpha, const float* beta, DnnExtents* input,
                                                      const float* x, DnnExtents* /*output*/, float* y,
                                                      DnnExtents* parameters, const float* scale, const float* bias,
                                                      const float* mean, const float* variance, double epsilon) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    return handle->submit(
        [=, alpha = *alpha, beta = *beta, channels = Channels(*input), parameters = *parameters](const DnnHandle& own) {
            if (!own.admits("batch-norm") || !channels.fit(parameters) || x == y) {
                return CUDNN_STATUS_BAD_PARAM;
            }
            const auto normalized = [&](size_t index, size_t channel) {
                return scale[channel] * (x[index] - mean[channel]) / sqrt(epsilon + variance[channel]) + bias[channel];
            };
            return simt::blend(channels.each(normalized), &alpha, &beta, y);
        });
}

/// It keeps no running statistics, since the engine asks for none.
cudnnStatus_t cudnnBatchNormalizationForwardTraining(DnnHandle* handle, cudnnBatchNormMode_t mode, const float* alpha,
                                                     const float* beta, DnnExtents* input, const float* x,
                                                     DnnExtents* output, float* y, DnnExtents* parameters,
                                                     const float* scale, const float* bias, double /*momentum*/,
                                                     float* running_mean, float* running_variance, double epsilon,
                                                     float* mean, float* inverse_deviation) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    if (running_mean != nullptr || running_variance != nullptr) {
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
    const Channels channels(*input);
    const std::vector<double> means = channels.sums([&](size_t index, size_t) { return x[index] / channels.pixels(); });
    const std::vector<double> squares =
        channels.sums([&](size_t index, size_t channel) { return pow(x[index] - means[channel], 2); });
    std::vector<float> variances;
    for (size_t channel = 0; channel < means.size(); ++channel) {
        variances.push_back(static_cast<float>(squares[channel] / channels.pixels()));
        mean[channel] = static_cast<float>(means[channel]);
        inverse_deviation[channel] = static_cast<float>(1 / sqrt(variances.back() + epsilon));
    }
    return cudnnBatchNormalizationForwardInference(handle, mode, alpha, beta, input, x, output, y, parameters, scale,
                                                   bias, mean, variances.data(), epsilon);
}

cudnnStatus_t cudnnBatchNormalizationBackward(DnnHandle* handle, cudnnBatchNormMode_t /*mode*/, const float* alpha,
                                              const float* beta, const float* parameter_alpha,
                                              const float* parameter_beta, DnnExtents* input, const float* x,
                                              DnnExtents* /*output*/, const float* y_gradient,
                                              DnnExtents* /*input_again*/, float* x_gradient, DnnExtents* parameters,
                                              const float* scale, float* scale_gradient, float* bias_gradient,
                                              double /*epsilon*/, const float* mean, const float* inverse_deviation) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    const Channels channels(*input);
    if (!handle->admits("batch-norm gradient") || !channels.fit(*parameters) || x_gradient == nullptr ||
        x_gradient == y_gradient) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    const std::vector<double> standard = channels.each(
        [&](size_t index, size_t channel) { return (double{x[index]} - mean[channel]) * inverse_deviation[channel]; });
    const std::vector<double> of_bias = channels.sums([&](size_t index, size_t) { return y_gradient[index]; });
    const std::vector<double> of_scale =
        channels.sums([&](size_t index, size_t) { return y_gradient[index] * standard[index]; });
    const auto of_input = [&](size_t index, size_t channel) {
        const double through_statistics = (of_bias[channel] + standard[index] * of_scale[channel]) / channels.pixels();
        return scale[channel] * inverse_deviation[channel] * (y_gradient[index] - through_statistics);
    };
    simt::blend(of_scale, parameter_alpha, parameter_beta, scale_gradient);
    simt::blend(of_bias, parameter_alpha, parameter_beta, bias_gradient);
    return simt::blend(channels.each(of_input), alpha, beta, x_gradient);
}
