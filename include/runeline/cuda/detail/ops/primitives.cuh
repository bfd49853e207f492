// The Cuda device's part of the kernels that are written once for all devices.
#pragma once

#include "runeline/cuda/detail/gemm/strided_gemm.cuh"
#include "runeline/cuda/detail/ops/elementwise.cuh"
#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/cuda/detail/ops/reduction.cuh"
#include "runeline/ops/detail/composed/primitives.hpp"

namespace runeline::detail {

template <class Engine>
inline constexpr bool has_primitives<Cuda<Engine>> = true;

namespace gpu {

template <class Task>
void for_each_element(const Cuda<>& device, Index count, const Task& task) {
    for_each_index(device, count, task);
}

template <class Rule>
struct OneElement {
    Rule rule;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return {{rule(Element{place.sample, place.y, place.x, place.channel, place.offset})}};
    }
};

template <class Rule>
void write_elements(const Cuda<>& device, const OutTensor& target, const Rule& rule) {
    write_packs<1>(device, target, OneElement<Rule>{rule});
}

}  // namespace gpu
}  // namespace runeline::detail
