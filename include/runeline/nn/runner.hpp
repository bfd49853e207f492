// Runs a model.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "runeline/memory/arena.hpp"
#include "runeline/nn/model.hpp"

namespace runeline {

/// Runs a model. It owns the activations of one thread's calls, and keeps its model's weights alive.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class Runner {
public:
    using Space = typename Device::Space;

    /// Runs on the model's own device.
    /// @throws OutOfMemory if the weights alone are past the allocator's limit.
    template <class Net>
    explicit Runner(const Model<Net, Device>& model, Allocator allocator = Allocator())
        : Runner(model, std::move(allocator), model.device()) {}

    /// Runs on other threads, or another stream of the same GPU.
    /// @throws InvalidInput if the model is on another GPU than `device`.
    /// @throws OutOfMemory if the weights alone are past the allocator's limit.
    template <class Net>
    explicit Runner(const Model<Net, Device>& model, Allocator allocator, Device device)
        : state_(std::make_unique<State>(detail::Access::executable(model), std::move(allocator), std::move(device))) {}

    /// The memory that a batch of this shape needs, with any further inputs. None of it is allocated.
    /// @throws InvalidInput if the model does not take that shape, OutOfMemory if it cannot keep to the limit.
    [[nodiscard]] Plan plan(const Shape& input, std::span<const Shape> other_inputs = {}) const {
        return state_->executor.plan({input, nullptr, other_inputs});
    }

    /// Allocates now for every batch up to this shape, so that no such call has to. Ends the last result's life.
    void reserve(const Shape& input, std::span<const Shape> other_inputs = {}) {
        state_->executor.reserve({input, nullptr, other_inputs});
    }

    /// The most samples of this shape, from 1 to `input.n`, that the allocator's limit has room for, whole or in parts.
    [[nodiscard]] Index largest_batch(const Shape& input) { return state_->executor.largest_batch({input}); }

    /// Runs [N, C, H, W] images, [N, T, C] sequences or [N, C] vectors with any strides, and gives the output likewise.
    /// A sample's result does not depend on the rest of its batch. It lasts until this runner's next call.
    /// @param widths each sample's own width or frame count; none if all fill the batch. Padding is never read.
    /// @throws InvalidInput for a wrong shape or width.
    /// @throws OutOfMemory before any work, if the batch fits neither whole nor, under a limit, in parts.
    template <class T, class InputSpace>
    Ragged<const float, Space> operator()(const View<T, InputSpace>& batch, std::span<const std::int32_t> widths = {}) {
        const View<const float, InputSpace> floats(batch);
        const detail::Call call = state_->executor.check_batch(floats.extents(), widths);
        return result_of(state_->executor.infer(call, widths, detail::writer_of(device(), floats)));
    }

    /// Runs a model of several inputs, or of inputs that are not floats: `runner({tokens, mask})`. There is one view
    /// for each of `Model::inputs()`, and its elements are converted to that input's type. It gives the first output.
    /// @throws InvalidInput for a wrong count or shape, and for a number that an integer input cannot hold.
    /// @throws OutOfMemory before any work.
    Ragged<const float, Space> operator()(std::span<const Feed> inputs) {
        return result_of(state_->executor.infer(inputs));
    }
    Ragged<const float, Space> operator()(std::initializer_list<Feed> inputs) {
        return (*this)(std::span(inputs.begin(), inputs.size()));
    }

    /// One output of the last call, as floats, with the axes that its graph gives it. Its elements fill one stretch of
    /// memory, in any order of axes, and it lasts until the next call.
    /// @throws InvalidInput if the model has no such output, or if no call's result is held.
    [[nodiscard]] View<const float, Space> output(std::size_t index) {
        const View<const float> found = state_->executor.output(index);
        return {found.data(), found.extents(), found.strides(), device().space()};
    }

    [[nodiscard]] Device& device() { return state_->device; }
    [[nodiscard]] const Allocator& allocator() const { return state_->allocator.get(); }

private:
    friend struct detail::Access;

    struct State {
        State(std::shared_ptr<const detail::Executable> shared, Allocator strategy, Device handle)
            : executable(std::move(shared)), device(std::move(handle)), allocator(std::move(strategy)) {}

        std::shared_ptr<const detail::Executable> executable;
        Device device;
        detail::DeviceReference<Device> any_device{device};
        detail::AllocatorHolder<Allocator> allocator;
        detail::Executor executor{*executable, any_device, allocator};
    };

    Ragged<const float, Space> result_of(const Tensor<const float>& output) {
        const std::size_t lengths = output.host_widths == nullptr ? 0 : detail::to_size(output.shape.n);
        return {detail::view_of(detail::in_space<Space>(output), state_->executable->program.output().kind,
                                device().space()),
                {output.host_widths, lengths}};
    }

    std::unique_ptr<State> state_;
};

}  // namespace runeline
