// Attention as strided products around a softmax. Its weights are [N][heads][queries][keys].
#pragma once

#include "runeline/ops/attention.hpp"
#include "runeline/ops/detail/composed/strided_gradients.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail {

/// A matrix for each head of each sample.
struct HeadMatrices {
    const float* data;
    Index rows;
    Index columns;
    /// Of a sample, a head, a row and a column.
    std::array<Index, 4> strides;

    [[nodiscard]] HeadMatrices transposed() const {
        return {data, columns, rows, {strides[0], strides[1], strides[3], strides[2]}};
    }
};

struct AttentionGeometry {
    AttentionGeometry(const Attention& attention, const Shape& input)
        : samples(input.n),
          heads(attention.heads),
          frames(input.w),
          features(input.c / 3),
          size(features / heads),
          scale(1 / std::sqrt(static_cast<float>(size))) {}

    [[nodiscard]] Index weight_floats() const { return samples * heads * frames * frames; }
    [[nodiscard]] RUNELINE_HOST_DEVICE Index part_floats() const { return samples * frames * features; }

    /// Part 0, 1 or 2 of a sequence whose frames have `parts` of them.
    [[nodiscard]] HeadMatrices part(const float* sequence, Index number, Index parts = 3) const {
        return {sequence + number * features, frames, size, {frames * parts * features, size, parts * features, 1}};
    }

    [[nodiscard]] HeadMatrices weights(const float* data) const {
        return {data, frames, frames, {heads * frames * frames, frames * frames, frames, 1}};
    }

    /// The weights as a tensor in which a query is a pixel.
    template <class Space, class T>
    [[nodiscard]] Tensor<T, Space> rows(T* data) const {
        return {data, {samples, frames, heads, frames}};
    }

    template <class Device>
    void multiply(const Device& device, const HeadMatrices& left, const HeadMatrices& right, float* target) const {
        const auto& one = left.strides;
        const auto& other = right.strides;
        run_call(device, MatrixProductCall({{1, samples, heads, left.rows, right.columns, left.columns}},
                                           view_of_floats(left.data, {{0, one[0], one[1], one[2], 0, one[3]}}),
                                           view_of_floats(right.data, {{0, other[0], other[1], 0, other[3], other[2]}}),
                                           target));
    }

    Index samples;
    Index heads;
    Index frames;
    Index features;
    /// Of one head.
    Index size;
    float scale;
};

/// The first key is never masked, so that a sample without frames gives no NaN.
struct MaskedScores {
    HeldTensor input;
    bool causal;
    float scale;
    const float* products;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Index key = element.channel;
        const bool is_hidden = key > 0 && (key >= input.width(element.sample) || (causal && key > element.x));
        return is_hidden ? -HUGE_VALF : products[element.offset] * scale;
    }
};

/// Reads [parts][N][heads][frames][size] as a sequence. The first `scaled_parts` are scaled.
struct JoinedHeads {
    AttentionGeometry geometry;
    const float* parts;
    Index scaled_parts;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Index part = element.channel / geometry.features;
        const Index head = element.sample * geometry.heads + element.channel % geometry.features / geometry.size;
        const Index offset = (head * geometry.frames + element.x) * geometry.size + element.channel % geometry.size;
        return parts[part * geometry.part_floats() + offset] * (part < scaled_parts ? geometry.scale : 1);
    }
};

struct AttentionWorkspace {
    AttentionWorkspace(BumpAllocator& allocator, const AttentionGeometry& geometry, Index part_count, bool has_weights)
        : parts(allocator.take(part_count * geometry.part_floats())),
          weights(allocator.take(has_weights ? geometry.weight_floats() : 0)) {}

    float* parts;
    float* weights;
};

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const Attention& attention, const Geometry& call) {
    const AttentionGeometry geometry(attention, call.input);
    return {0, float_bytes(geometry.weight_floats()),
            workspace_bytes_of<AttentionWorkspace>(geometry, 1, !call.training),
            workspace_bytes_of<AttentionWorkspace>(geometry, 3, true)};
}

template <PrimitiveDevice Device>
void forward(const Attention& attention, const Forward<Device>& call) {
    const AttentionGeometry geometry(attention, call.input.shape);
    if (geometry.part_floats() == 0) {
        return;
    }
    const auto workspace = lay_out<AttentionWorkspace>(call.workspace, geometry, 1, !call.training);
    float* const weights = call.training ? static_cast<float*>(call.saved) : workspace.weights;
    const float* const input = call.input.data;
    geometry.multiply(*call.device, geometry.part(input, 0), geometry.part(input, 1).transposed(), weights);
    Forward<Device> softmax = call;
    softmax.output = geometry.rows<typename Device::Space>(weights);
    softmax.input = softmax.output.as_const();
    write_elements(*call.device, softmax.output,
                   MaskedScores{held_tensor(call.input), attention.causal, geometry.scale, weights});
    forward(SoftmaxChannels{}, softmax);
    geometry.multiply(*call.device, geometry.weights(weights), geometry.part(input, 2), workspace.parts);
    write_elements(*call.device, call.output, JoinedHeads{geometry, workspace.parts, 0});
}

template <PrimitiveDevice Device>
void backward(const Attention& attention, const Backward<Device>& call) {
    const AttentionGeometry geometry(attention, call.input.shape);
    if (geometry.part_floats() == 0) {
        return;
    }
    const Device& device = *call.device;
    const auto workspace = lay_out<AttentionWorkspace>(call.workspace, geometry, 3, true);
    const float* const input = call.input.data;
    const HeadMatrices weights = geometry.weights(static_cast<const float*>(call.saved));
    const HeadMatrices gradient = geometry.part(call.output_gradient.data, 0, 1);
    geometry.multiply(device, weights.transposed(), gradient, workspace.parts + 2 * geometry.part_floats());
    geometry.multiply(device, gradient, geometry.part(input, 2).transposed(), workspace.weights);
    Backward<Device> softmax = call;
    softmax.output = geometry.rows<typename Device::Space>(weights.data);
    softmax.input_gradient = geometry.rows<typename Device::Space>(workspace.weights);
    softmax.output_gradient = softmax.input_gradient.as_const();
    backward(SoftmaxChannels{}, softmax);
    const HeadMatrices scores = geometry.weights(workspace.weights);
    geometry.multiply(device, scores, geometry.part(input, 1), workspace.parts);
    geometry.multiply(device, scores.transposed(), geometry.part(input, 0), workspace.parts + geometry.part_floats());
    write_elements(device, call.input_gradient, JoinedHeads{geometry, workspace.parts, 2});
}

}  // namespace runeline::detail
