// What models, runners and trainers ask of the engine. None of it depends on a network, device or allocator type.
#pragma once

#include <functional>
#include <memory>

#include "runeline/core/detail/function_ref.hpp"
#include "runeline/program/detail/kernel_table.hpp"
#include "runeline/program/detail/runtime/schedule.hpp"
#include "runeline/program/detail/weight_reading.hpp"
#include "runeline/program/feed.hpp"
#include "runeline/program/weight_storage.hpp"

namespace runeline::detail {

/// Where a program's parameters are in the device's memory.
struct ParameterTable {
    /// By parameter. In a model, null for those that it keeps only packed.
    std::vector<float*> values;
    /// By parameter, in training.
    std::vector<float*> gradients;
    /// By operation, in a model.
    std::vector<void*> packed;
    /// All that lasts between calls.
    std::size_t bytes = 0;
};

/// A program that has been through its passes, with its steps, its kernels and its parameters.
struct Executable {
    Program program;
    Schedule schedule;
    KernelTable kernels{};
    ParameterTable parameters = {};
    /// Holds the parameters.
    Block block = {};
    /// The same with row bands and these parameters, on a device that leaves bands to a memory limit.
    std::shared_ptr<Executable> in_bands = {};
};

/// How a model's weights are loaded.
struct Packing {
    WeightStorage storage = WeightStorage::full;
    /// Weights past it are refused before any is read.
    std::size_t limit_bytes = no_memory_limit;
};

/// What planning must know of a call.
struct Call {
    /// The shape of the first input.
    Shape input;
    /// Null in inference.
    const AnyLoss* loss = nullptr;
    std::span<const Shape> other_inputs = {};
    /// Each sample's width, if the samples must run one by one.
    std::span<const std::int32_t> lone_widths = {};
    /// False if the input's writer fills the whole width that it is given.
    bool may_pad = true;
};

/// How a batch fits in with those of the other ranks.
struct Teamwork {
    /// The position of the batch's first sample among the samples of all ranks.
    Index first_sample = 0;
    /// The samples of all ranks.
    Index batch = 1;
    AllReduce all_reduce = {};
    /// Is told from which parameter on the gradients will not change again. May be empty.
    std::function<void(std::size_t parameter)> gradients_final = {};
};

/// Runs the inference passes and loads the weights, holding no more than a piece of them beside the packed ones.
/// @throws InvalidInput, OutOfMemory
std::shared_ptr<const Executable> prepare_inference(const Program& source, const Packing& packing,
                                                    const WeightReader& read, const Target& target);

/// Runs the training passes. `frozen` names layers that keep their weights. The parameters get no memory yet.
/// @throws InvalidInput
Executable prepare_training(const Program& source, std::span<const std::string> frozen, const Target& target);

/// The plan of a call of `source` in inference, with nothing allocated.
Plan plan_inference(const Program& source, const Packing& packing, const Shape& input, const Target& target);

/// The plan of a call of an executable whose parameters have a size, though perhaps no memory.
Plan plan_call(const Executable& executable, const AnyDevice& device, const Call& call, std::size_t limit_bytes);

/// Writes the samples of a part into one of the network's inputs.
using InputWriter = FunctionRef<void(const Part& part, std::size_t input, const AnyTensor& target)>;

class CallRunner;

/// Runs calls of a program: plans their memory, and goes through the steps once for each part of the batch.
class Executor {
public:
    /// All three must outlive it.
    /// @throws InvalidInput if the parameters are on another GPU, OutOfMemory if they alone are past the limit.
    Executor(const Executable& executable, const AnyDevice& device, AnyAllocator& allocator);
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    ~Executor();

    /// The parameters and all that the allocator holds.
    [[nodiscard]] std::size_t held_bytes() const;
    /// How many parts the last call ran in.
    [[nodiscard]] Index parts() const;
    [[nodiscard]] Plan plan(const Call& call) const;
    Index largest_batch(const Call& call);
    /// Finds the memory for a call, and ends the life of the last results.
    void reserve(const Call& call);
    /// Gives all buffers back to the device.
    void shrink();

    /// Checks a batch that comes as [N, C, H, W], [N, T, C] or [N, C] for a program of one input, and describes its
    /// call.
    Call check_batch(const Extents& extents, std::span<const std::int32_t> widths, const AnyLoss* loss = nullptr);

    /// Gives the first output, with its widths on the host only. It lasts until the next call.
    Tensor<const float> infer(const Call& call, std::span<const std::int32_t> widths, InputWriter write_input);
    Tensor<const float> infer(std::span<const Feed> inputs);

    /// Adds the gradient of the mean loss to the parameters' gradients, and returns each sample's loss. The call must
    /// be the one that was last reserved.
    Tensor<const float> train(const Call& call, std::span<const std::int32_t> widths, InputWriter write_input,
                              RandomKey random, const Teamwork& teamwork);

    /// One output of the last call, with its own axes.
    [[nodiscard]] View<const float> output(std::size_t index) const;

private:
    /// Does `work`, and again with row bands from now on if the limit has room for it only with them.
    template <class Work>
    auto within_limit(const Work& work);

    std::unique_ptr<CallRunner> runner_;
};

/// The input writer of a batch in any memory that the device can read. It refers to both arguments.
template <class Device, class Space>
auto writer_of(Device& device, const View<const float, Space>& batch) {
    return [&device, &batch](const Part& part, std::size_t /*input*/, const AnyTensor& target) {
        const View<const float, Space> samples = samples_of(as_images(batch), part.first, part.count);
        Extents extents = samples.extents();
        extents[3] = target.shape.w;
        import_batch_on(device, View<const float, Space>(samples.data(), extents, samples.strides(), samples.space()),
                        target.as<float, typename Device::Space>());
    };
}

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/program/detail/engine.ipp"
#endif
