// The memory of one call: its steps, and a place in one block for each of its buffers.
#pragma once

#include "runeline/core/data_type.hpp"
#include "runeline/core/shape.hpp"
#include "runeline/memory/planned_buffer.hpp"

namespace runeline {

/// One pass of one layer, the import of the batch, or the loss.
struct PlannedStep {
    /// The layer's path, such as "cnn.conv0".
    std::string name;
    /// Such as "convolution" or "convolution backward".
    std::string type;
    Shape output;
    /// The trainable parameters, with those of a batch-norm that was folded in. Only forward steps count them.
    Index parameters = 0;
    /// Counted for convolutions, linear and recurrent layers.
    double multiply_adds = 0;
    /// The type of the output's elements.
    DataType element = DataType::float32;
};

/// The most that a runner keeps of CUDA graphs, through which it repeats its warm calls.
struct GraphBudget {
    Index graphs = 0;
    /// The kernel launches of all graphs together.
    Index launches = 0;
    /// An allowance for what the driver keeps of them on the GPU, outside the arena.
    std::size_t bytes = 0;
};

/// The memory that a call needs, known before any of it is allocated.
class Plan {
public:
    Plan() = default;

    /// Places `buffers`, ignoring the offsets that they come with.
    /// @throws InvalidInput if a life ends before it begins, or all sizes together are past 2^62 bytes.
    explicit Plan(std::vector<PlannedBuffer> buffers, std::size_t weights_bytes = 0,
                  std::vector<PlannedStep> steps = {}, Index parts = 1);

    [[nodiscard]] const std::vector<PlannedBuffer>& buffers() const { return buffers_; }
    [[nodiscard]] const std::vector<PlannedStep>& steps() const { return steps_; }
    /// How many parts a memory limit splits the batch into. The steps are those of the largest.
    [[nodiscard]] Index parts() const { return parts_; }
    /// What lasts between calls: the weights and, in training, their gradients and the optimiser's state.
    [[nodiscard]] std::size_t weights_bytes() const { return weights_bytes_; }
    /// The one block that holds every buffer at its offset.
    [[nodiscard]] std::size_t arena_bytes() const { return arena_bytes_; }
    /// The largest sum of buffers that are live together. No placement needs less.
    [[nodiscard]] std::size_t lower_bound_bytes() const { return lower_bound_bytes_; }
    [[nodiscard]] std::size_t peak_bytes() const { return weights_bytes_ + arena_bytes_; }
    /// Zeros unless the call runs as a graph. Under a limit it does only if their bytes fit beside the peak.
    [[nodiscard]] const GraphBudget& graphs() const { return graphs_; }
    void set_graphs(const GraphBudget& graphs) { graphs_ = graphs; }

private:
    std::vector<PlannedBuffer> buffers_;
    std::vector<PlannedStep> steps_;
    Index parts_ = 1;
    std::size_t weights_bytes_ = 0;
    std::size_t lower_bound_bytes_ = 0;
    std::size_t arena_bytes_ = 0;
    GraphBudget graphs_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/memory/detail/plan.ipp"
#endif
