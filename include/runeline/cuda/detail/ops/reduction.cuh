// Sums, minima and maxima along one axis on the Cuda device.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/detail/strided_elements.hpp"

namespace runeline::detail::gpu {

struct ReductionPolicy {
    static constexpr int threads = 256;
};

/// A block has `width` neighbouring columns, a power of two, and its threads share out their rows.
struct ReduceColumns {
    static constexpr int threads = ReductionPolicy::threads;

    ReductionCall call;
    int width;
    Divisor across;

    [[nodiscard]] RUNELINE_DEVICE float combine(float one, float other) const {
        return call.arithmetic == Arithmetic::add
                   ? one + other
                   : (call.arithmetic == Arithmetic::minimum ? lesser(one, other) : greater(one, other));
    }

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<float, threads> totals;
        const Division place = across.divide(block_index());
        const Index inner = call.inner;
        const Index column = Index{place.remainder} * width + thread_index() % width;
        float total = neutral_of(call.arithmetic);
        for (Index row = thread_index() / width; row < call.count && column < inner; row += threads / width) {
            total = combine(total, call.source[(place.quotient * call.count + row) * inner + column]);
        }
        totals[thread_index()] = total;
        for (int half = threads / 2; half >= width; half /= 2) {
            __syncthreads();
            if (thread_index() < half) {
                total = combine(total, totals[thread_index() + half]);
                totals[thread_index()] = total;
            }
        }
        if (thread_index() < width && column < inner) {
            call.target[place.quotient * inner + column] = total * call.factor;
        }
    }
};

template <class Engine>
void run_call(const Cuda<Engine>& device, const ReductionCall& call) {
    const int width = power_of_two_for(call.inner, 1, warp_size);
    const Divisor across(divide_up(call.inner, width));
    launch(device, call.outer * across.value(), ReduceColumns{call, width, across});
}

template <class Engine>
void forward(const Reduction& reduction, const Forward<Cuda<Engine>>& call) {
    run_call(*call.device, ReductionCall(reduction, call));
}

}  // namespace runeline::detail::gpu
