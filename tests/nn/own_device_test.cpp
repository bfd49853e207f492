// Devices that a user writes, from nothing or around another.
#include "runeline/io/model_file.hpp"
#include "support/files.hpp"
#include "support/network_harness.hpp"
#include "support/user_parts.hpp"

namespace own_device_test {

using namespace support;
namespace ops = rl::ops;

struct CardSpace {};

/// Has only what `ComputeDevice` asks for, memory that it does not admit to be the host's, and linear layers.
struct Card {
    using Space = CardSpace;

    [[nodiscard]] static rl::MemorySource memory() { return {}; }
    [[nodiscard]] static Space space() { return {}; }
    static void upload(void* target, const void* source, std::size_t bytes) { rl::Cpu::upload(target, source, bytes); }
    static void download(void* target, const void* source, std::size_t bytes) { upload(target, source, bytes); }
    static void clear(void* target, std::size_t bytes) { rl::Cpu::clear(target, bytes); }
    static void synchronize() {}
};

/// A pointwise convolution that knows nothing of epilogues, gaps, bands or packing.
template <class Device>
void run_pointwise(const ops::Convolution& convolution, const ops::Forward<Device>& call) {
    CHECK((convolution.epilogue.does_nothing() && !call.output_gaps.any() && call.packed == nullptr));
    const rl::Shape shape = call.output.shape;
    const Index inputs = call.input.shape.c;
    for (Index index = 0; index < shape.elements(); ++index) {
        const Index pixel = index / shape.c;
        const float* weight = call.parameters[0] + index % shape.c * inputs;
        const float bias = convolution.bias ? call.parameters[1][index % shape.c] : 0;
        const bool is_padding = pixel % shape.w >= call.output.width(pixel / (shape.h * shape.w));
        call.output.data[index] =
            is_padding ? 0 : std::inner_product(weight, weight + inputs, call.input.data + pixel * inputs, bias);
    }
}

void forward(const ops::Convolution& convolution, const ops::Forward<Card>& call) {
    run_pointwise(convolution, call);
}

void backward(const ops::Convolution& /*convolution*/, const ops::Backward<Card>& call) {
    const Index inputs = call.input.shape.c;
    const Index outputs = call.output.shape.c;
    for (Index index = 0; index < call.output.shape.elements() * inputs; ++index) {
        call.parameter_gradients[0][index % (outputs * inputs)] +=
            call.output_gradient.data[index / inputs] *
            call.input.data[index / (outputs * inputs) * inputs + index % inputs];
    }
}

struct Pointwise : rl::DeviceAdaptor<rl::Cpu> {};

void forward(const ops::Convolution& convolution, const ops::Forward<Pointwise>& call) {
    run_pointwise(convolution, call);
}

/// Takes nothing over, and lies around an adaptor that does.
struct Outer : rl::DeviceAdaptor<Pointwise> {};

struct Plain : rl::DeviceAdaptor<rl::Cpu> {};

template <class Net, class Device>
void check_inference(const rl::Input& input, const rl::Shape& shape, const std::vector<std::int32_t>& widths) {
    const rl::ModelOptions options{input, 7, 0, rl::WeightStorage::half};
    const NetworkFixture fixture(rl::detail::lower_network<Net, Device>(options), shape, widths);
    fixture.check_inference<Device, rl::Arena>(rl::Model<Net, Device>(options, fixture.weights), {});
}

TEST_CASE("a device of a few members runs the operations that it has, on ragged batches in any number of parts") {
    using Net = rl::Sequential<rl::Conv2d<5>, rl::Dropout<>, rl::Conv2d<3, rl::NoBias>>;
    check_inference<Net, Card>(rl::Input::image(3, 4), {3, 3, 4, 130}, {130, 0, 17});
    const rl::Model<Net, Card> model({rl::Input::image(3, 4)});
    rl::Random random(1);
    const std::vector<float> pixels = normal_values(Index{6} * 3 * 4 * 130, random);
    const auto output_under = [&](std::size_t limit) {
        rl::Runner runner(model, rl::Limited<>(limit));
        return download(model.device(), runner(rl::View(pixels.data(), {6, 3, 4, 130})).values.data(),
                        count_of(pixels));
    };
    CHECK(output_under(rl::Runner(model).plan({5, 3, 4, 130}).peak_bytes()) == output_under(rl::no_memory_limit));
}

struct Descent {
    static constexpr std::string_view name = "descent";
    static constexpr Index slots = 0;

    double learning_rate = 0.5;

    template <class Device>
    void update(const rl::OptimizerContext<Device>& context) const {
        for (Index index = 0; index < context.count; ++index) {
            context.weights[index] -= static_cast<float>(context.learning_rate) * context.gradient(index);
        }
    }
};

TEST_CASE("such a device trains with a user's loss and optimiser, whose gradients are clipped") {
    rl::Trainer<rl::Linear<1, rl::NoBias>, Card, rl::Arena, Descent> trainer({rl::Input::vector(2)},
                                                                             {.max_gradient_norm = 1});
    trainer.set_weights({{"weight", {{1, 2}, {1, 1}}}});
    const std::array<float, 2> input{3, 4};
    CHECK(trainer.step(rl::View(input.data(), {1, 2}), {}, WeightedSum{{1}}).gradient_norm == doctest::Approx(5));
    CHECK(largest_difference(trainer.weights().at("weight").values, std::vector{0.7F, 0.6F}) < 1e-6);
}

TEST_CASE("a kernel that is taken over gets plain weights, with batch-norm folded in and nothing else asked of it") {
    using Net = rl::Sequential<rl::Conv2d<6, rl::NoBias>, rl::BatchNorm<>, rl::Relu, rl::MaxPool<rl::Kernel<2>>, Scale,
                               rl::Parallel<rl::Conv2d<2>, rl::Conv2d<3>>, rl::Columns, rl::Lstm<4>>;
    check_inference<Net, Pointwise>(rl::Input::image(2, 6), {2, 2, 6, 11}, {11, 6});
    check_inference<Net, Outer>(rl::Input::image(2, 6), {2, 2, 6, 11}, {11, 6});
    CHECK_REFUSED("layer \"0.5.1\" (convolution) has no backward function",
                  (rl::Trainer<rl::Sequential<Net>, Outer>({rl::Input::image(2, 6)})));
}

TEST_CASE("an adaptor that takes nothing over trains and decodes as the device inside it") {
    rl::Trainer<TinyReader> inner(tiny_options);
    rl::Trainer<TinyReader, Plain> wrapped(tiny_options);
    Bars bars(1);
    CHECK(bars.train(wrapped).loss == bars.train(inner).loss);
    CHECK(wrapped.weights() == inner.weights());
    const std::array<float, 6> scores{0, 5, 0, 0, 0, 5};
    CHECK(rl::Decoder<Plain>({.beam = 4})(rl::View(scores.data(), {2, 3}))[0][0].labels.size() == 2);
}

TEST_CASE_FIXTURE(ScratchFolder,
                  "a file with an operation that the device lacks is refused with that operation's name") {
    rl::save_model<TinyReader>(*this / "m", tiny_options, rl::initial_weights<TinyReader>(tiny_options));
    CHECK_FILE_REFUSED("the device has no forward function for activation", rl::ModelFile(*this / "m").model(Card()));
}

}  // namespace own_device_test
