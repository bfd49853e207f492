// Pools that are fused into convolutions, against the same layers run one by one.
#pragma once

#include "cuda/engine_checks.cuh"
#include "support/memory_cases.hpp"

namespace support {

struct PooledCase {
    explicit PooledCase(rl::Random& random)
        : convolution{random.chance(0.3F) ? 72 : random.integer(1, 12), memory_cases::random_window(random, true),
                      memory_cases::random_window(random, true)},
          pool{random.chance(0.3F), window_of(random, true), window_of(random, false), random.chance(0.5F), false},
          activation{pool.average ? ops::Function::identity : ops::Function::leaky_relu, 0.1F},
          shape{random.integer(1, 3), random.chance(0.25F) ? 96 : random.integer(1, 8), random.integer(14, 17),
                random.integer(14, 40)} {
        for (Index sample = 0; sample < shape.n; ++sample) {
            widths.push_back(static_cast<std::int32_t>(random.chance(0.5F) ? shape.w : random.integer(0, shape.w)));
        }
    }

    static ops::Window window_of(rl::Random& random, bool apart) {
        const Index size = random.integer(1, 3);
        const Index most_padding = random.chance(0.5F) ? 0 : size - 1;
        return {size, random.chance(0.5F) ? size : random.integer(apart ? size : 1, 3), random.integer(0, most_padding),
                random.integer(0, most_padding)};
    }

    ops::Convolution convolution;
    ops::Pooling pool;
    ops::Activation activation;
    rl::Shape shape;
    std::vector<std::int32_t> widths;
};

template <class Device>
void check_fused_pools(const Device& device, std::uint64_t cases) {
    for (std::uint64_t seed = 0; seed < cases; ++seed) {
        INFO("seed ", seed);
        rl::Random random(seed);
        const PooledCase given(random);
        const auto [n, c, h, w] = given.shape;
        const std::vector<float> pixels = normal_values(given.shape.elements(), random);
        const rl::View batch(pixels.data(), {n, c, h, w});
        const rl::Input input = rl::Input::image(c, h);
        auto fused = memory_cases::runner_of(input, {given.convolution, given.activation, given.pool}, device);
        auto first = memory_cases::runner_of(input, {given.convolution, given.activation}, device);
        const auto middle = first(batch, given.widths);
        auto second = memory_cases::runner_of(rl::Input::image(middle.values.extent(1), middle.values.extent(2)),
                                              {given.pool}, device);
        const auto expected = second(middle.values, middle.lengths).values;
        CHECK(fused.plan(given.shape).steps().back().type == "convolution and pool");
        CHECK(relative_difference(memory_cases::output_of(fused, batch, given.widths),
                                  download(device, expected.data(), expected.extents().elements())) < 1e-5);
    }
}

}  // namespace support
