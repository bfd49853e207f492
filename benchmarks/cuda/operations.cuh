// Single operations of crnn at 32x100, and a depthwise convolution of MobileNet's, in training.
#pragma once

#include <cstdio>
#include <string>

#include "timing.cuh"

namespace benchmarks {

namespace ops = rl::ops;

struct NamedOperation {
    const char* name;
    rl::detail::Descriptor descriptor;
    rl::Shape input;
};

inline std::vector<NamedOperation> timed_operations(rl::Index batch) {
    const auto convolution = [](rl::Index channels, rl::Index groups = 1) {
        const ops::Window three{3, 1, 1, 1, 1};
        return ops::Convolution{channels, three, three, groups, true, false, {}};
    };
    return {{"conv0", convolution(64), {batch, 1, 32, 100}},
            {"conv1", convolution(128), {batch, 64, 16, 50}},
            {"conv3", convolution(256), {batch, 256, 8, 25}},
            {"conv5", convolution(512), {batch, 512, 4, 26}},
            {"depthwise", convolution(128, 128), {batch, 128, 75, 75}},
            {"max pool", ops::Pooling{false, {2, 2}, {2, 2}}, {batch, 64, 32, 100}},
            {"batch-norm", ops::Normalization{}, {batch, 256, 8, 25}},
            {"lstm", ops::Recurrence{ops::Cell::lstm, 256, true}, {batch, 512, 1, 26}},
            {"linear", ops::Convolution{6625, {}, {}, 1, true, true, {}}, {batch, 512, 1, 26}}};
}

/// One operation with its operands in place.
template <class Device>
class PreparedOperation {
public:
    PreparedOperation(Device device, const NamedOperation& operation)
        : device_(std::move(device)), descriptor_(rl::detail::specialised(operation.descriptor, operation.input.c)) {
        const rl::Shape& input = operation.input;
        if (rl::DataType* type = rl::detail::operand_type_in(descriptor_)) {
            *type = rl::detail::storage_type_of(for_training(device_.precision()));
        }
        const rl::detail::Rules& rules = *rl::detail::rule_table<timed>[descriptor_.index()];
        const rl::Shape output = rules.output_shape(descriptor_, {{&input, 1}});
        const ops::Requirements needs = target_.requirements(descriptor_, {input, output, true});
        add_parameters(rules.parameters(descriptor_, input));
        input_ = {floats(input.elements()), rl::DataType::float32, input};
        forward_.inputs = {&input_, 1};
        forward_.input = input_.as<const float>();
        forward_.output = {floats(output.elements()), output};
        forward_.parameters = parameters_;
        forward_.workspace = room(std::max(needs.forward_workspace, needs.backward_workspace));
        forward_.training = true;
        forward_.packed = room(needs.packed);
        forward_.saved = room(needs.saved);
        if (forward_.packed != nullptr) {
            target_.pack(descriptor_, input, parameters_, forward_.packed);
        }
        static_cast<rl::LayerContext<const rl::detail::AnyDevice>&>(backward_) = forward_;
        backward_.output = forward_.output.as_const();
        backward_.output_gradient = {floats(output.elements()), output};
        backward_.input_gradient = {floats(input.elements()), input};
        backward_.parameter_gradients = gradients_;
        backward_.saved = forward_.saved;
    }

    void forward() { target_.forward(descriptor_, forward_); }
    void backward() { target_.backward(descriptor_, backward_); }

private:
    static constexpr rl::detail::OperationSet timed =
        rl::detail::set_of<ops::Convolution, ops::DepthwiseConvolution, ops::Pooling, ops::Normalization,
                           ops::Recurrence>;

    float* floats(rl::Index count) {
        return rl::detail::floats_of(blocks_.emplace_back(uploaded(device_, random_values(count))));
    }

    void* room(std::size_t bytes) { return blocks_.emplace_back(device_.memory().allocate(bytes)).get(); }

    void add_parameters(const std::vector<rl::ParameterSpec>& specs) {
        for (const rl::ParameterSpec& spec : specs) {
            parameters_.push_back(floats(spec.extents.elements()));
            gradients_.push_back(floats(spec.extents.elements()));
        }
    }

    Device device_;
    rl::detail::DeviceReference<Device> any_device_{device_};
    rl::detail::KernelTable kernels_ = rl::detail::bind_kernels<Device, timed, rl::detail::KernelUse::training>();
    rl::detail::Target target_{any_device_, kernels_};
    rl::detail::Descriptor descriptor_;
    std::vector<rl::Block> blocks_;
    std::vector<float*> parameters_;
    std::vector<float*> gradients_;
    ops::AnyTensor input_;
    rl::detail::AnyForward forward_;
    rl::detail::AnyBackward backward_;
};

/// Prints the forward pass's time, then that of both passes.
template <class Device>
void time_operation(const Device& device, const NamedOperation& operation, const Effort& effort) {
    PreparedOperation<Device> prepared(device, operation);
    const auto both = [&] {
        prepared.forward();
        prepared.backward();
    };
    std::printf(" %9.3f", milliseconds_per_call(device, effort, [&] { prepared.forward(); }));
    std::printf(" %9.3f", milliseconds_per_call(device, effort, both));
}

}  // namespace benchmarks
