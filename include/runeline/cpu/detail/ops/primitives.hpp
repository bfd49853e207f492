// The Cpu device's part of the kernels that are written once for all devices.
#pragma once

#include "runeline/cpu/detail/gemm/strided_gemm.hpp"
#include "runeline/cpu/detail/ops/elementwise.hpp"
#include "runeline/cpu/detail/ops/reduction.hpp"
#include "runeline/ops/detail/composed/primitives.hpp"

namespace runeline::detail {

template <>
inline constexpr bool has_primitives<Cpu> = true;

template <class Task>
void for_each_element(const Cpu& cpu, Index count, const Task& task) {
    constexpr Index most_blocks = 64;
    const Index block = std::max<Index>(divide_up(count, most_blocks), 1);
    cpu.parallel_for(divide_up(count, block), [&](Index number, int /*worker*/) {
        for (Index index = number * block; index < (std::min)(count, (number + 1) * block); ++index) {
            task(index);
        }
    });
}

template <class Rule>
void write_elements(const Cpu& cpu, const Tensor<float>& target, const Rule& rule) {
    write_runs(cpu, target, [&](const Run& run) {
        Index offset = run.pixel * target.shape.c;
        for (Index x = run.x; x < run.x + run.count; ++x) {
            for (Index channel = 0; channel < target.shape.c; ++channel, ++offset) {
                target.data[offset] = rule(Element{run.sample, run.y, x, channel, offset});
            }
        }
    });
}

template <class Lazy = void>
void run_call(const Cpu& cpu, const ElementwiseCall& call) {
    map_floats(cpu, call);
}

template <class Lazy = void>
void run_call(const Cpu& cpu, const MatrixProductCall& call) {
    StridedGemm<>::run(cpu, call);
}

}  // namespace runeline::detail
