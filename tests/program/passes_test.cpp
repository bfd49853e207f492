#include "runeline/runeline.hpp"
#include "support/user_parts.hpp"

namespace passes_test {

using namespace support;
namespace ops = rl::ops;

template <class Net>
std::string fused_types() {
    const rl::Model<Net> model({rl::Input::image(4, 8)});
    std::string types;
    for (const rl::detail::Operation& operation : rl::detail::Access::program_of_model(model).operations) {
        types += message(types.empty() ? "" : " ", operation.rules->type);
    }
    return types;
}

TEST_CASE("inference folds batch-norm and activations into the layer before, and drops dropout") {
    CHECK(fused_types<rl::Sequential<rl::Conv2d<4, rl::NoBias>, rl::Dropout<>, rl::BatchNorm<>, rl::Relu>>() ==
          "convolution");
    CHECK(fused_types<rl::Sequential<rl::Conv2d<4>, rl::Relu, rl::BatchNorm<>, rl::Gelu>>() ==
          "convolution batch_norm");
    CHECK(fused_types<rl::Sequential<rl::Residual<rl::Conv2d<4>>, rl::Relu>>() == "convolution add");
}

TEST_CASE("a value with a second reader is not fused away") {
    CHECK(fused_types<rl::Sequential<rl::Conv2d<4>, rl::Residual<rl::Relu>>>() == "convolution activation add");
}

TEST_CASE("an activation works in place unless its input is still needed") {
    const auto lower_bound = [](auto net) {
        const rl::Model<decltype(net)> model({rl::Input::image(4, 16)});
        return rl::Runner(model).plan({1, 4, 16, 64}).lower_bound_bytes();
    };
    constexpr std::size_t tensor = sizeof(float) * 4 * 16 * 64;
    constexpr std::size_t widths = rl::buffer_alignment;
    CHECK(lower_bound(rl::Sequential<rl::Relu, rl::Tanh>{}) == tensor + widths);
    CHECK(lower_bound(rl::Residual<rl::Relu, rl::Tanh>{}) == 2 * tensor + widths);
}

TEST_CASE("training computes no gradient for the input") {
    const rl::Trainer<TinyReader> trainer(tiny_options);
    const rl::Plan plan = trainer.plan({2, 1, 8, 16}, rl::CtcLoss{});
    const auto count = [&](std::string_view name) {
        return std::count_if(plan.buffers().begin(), plan.buffers().end(),
                             [&](const auto& buffer) { return buffer.name == name; });
    };
    CHECK(count("input gradient") == 0);
    CHECK(count("4 gradient") == 1);
}

TEST_CASE("a rounding-up pool has no window wholly in the padding") {
    CHECK(ops::Window{2, 2, 1, 1}.outputs(5, true) == 3);
    CHECK(ops::Window{2, 2}.outputs(5, true) == 3);
    CHECK(ops::Window{2, 2}.outputs(5, false) == 2);
    CHECK(ops::Window{3, 1, 2, 2}.outputs(0) == 0);
}

}  // namespace passes_test
