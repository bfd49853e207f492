// One output element of a strided operation, for operands of any type. Every device's general path calls these.
#pragma once

#include "runeline/ops/strided.hpp"

namespace runeline::detail {

/// An `Elementwise` in one call.
struct ElementwiseCall {
    template <class Device>
    ElementwiseCall(const Elementwise& operation, const Forward<Device>& call)
        : arithmetic(operation.arithmetic),
          integers(operation.integers),
          extents(AxisValues::of(operation.loops, call.sizes)),
          left(operation.view(0, call)),
          right(operation.view(1, call)),
          condition(operation.view(2, call)),
          target(call.output.data),
          target_type(call.output_type) {}

    /// Arithmetic on floats, with a dense target.
    ElementwiseCall(Arithmetic chosen, const AxisValues& loops, const OperandView& one, const OperandView& other,
                    float* output)
        : arithmetic(chosen),
          integers(false),
          extents(loops),
          left(one),
          right(other),
          condition{},
          target(output),
          target_type(DataType::float32) {}

    /// Whether the output lies where the input does, and equals it.
    [[nodiscard]] bool has_no_work() const { return arithmetic == Arithmetic::copy && left.data == target; }

    [[nodiscard]] bool has_only_floats() const {
        return !integers && arithmetic != Arithmetic::select && left.type == DataType::float32 &&
               right.type == DataType::float32 && target_type == DataType::float32;
    }

    /// Writes the output's element `index` from the operands' elements at the given offsets.
    RUNELINE_HOST_DEVICE void write(Index index, Index in_left, Index in_right, Index in_condition) const {
        const bool chooses_left = arithmetic == Arithmetic::select && condition.at<Index>(in_condition) != 0;
        if (integers) {
            write_as(index, left.at<Index>(in_left), right.at<Index>(in_right), chooses_left);
        } else {
            write_as(index, left.at<float>(in_left), right.at<float>(in_right), chooses_left);
        }
    }

    template <class Number>
    RUNELINE_HOST_DEVICE void write_as(Index index, Number one, Number other, bool chooses_left) const {
        const Number chosen = chooses_left ? one : other;
        store_as(target, target_type, index,
                 arithmetic == Arithmetic::select ? chosen : calculate(arithmetic, one, other));
    }

    Arithmetic arithmetic;
    bool integers;
    AxisValues extents;
    OperandView left;
    OperandView right;
    OperandView condition;
    void* target;
    DataType target_type;
};

/// A `MatrixProduct` in one call.
struct MatrixProductCall {
    template <class Device>
    MatrixProductCall(const MatrixProduct& operation, const Forward<Device>& call)
        : extents(AxisValues::of(operation.loops, call.sizes)),
          left(operation.view(0, call)),
          right(operation.view(1, call)),
          target(call.output.data) {}

    MatrixProductCall(const AxisValues& loops, const OperandView& one, const OperandView& other, float* output)
        : extents(loops), left(one), right(other), target(output) {}

    AxisValues extents;
    OperandView left;
    OperandView right;
    float* target;
};

/// A `Reduction` in one call.
struct ReductionCall {
    template <class Device>
    ReductionCall(const Reduction& operation, const Forward<Device>& call)
        : arithmetic(operation.arithmetic),
          outer(call.sizes[operation.loops[3]]),
          count(call.sizes[operation.loops[4]]),
          inner(call.sizes[operation.loops[5]]),
          factor(operation.mean ? 1 / static_cast<float>(count) : 1),
          source(operation.view(0, call).floats()),
          target(call.output.data) {}

    /// Sums `terms`, which are [before][rows][columns], over their rows.
    ReductionCall(const float* terms, Index before, Index rows, Index columns, float* sums)
        : arithmetic(Arithmetic::add),
          outer(before),
          count(rows),
          inner(columns),
          factor(1),
          source(terms),
          target(sums) {}

    Arithmetic arithmetic;
    Index outer;
    Index count;
    Index inner;
    float factor;
    const float* source;
    float* target;
};

/// A `Resample` in one call.
struct ResampleCall {
    /// Indices that the call computes or is fed are read back, which waits for the device.
    /// @throws InvalidInput if one lies outside the axis.
    template <class Device>
    ResampleCall(const Resample& operation, const Forward<Device>& call)
        : resampling(operation.resampling),
          inputs(call.sizes[operation.loops[2]]),
          outer(call.sizes[operation.loops[3]]),
          outputs(call.sizes[operation.loops[4]]),
          inner(call.sizes[operation.loops[5]]),
          source(operation.view(0, call)),
          extra(operation.view(1, call)),
          target(call.output.data),
          target_type(call.output_type) {
        if (operation.checks_indices()) {
            check_indices(*call.device);
        }
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE SourcePair sources(Index output) const {
        const bool gathers = resampling.method == Resampling::Method::gather;
        return resampling.sources(gathers ? extra.at<Index>(output) : output, outputs, inputs);
    }

    /// Writes the output's element `index`. `start` is the offset of the source's first element along the axis.
    RUNELINE_HOST_DEVICE void write(Index index, const SourcePair& pair, Index start) const {
        if (is_integer(target_type)) {
            store_as(target, target_type, index,
                     pair.first < 0 ? extra.at<Index>(0) : source.at<Index>(start + pair.first * inner));
            return;
        }
        const float first = pair.first < 0 ? extra.at<float>(0) : source.at<float>(start + pair.first * inner);
        store_as(target, target_type, index,
                 pair.fraction == 0 ? first
                                    : first + pair.fraction * (source.at<float>(start + pair.second * inner) - first));
    }

    Resampling resampling;
    Index inputs;
    Index outer;
    Index outputs;
    Index inner;
    OperandView source;
    OperandView extra;
    void* target;
    DataType target_type;

private:
    template <class Device>
    void check_indices(Device& device) const {
        constexpr Index chunk_length = 512;
        alignas(Index) std::array<std::byte, chunk_length * sizeof(Index)> chunk{};
        const std::size_t bytes = bytes_of(extra.type);
        for (Index first = 0; first < outputs; first += chunk_length) {
            const Index count = (std::min)(outputs - first, chunk_length);
            device.download(chunk.data(), static_cast<const std::byte*>(extra.data) + to_size(first) * bytes,
                            to_size(count) * bytes);
            for (Index position = 0; position < count; ++position) {
                const auto index = load_as<Index>(chunk.data(), extra.type, position);
                require(index >= -inputs && index < inputs, "a gather's index ", first + position, " is ", index,
                        ", which lies outside an axis of ", inputs);
            }
        }
    }
};

}  // namespace runeline::detail
