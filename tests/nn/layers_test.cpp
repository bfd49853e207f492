// Whole networks, through lowering, fusion, differentiation and planning, against the reference.
#include "support/network_cases.hpp"
#include "support/user_parts.hpp"

namespace layers_test {

using namespace support;
using namespace runeline;

TEST_CASE("networks of every layer match the reference, outputs and gradients") {
    network_cases::check_networks<Arena>(Cpu());
}

TEST_CASE("a user's layer runs and trains among the built-in ones") {
    static_assert(Layer<Scale, Cpu>);
    check_network<Sequential<Scale, Conv2d<5, Kernel<3>>, Scale, Columns, Scale>>(Cpu(), Input::image(2, 4),
                                                                                  {2, 2, 4, 9}, {5, 9});
}

struct Forgetful {
    static constexpr std::string_view name = "forgetful";
    static Shape shape(const Shape& input) { return input; }
    static std::size_t workspace(const Shape& /*input*/) { return 0; }
    static void forward(const ForwardContext<Cpu>& context) {
        std::fill_n(context.output.data, context.output.shape.elements(), 1.0F);
    }
};

TEST_CASE("a layer without a backward function can be trained after, but not through") {
    const ModelOptions options{Input::vector(3)};
    CHECK(Trainer<Sequential<Forgetful, Linear<2>>>(options).gradients().size() == 2);
    CHECK_REFUSED("layer \"1\" (user) has no backward", Trainer<Sequential<Linear<2>, Forgetful>>(options));
    CHECK_REFUSED("no trainable parameter", Trainer<Relu>(options));
}

TEST_CASE("a Glu gates the first half by the second, which may saturate") {
    const std::vector<float> input{2, 3, -4, 5, 0, 1000, -1000, std::log(4.0F)};
    const Model<Glu> model({Input::vector(8)});
    CHECK(largest_difference(values_of(Runner(model)(View(input.data(), {1, 8}))), std::vector<float>{1, 3, 0, 4}) <
          1e-6);
}

TEST_CASE("a Glu halves the channels, and refuses an odd number as soon as it is known") {
    using rl::detail::Form;
    using rl::detail::form_after;
    static_assert(form_after<Sequential<Linear<6>, Glu>, Cpu>({}).channels == 3);
    static_assert(form_after<Sequential<Linear<5>, Glu>, Cpu>({}).problem == Form::Problem::odd_channels);
    using OnClasses = Sequential<Linear<classes>, Glu>;
    CHECK(Model<OnClasses>({Input::vector(3), 6}).output_shape({1, 3, 1, 1}).c == 3);
    CHECK_REFUSED("layer \"1\" (glu): Glu needs an even number of channels, got 7",
                  initial_weights<OnClasses>({Input::vector(3), 7}));
    CHECK_REFUSED("even number of channels, got 1", initial_weights<Glu>({Input::image(1, 4)}));
}

TEST_CASE("parameters have PyTorch's names and shapes") {
    using Net = Sequential<Named<"stem", Sequential<Conv2d<4, Kernel<3, 2>, NoBias>, BatchNorm<>>>, Columns,
                           Bidirectional<Gru<5>>>;
    std::string listing;
    for (const auto& [name, weight] : initial_weights<Net>({Input::image(2, 4)})) {
        listing += name + extents_text(weight.extents) + " ";
    }
    CHECK(listing ==
          "2.bias_hh_l0[15] 2.bias_hh_l0_reverse[15] 2.bias_ih_l0[15] 2.bias_ih_l0_reverse[15] "
          "2.weight_hh_l0[15, 5] 2.weight_hh_l0_reverse[15, 5] 2.weight_ih_l0[15, 8] 2.weight_ih_l0_reverse[15, 8] "
          "stem.0.weight[4, 2, 3, 2] stem.1.bias[4] stem.1.running_mean[4] stem.1.running_var[4] stem.1.weight[4] ");
}

TEST_CASE("what only the input's size reveals is refused with the layer's name") {
    const ModelOptions image{Input::image(3, 4)};
    CHECK_REFUSED("layer \"1\" (pooling): its input is 2 high",
                  initial_weights<Sequential<Conv2d<1, Kernel<3>>, MaxPool<Kernel<3>>>>(image));
    CHECK_REFUSED("put Columns before it", initial_weights<Lstm<4>>(image));
    CHECK_REFUSED("cannot add an image of 4 channels", initial_weights<Residual<Conv2d<4>>>(image));
    CHECK_REFUSED("Flatten needs a fixed width", initial_weights<Flatten>(image));
    CHECK_REFUSED("2 groups do not divide 3 input", initial_weights<Conv2d<4, Groups<2>>>(image));
    CHECK_REFUSED("set ModelOptions::classes", initial_weights<Conv2d<classes>>(image));
    CHECK_REFUSED("two parameters are named \"a.weight\"",
                  initial_weights<Sequential<Named<"a", Conv2d<1>>, Named<"a", Conv2d<1>>>>(image));
}

}  // namespace layers_test
