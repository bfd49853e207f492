// The convolutions and pools of cuDNN's stand-in.
#include <algorithm>

#include "blend.hpp"

namespace {

using std::size_t;

struct Tap {
    size_t number;
    /// Of the input pixel's first channel.
    size_t offset;
};

/// Calls `visit(offset of an output pixel, its taps that lie in the input)`. False if the extents do not agree.
template <class Visit>
bool for_each_window(const DnnWindow& window, const DnnExtents& input, const DnnExtents& output, const Visit& visit) {
    if (output.n != input.n || output.h != window.rows.outputs(input.h) ||
        output.w != window.columns.outputs(input.w)) {
        return false;
    }
    for (int pixel = 0; pixel < output.n * output.h * output.w; ++pixel) {
        std::vector<Tap> taps;
        for (int tap = 0; tap < window.rows.size * window.columns.size; ++tap) {
            const int y = window.rows.source(pixel / output.w % output.h, tap / window.columns.size);
            const int x = window.columns.source(pixel % output.w, tap % window.columns.size);
            if (y >= 0 && y < input.h && x >= 0 && x < input.w) {
                taps.push_back({static_cast<size_t>(tap), input.offset(pixel / output.w / output.h, y, x, 0)});
            }
        }
        visit(output.offset(0, 0, pixel, 0), taps);
    }
    return true;
}

struct Convolving {
    const DnnHandle& handle;
    DnnWindow window;
    DnnExtents input;
    DnnExtents filters;
    DnnExtents output;
    void* workspace;
    size_t bytes;

