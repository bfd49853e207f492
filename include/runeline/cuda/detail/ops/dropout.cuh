// Dropout on the Cuda device, with the same mask as on every other.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail::gpu {

struct Masked {
    RandomDrop drop;
    RandomKey key;
    InTensor source;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const RandomKey sample_key = key.child(place.sample);
        const Pack<Width> value = load<Width>(source.data + place.offset);
        return pack_of<Width>([&](int index) {
            return value[index] * drop.factor(sample_key, source.shape, place.y, place.x, place.channel + index);
        });
    }
};

template <class Engine>
void forward(const RandomDrop& drop, const Forward<Cuda<Engine>>& call) {
    write_pixels(*call.device, call.output, Masked{drop, call.random, call.input});
}

template <class Engine>
void backward(const RandomDrop& drop, const Backward<Cuda<Engine>>& call) {
    write_pixels(*call.device, call.input_gradient, Masked{drop, call.random, call.output_gradient});
}

}  // namespace runeline::detail::gpu
