// The table of operation cases that every device and instruction set is tested on.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "runeline/ops/detail/descriptor.hpp"
#include "support/checks.hpp"

namespace support {

namespace ops = rl::ops;

struct OperationCase {
    rl::detail::Descriptor descriptor;
    rl::Shape input;
    /// Empty for a batch without padding.
    std::vector<std::int32_t> widths = {};
    Index second_channels = 0;
    bool training = true;
};

/// Around the widths of vectors, tiles and panels.
inline Index awkward_count(rl::Random& random) {
    constexpr std::array<Index, 14> counts{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 33};
    return random.pick(counts);
}

/// Widths include 0, and need not reach the batch's.
inline OperationCase ragged_case(const rl::detail::Descriptor& descriptor, const rl::Shape& input, rl::Random& random) {
    OperationCase result{descriptor, input, {}, input.c};
    const bool ragged = random.chance(0.7F);
    for (Index sample = 0; ragged && sample < input.n; ++sample) {
        result.widths.push_back(static_cast<std::int32_t>(random.chance(0.3F) ? input.w : random.integer(0, input.w)));
    }
    return result;
}

inline rl::Shape random_shape(rl::Random& random, Index channels, Index least_height = 1) {
    return {random.integer(1, 4), channels, least_height + random.integer(0, 4), random.integer(1, 19)};
}

inline ops::Activation random_activation(rl::Random& random) {
    return {static_cast<ops::Function>(random.integer(0, 9)), 0.125F};
}

/// cuDNN takes only windows that are padded evenly.
inline ops::Window often_even(ops::Window window, rl::Random& random) {
    window.pad_after = random.chance(0.6F) ? window.pad_before : window.pad_after;
    return window;
}

inline ops::Window random_window(rl::Random& random) {
    return often_even({random.integer(1, 4), random.chance(0.6F) ? 1 : random.integer(2, 3), random.integer(0, 3),
                       random.integer(0, 2), random.chance(0.7F) ? 1 : 2},
                      random);
}

inline OperationCase convolution_case(rl::Random& random) {
    const bool depthwise = random.chance(0.25F);
    const Index groups = depthwise ? awkward_count(random) : (random.chance(0.7F) ? 1 : random.integer(2, 3));
    ops::Convolution convolution{groups * (depthwise ? 1 : awkward_count(random)),
                                 random_window(random),
                                 random_window(random),
                                 groups,
                                 random.chance(0.7F),
                                 false,
                                 {}};
    const bool training = random.chance(0.7F);
    convolution.epilogue = training ? ops::Activation{} : random_activation(random);
    const rl::Shape input =
        random_shape(random, groups * (depthwise ? 1 : awkward_count(random)), convolution.rows.span());
    OperationCase result = ragged_case(convolution, input, random);
    result.training = training;
    return result;
}

inline OperationCase pooling_case(rl::Random& random) {
    const auto window = [&] {
        const Index size = random.integer(1, 3);
        return often_even({size, random.integer(1, 3), random.integer(0, size - 1), random.integer(0, size - 1), 1},
                          random);
    };
    const ops::Pooling pooling{random.chance(0.5F), window(), window(), random.chance(0.5F), random.chance(0.5F)};
    return ragged_case(pooling, random_shape(random, awkward_count(random), pooling.rows.size), random);
}

inline OperationCase normalization_case(rl::Random& random) {
    const bool training = random.chance(0.7F);
    const ops::Normalization normalization{1e-2F, 0.25F, training ? ops::Activation{} : random_activation(random)};
    OperationCase result = ragged_case(normalization, random_shape(random, awkward_count(random)), random);
    result.training = training;
    return result;
}

inline OperationCase recurrence_case(rl::Random& random) {
    const ops::Recurrence recurrence{random.chance(0.5F) ? ops::Cell::lstm : ops::Cell::gru, awkward_count(random),
                                     random.chance(0.6F)};
    OperationCase result =
        ragged_case(recurrence, {random.integer(1, 9), awkward_count(random), 1, random.integer(1, 9)}, random);
    result.training = random.chance(0.7F);
    return result;
}

inline void add_simple_cases(std::vector<OperationCase>& cases, int round, rl::Random& random) {
    const auto add = [&](const rl::detail::Descriptor& descriptor) -> OperationCase& {
        return cases.emplace_back(ragged_case(descriptor, random_shape(random, awkward_count(random)), random));
    };
    add(ops::Activation{static_cast<ops::Function>(round % 10), 0.125F});
    add(ops::SoftmaxChannels{round % 2 == 0});
    add(ops::RandomDrop{0.25F});
    add(ops::Addition{random_activation(random)}).training = false;
    add(ops::Unfolding{true});
    add(ops::Unfolding{false}).widths.clear();
    add(ops::Concatenation{}).second_channels = awkward_count(random);
}

/// Large enough for several blocks of pixels, depth and columns, several chunks of a reduction and several groups of
/// samples.
inline std::vector<OperationCase> large_cases() {
    const ops::Window three{3, 1, 1, 1, 1};
    const ops::Window five{5, 1, 2, 2, 1};
    return {{ops::Convolution{20, three, three, 1, true, false, {}}, {2, 70, 4, 21}, {21, 13}},
            {ops::Convolution{5, three, three, 1, true, false, {}}, {3, 3, 9, 90}, {90, 1, 55}},
            {ops::Convolution{277, {}, {}, 1, true, true, {}}, {11, 301, 1, 1}},
            {ops::Convolution{150, {}, {}, 1, false, true, {}}, {1, 7, 1, 1}},
            {ops::Convolution{150, {}, {}, 1, false, true, {}}, {2, 7, 1, 1}},
            {ops::Convolution{19, three, three, 19, true, false, {}}, {2, 19, 12, 50}, {31, 50}},
            {ops::Normalization{}, {3, 21, 9, 90}, {0, 90, 77}},
            {ops::Normalization{}, {1, 5, 1, 1}},
            {ops::Pooling{false, {2, 2}, {2, 2}}, {2, 40, 9, 120}, {120, 77}},
            {ops::Recurrence{ops::Cell::lstm, 40, true}, {2, 9, 1, 30}, {17, 30}},
            {ops::Recurrence{ops::Cell::gru, 3, true}, {53, 2, 1, 21}},
            {ops::SoftmaxChannels{}, {2, 201, 1, 3}},
            {ops::SoftmaxChannels{true}, {1, 4100, 1, 2}},
            {ops::Convolution{72, three, three, 1, true, false, {}}, {2, 36, 5, 30}, {30, 19}},
            {ops::Convolution{48, {2, 2}, three, 2, false, false, {}}, {2, 16, 6, 40}},
            {ops::Convolution{40, {}, {}, 1, true, true, {}}, {3, 260, 1, 50}, {50, 2, 41}},
            {ops::Convolution{24, three, three, 24, true, false, {}}, {2, 24, 7, 33}, {33, 20}},
            {ops::Convolution{80, three, three, 1, true, false, {}}, {3, 32, 5, 13}, {13, 0, 6}},
            {ops::Convolution{16, {3}, {3, 1, 2, 0}, 1, false, false, {}}, {2, 16, 4, 9}, {9, 1}},
            {ops::Convolution{144, three, three, 1, true, false, {}}, {1, 272, 1, 3}},
            {ops::Convolution{16, three, three, 1, true, false, {}}, {5, 16, 11, 70}, {33, 3, 9, 1, 14}},
            {ops::Convolution{32, five, {5, 1, 1, 0}, 1, true, false, {}}, {2, 16, 3, 10}, {10, 5}},
            {ops::Convolution{35, five, five, 35, true, false, {}}, {2, 35, 4, 19}, {19, 2}},
            {ops::Convolution{32, three, {5, 2, 2, 2}, 32, true, false, {}}, {2, 32, 3, 36}, {36, 21}},
            {ops::Convolution{16, five, {3, 2, 1, 0}, 16, false, false, {}}, {1, 16, 3, 37}},
            {ops::Normalization{}, {2, 140, 3, 40}},
            {ops::Recurrence{ops::Cell::lstm, 132, true}, {3, 8, 1, 4}, {4, 2, 3}},
            {ops::Recurrence{ops::Cell::gru, 131, false}, {9, 4, 1, 3}}};
}

/// The activations that kernels apply in registers, after one block of depth and after two, with and without padding.
inline void add_clamped_cases(std::vector<OperationCase>& cases) {
    const ops::Window three{3, 1, 1, 1, 1};
    for (const ops::Function function : {ops::Function::relu, ops::Function::relu6}) {
        const auto add = [&](const ops::Convolution& convolution, const rl::Shape& input, std::int32_t second_width) {
            cases.push_back({convolution, input, {static_cast<std::int32_t>(input.w), second_width}, 0, false});
        };
        add({32, {}, {}, 1, true, false, {function}}, {2, 300, 1, 7}, 7);
        add({16, three, three, 1, true, false, {function}}, {2, 3, 8, 20}, 11);
        add({40, three, {3, 2, 1, 1}, 40, true, false, {function}}, {2, 40, 3, 21}, 10);
    }
}

/// Halves that end inside a vector, on its edge, and inside a GPU's pack of four; the last needs several tasks.
inline void add_gated_cases(std::vector<OperationCase>& cases, rl::Random& random) {
    for (const Index half : {1, 2, 3, 4, 6, 8, 15, 16, 17, 36}) {
        cases.push_back(ragged_case(ops::GatedLinearUnit{}, random_shape(random, 2 * half), random));
    }
    cases.push_back({ops::GatedLinearUnit{}, {3, 80, 4, 60}, {60, 0, 41}});
}

inline OperationCase transposed_case(rl::Random& random) {
    const Index groups = random.integer(1, 3);
    const ops::Convolution plain{groups * awkward_count(random), random_window(random), random_window(random), groups,
                                 random.chance(0.7F)};
    const ops::TransposedConvolution transposed{plain, random.integer(0, plain.rows.stride - 1),
                                                random.integer(0, plain.columns.stride - 1)};
    return ragged_case(transposed, random_shape(random, groups * awkward_count(random), 7), random);
}

inline void add_composed_cases(std::vector<OperationCase>& cases, int round, rl::Random& random) {
    const auto add = [&](const rl::detail::Descriptor& descriptor, Index channels) -> OperationCase& {
        return cases.emplace_back(ragged_case(descriptor, random_shape(random, channels), random));
    };
    const Index groups = random.integer(1, 4);
    cases.push_back(transposed_case(random));
    add(ops::Upsampling{random.integer(1, 3), random.integer(1, 4), round % 2 == 0}, random.integer(1, 9));
    add(ops::LayerNormalization{1e-2F}, awkward_count(random));
    add(ops::GroupNormalization{groups, 1e-2F}, groups * random.integer(1, 9)).training = round % 4 != 0;
    add(ops::Activation{static_cast<ops::Function>(round), 0.125F, round % 2 == 0 ? 1.3F : -0.7F, 0.3F},
        awkward_count(random));
    OperationCase& attention = add(ops::Attention{groups, round % 2 == 0}, 3 * groups * random.integer(1, 6));
    attention.input.h = 1;
    attention.training = round % 3 != 0;
}

/// All the cases draw on one stream of random numbers, so new ones go last, where they change no others.
inline std::vector<OperationCase> operation_cases() {
    rl::Random random(2026);
    std::vector<OperationCase> cases = large_cases();
    for (int round = 0; round < 30; ++round) {
        for (int repeat = 0; repeat < 4; ++repeat) {
            cases.push_back(convolution_case(random));
        }
        for (int repeat = 0; repeat < 2; ++repeat) {
            cases.push_back(pooling_case(random));
            cases.push_back(recurrence_case(random));
        }
        cases.push_back(normalization_case(random));
        add_simple_cases(cases, round, random);
    }
    add_clamped_cases(cases);
    for (int round = 0; round < 12; ++round) {
        const rl::Shape shape = random_shape(random, awkward_count(random));
        cases.emplace_back(ragged_case(ops::LayerNormalization{1e-2F}, shape, random)).training = false;
    }
    add_gated_cases(cases, random);
    for (int round = 0; round < 10; ++round) {
        add_composed_cases(cases, round, random);
    }
    cases.push_back({ops::TransposedConvolution{{16, {3, 1, 1, 1}, {3, 1, 1, 1}}}, {2, 32, 5, 13}, {13, 6}});
    cases.push_back({ops::TransposedConvolution{{8, {2, 2}, {2, 2}, 8}}, {2, 8, 3, 9}, {4, 9}});
    return cases;
}

}  // namespace support