    /// Calls `visit(input element, weight, output element)` for each product, and fills the workspace with NaN.
    template <class Visit>
    bool run(const std::string& name, const Visit& visit) {
        window.rows.size = filters.h;
        window.columns.size = filters.w;
        std::memset(workspace, 0xFF, bytes);
        const auto per_tap = static_cast<size_t>(filters.c);
        const auto multiply = [&](size_t pixel, const std::vector<Tap>& taps) {
            for (int filter = 0; filter < filters.n; ++filter) {
                const size_t first_input = static_cast<size_t>(filter / (filters.n / window.groups)) * per_tap;
                for (size_t index = 0; index < taps.size() * per_tap; ++index) {
                    const Tap& tap = taps[index / per_tap];
                    visit(tap.offset + first_input + index % per_tap,
                          filters.offset(filter, 0, 0, 0) + tap.number * per_tap + index % per_tap,
                          pixel + static_cast<size_t>(filter));
                }
            }
        };
        const bool has_floats = input.type == CUDNN_DATA_FLOAT;
        const char* const math = has_floats ? " tf32" : " 16-bit";
        return handle.admits(window.math == CUDNN_FMA_MATH ? name : name + math) && input.type == filters.type &&
               input.type == output.type && has_floats == (window.math != CUDNN_TENSOR_OP_MATH) &&
               bytes >= simt::machine().cudnn_workspace_bytes && input.c == filters.c * window.groups &&
               output.c == filters.n && for_each_window(window, input, output, multiply);
    }
};

cudnnStatus_t ask_for_workspace(const char* function, size_t* bytes) {
    *bytes = simt::machine().cudnn_workspace_bytes;
    return simt::planted_status<cudnnStatus_t>(function);
}

/// Calls `visit(input element, output element, its share)` for each input that an output depends on.
template <class Visit>
bool for_each_share(const DnnWindow& window, const DnnExtents& input, const float* x, const DnnExtents& output,
                    const Visit& visit) {
    return for_each_window(window, input, output, [&](size_t pixel, const std::vector<Tap>& taps) {
        const bool whole = window.mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
        const int count = whole ? window.rows.size * window.columns.size : static_cast<int>(taps.size());
        for (size_t channel = 0; channel < static_cast<size_t>(input.c); ++channel) {
            if (window.mode == CUDNN_POOLING_MAX_DETERMINISTIC) {
                const auto less = [&](Tap one, Tap other) {
                    return x[one.offset + channel] < x[other.offset + channel];
                };
                visit(std::max_element(taps.begin(), taps.end(), less)->offset + channel, pixel + channel, 1.0);
                continue;
            }
            for (const Tap& tap : taps) {
                visit(tap.offset + channel, pixel + channel, 1.0 / count);
            }
        }
    });
}

}  // namespace

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(DnnHandle* /*handle*/, DnnExtents* /*input*/,
                                                      DnnExtents* /*filters*/, DnnWindow* /*window*/,
                                                      DnnExtents* /*output*/, cudnnConvolutionFwdAlgo_t /*algorithm*/,
                                                      size_t* bytes) {
    return ask_for_workspace(__func__, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(DnnHandle* /*handle*/, DnnExtents* /*filters*/,
                                                           DnnExtents* /*output*/, DnnWindow* /*window*/,
                                                           DnnExtents* /*input*/,
                                                           cudnnConvolutionBwdDataAlgo_t /*algorithm*/, size_t* bytes) {
    return ask_for_workspace(__func__, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(DnnHandle* /*handle*/, DnnExtents* /*input*/,
                                                             DnnExtents* /*output*/, DnnWindow* /*window*/,
                                                             DnnExtents* /*filters*/,
                                                             cudnnConvolutionBwdFilterAlgo_t /*algorithm*/,
                                                             size_t* bytes) {
    return ask_for_workspace(__func__, bytes);
}

cudnnStatus_t cudnnConvolutionForward(DnnHandle* handle, const float* alpha, DnnExtents* input, const void* x,
                                      DnnExtents* filters, const void* weights, DnnWindow* window,
                                      cudnnConvolutionFwdAlgo_t /*algorithm*/, void* workspace, size_t bytes,
                                      const float* beta, DnnExtents* output, void* y) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    return handle->submit([=, alpha = *alpha, beta = *beta, input = *input, filters = *filters, window = *window,
                           output = *output](const DnnHandle& own) {
        const std::vector<float> image = simt::floats_of(input, x);
        const std::vector<float> factors = simt::floats_of(filters, weights);
        std::vector<float> results = simt::floats_of(output, y);
        std::vector<double> sums(output.elements());
        if (!Convolving{own, window, input, filters, output, workspace, bytes}.run(
                "convolution",
                [&](size_t from, size_t weight, size_t to) { sums[to] += double{image[from]} * factors[weight]; })) {
            return CUDNN_STATUS_BAD_PARAM;
        }
        simt::blend(sums, &alpha, &beta, results.data());
        simt::store_floats(results, output, y);
        return CUDNN_STATUS_SUCCESS;
    });
}

cudnnStatus_t cudnnConvolutionBackwardData(DnnHandle* handle, const float* alpha, DnnExtents* filters,
                                           const float* weights, DnnExtents* output, const float* y_gradient,
                                           DnnWindow* window, cudnnConvolutionBwdDataAlgo_t /*algorithm*/,
                                           void* workspace, size_t bytes, const float* beta, DnnExtents* input,
                                           float* x_gradient) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    std::vector<double> sums(input->elements());
    const bool ran = Convolving{*handle, *window, *input, *filters, *output, workspace, bytes}.run(
        "input gradient",
        [&](size_t from, size_t weight, size_t to) { sums[from] += double{y_gradient[to]} * weights[weight]; });
    return ran ? simt::blend(sums, alpha, beta, x_gradient) : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnConvolutionBackwardFilter(DnnHandle* handle, const float* alpha, DnnExtents* input, const float* x,
                                             DnnExtents* output, const float* y_gradient, DnnWindow* window,
                                             cudnnConvolutionBwdFilterAlgo_t /*algorithm*/, void* workspace,
                                             size_t bytes, const float* beta, DnnExtents* filters,
                                             float* weight_gradient) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    std::vector<double> sums(filters->elements());
    const bool ran = Convolving{*handle, *window, *input, *filters, *output, workspace, bytes}.run(
        "filter gradient",
        [&](size_t from, size_t weight, size_t to) { sums[weight] += double{x[from]} * y_gradient[to]; });
    return ran ? simt::blend(sums, alpha, beta, weight_gradient) : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnPoolingForward(DnnHandle* handle, DnnWindow* window, const float* alpha, DnnExtents* input,
                                  const float* x, const float* beta, DnnExtents* output, float* y) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    return handle->submit(
        [=, alpha = *alpha, beta = *beta, window = *window, input = *input, output = *output](const DnnHandle& own) {
            std::vector<double> sums(output.elements());
            const auto add = [&](size_t from, size_t to, double share) { sums[to] += share * x[from]; };
            const bool ran = own.admits("pool") && for_each_share(window, input, x, output, add);
            return ran ? simt::blend(sums, &alpha, &beta, y) : CUDNN_STATUS_BAD_PARAM;
        });
}

/// A maximum is taken to be where the input equals `y`, so a wrong `y` shows.
cudnnStatus_t cudnnPoolingBackward(DnnHandle* handle, DnnWindow* window, const float* alpha, DnnExtents* output,
                                   const float* y, DnnExtents* /*output_again*/, const float* y_gradient,
                                   DnnExtents* input, const float* x, const float* beta, DnnExtents* /*input_again*/,
                                   float* x_gradient) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    std::vector<double> sums(input->elements());
    const auto add = [&](size_t from, size_t to, double share) {
        const bool passes = window->mode != CUDNN_POOLING_MAX_DETERMINISTIC || x[from] == y[to];
        sums[from] += passes ? share * y_gradient[to] : 0;
    };
    const bool ran = handle->admits("pool gradient") && for_each_share(*window, *input, x, *output, add);
    return ran ? simt::blend(sums, alpha, beta, x_gradient) : CUDNN_STATUS_BAD_PARAM;
}
