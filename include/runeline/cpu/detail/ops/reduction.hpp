// Sums, minima and maxima along one axis on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/elementwise.hpp"

namespace runeline::detail {

struct ReductionPolicy {
    /// Combining rows in chunks keeps the rounding of a long sum small, and each chunk in the cache.
    static constexpr Index chunk_rows = 128;
    static constexpr Index task_columns = 64;
};

struct ReduceColumns {
    Arithmetic arithmetic;
    Index rows;
    Index columns;
    const float* source;
    Index stride;
    float factor;
    float* target;

    template <class V>
    RUNELINE_INLINE static void run(const ReduceColumns call) {
        constexpr Index chunk = ReductionPolicy::chunk_rows;
        for (Index first = 0; first < call.rows; first += chunk) {
            const Index last = (std::min)(first + chunk, call.rows);
            for (Index column = 0; column < call.columns; column += V::width) {
                const Index count = call.columns - column;
                V total = V::load(call.source + first * call.stride + column, count);
                for (Index row = first + 1; row < last; ++row) {
                    total = calculate_lanes(call.arithmetic, total,
                                            V::load(call.source + row * call.stride + column, count));
                }
                total =
                    first == 0 ? total : calculate_lanes(call.arithmetic, V::load(call.target + column, count), total);
                (total * (last == call.rows ? call.factor : 1.0F)).store(call.target + column, count);
            }
        }
    }
};

template <class Lazy = void>
void run_call(const Cpu& cpu, const ReductionCall& call) {
    constexpr Index block = ReductionPolicy::task_columns;
    const Index blocks = divide_up(call.inner, block);
    cpu.parallel_for(call.outer * blocks, [&](Index task, int /*worker*/) {
        const Index column = task % blocks * block;
        run_kernel<ReduceColumns>(
            cpu.instruction_set(),
            ReduceColumns{call.arithmetic, call.count, (std::min)(block, call.inner - column),
                          call.source + task / blocks * call.count * call.inner + column, call.inner, call.factor,
                          call.target + task / blocks * call.inner + column});
    });
}

template <class Lazy = void>
void forward(const Reduction& reduction, const Forward<Cpu>& call) {
    run_call(*call.device, ReductionCall(reduction, call));
}

}  // namespace runeline::detail
