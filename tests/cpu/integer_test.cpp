// Every 8-bit kernel against its naive reference, bit for bit, on each instruction set that the processor has.
#include <doctest/doctest.h>
#include <runeline/memory/direct.hpp>

#include <runeline/import/imported_graph.hpp>
#include <runeline/nn/runner.hpp>

#include "support/checks.hpp"
#include "support/integer_reference.hpp"

namespace integer_test {

namespace rl = runeline;
using namespace integer_reference;
using rl::detail::ValueId;

constexpr int seeded_cases = 400 / support::one_case_in;

/// One device for each of the processor's integer sets, and one with several threads.
std::vector<rl::Cpu> devices() {
    std::map<rl::IntegerSet, rl::Cpu> found;
    for (const auto set : {rl::InstructionSet::baseline, rl::InstructionSet::avx2, rl::InstructionSet::avx512}) {
        for (const bool dot_products : {false, true}) {
            const rl::Cpu cpu({1, is_supported(set) ? set : rl::InstructionSet::baseline, dot_products});
            found.emplace(cpu.integer_set(), cpu);
        }
    }
    std::vector<rl::Cpu> all{rl::Cpu({.threads = 3})};
    for (const auto& entry : found) {
        all.push_back(entry.second);
    }
    return all;
}

/// A program whose input is fed as floats that are codes already.
class Network {
public:
    explicit Network(const Batch& input, rl::Kind kind = rl::Kind::image)
        : input_(input),
          kind_(kind),
          builder_(rl::detail::rule_table<rl::detail::all_operations>, {{{kind, input.shape.c, input.shape.h, 0}}}) {}

    ValueId add(const rl::detail::Descriptor& descriptor, std::initializer_list<ValueId> inputs,
                const std::vector<Floats>& parameters = {}) {
        parameters_.insert(parameters_.end(), parameters.begin(), parameters.end());
        return builder_.add(descriptor, rl::message("layer", parameters_.size()), inputs);
    }

    /// code = input * factor + zero
    ValueId codes(float factor = 1, float zero = 0) {
        const std::size_t channels = to_size(input_.shape.c);
        return add(ops::Quantization{}, {0}, {Floats(channels, factor), Floats(channels, zero)});
    }

    /// The output, once it has been found to be the same on every device.
    Batch run() && {
        const auto read = [&](std::size_t parameter, Index first, std::span<float> values) {
            std::copy_n(parameters_[parameter].data() + first, values.size(), values.data());
        };
        const rl::Model<rl::AnyNet> model = rl::ImportedGraph({std::move(builder_).finish(), read}).model();
        const rl::Tensor<const float> tensor{input_.values.data(), input_.shape};
        std::optional<Batch> agreed;
        static const std::vector<rl::Cpu> all = devices();
        for (const rl::Cpu& cpu : all) {
            rl::Runner runner(model, rl::Direct{}, cpu);
            const auto result = runner(rl::detail::view_of(tensor, kind_), input_.widths);
            Batch output(model.output_shape(input_.shape), {result.lengths.begin(), result.lengths.end()});
            std::copy_n(result.values.data(), output.values.size(), output.values.begin());
            INFO(std::string(to_string(cpu.integer_set())));
            CHECK((!agreed || agreed->values == output.values));
            agreed = output;
        }
        return std::move(agreed).value();
    }

private:
    const Batch& input_;
    rl::Kind kind_;
    rl::detail::ProgramBuilder builder_;
    std::vector<Floats> parameters_;
};

template <class T>
T one_of(rl::Random& random, std::initializer_list<T> choices) {
    return choices.begin()[random.integer(0, rl::detail::count_of(choices) - 1)];
}

Floats integers(rl::Random& random, Index count, int least, int most) {
    Floats values(to_size(count));
    std::generate(values.begin(), values.end(), [&] { return static_cast<float>(random.integer(least, most)); });
    return values;
}

Floats reals(rl::Random& random, Index count, float least, float most) {
    Floats values(to_size(count));
    std::generate(values.begin(), values.end(), [&] { return random.uniform(least, most); });
    return values;
}

/// The first sample fills the batch, and in half of the cases the others do not.
Batch random_codes(rl::Random& random, const rl::Shape& shape) {
    std::vector widths(to_size(shape.n), static_cast<std::int32_t>(shape.w));
    const bool is_ragged = random.integer(0, 1) == 1;
    for (std::size_t sample = 1; sample < widths.size() && is_ragged; ++sample) {
        widths[sample] = static_cast<std::int32_t>(random.integer(1, shape.w));
    }
    Batch batch(shape, widths);
    batch.fill([&](auto... /*place*/) { return static_cast<float>(random.integer(0, 255)); });
    return batch;
}

/// Appends tables that bring sums of about `spread` to about the range of the codes, or of the activation.
ops::Requantization random_requantization(rl::Random& random, Index channels, float spread, std::vector<Floats>& all) {
    using ops::Function;
    const ops::Requantization form{one_of(random, {Function::identity, Function::leaky_relu, Function::hard_swish}),
                                   0.25F, one_of(random, {rl::DataType::uint8, rl::DataType::float32})};
    const float reach = form.activates() ? 4 : 150;
    all.insert(all.end(), {reals(random, channels, 0, reach / spread), reals(random, channels, 0, reach),
                           reals(random, channels, -40, 20), reals(random, channels, 230, 300)});
    if (form.activates()) {
        all.insert(all.end(), {reals(random, channels, -40, 40), reals(random, channels, 0, 200)});
    }
    return form;
}

ops::Window random_window(rl::Random& random) {
    const auto size = one_of<Index>(random, {1, 1, 2, 3, 3, 5, 7});
    return {size, one_of<Index>(random, {1, 1, 2, 3}), random.integer(0, size), random.integer(0, size),
            one_of<Index>(random, {1, 1, 1, 2})};
}

void check_convolution(const ops::IntegerConvolution& convolution, const Batch& input,
                       const std::vector<Floats>& parameters) {
    Network network(input);
    network.add(convolution, {convolution.dynamic ? 0 : network.codes()}, parameters);
    CHECK(std::move(network).run().values == convolve(convolution, input, parameters).values);
}

TEST_CASE("8-bit convolutions equal the reference on seeded shapes") {
    for (int seed = 0; seed < seeded_cases; ++seed) {
        CAPTURE(seed);
        rl::Random random(to_size(seed));
        const auto inputs = one_of<Index>(random, {1, 3, 4, 7, 16, 32, 33, 64, 70, 130});
        ops::IntegerConvolution convolution{
            .rows = {}, .columns = {}, .depthwise = seed % 3 == 0, .dynamic = seed % 7 == 0};
        convolution.channels = convolution.depthwise ? inputs : one_of<Index>(random, {1, 5, 16, 24, 48, 64, 65, 140});
        const bool is_pointwise = seed % 6 == 1;
        convolution.rows = is_pointwise ? ops::Window{} : random_window(random);
        convolution.columns = is_pointwise ? ops::Window{} : random_window(random);
        const Index depth = convolution.plain().taps() * (convolution.depthwise ? 1 : inputs);
        const bool is_large = depth * convolution.channels < 1500;
        Batch input = random_codes(
            random, {random.integer(1, 3), inputs, convolution.rows.span() + random.integer(0, is_large ? 18 : 2),
                     convolution.columns.span() + random.integer(0, is_large ? 110 : 8)});
        if (convolution.dynamic) {
            input.fill([&](Index n, auto... /*place*/) { return random.uniform(-40 * static_cast<float>(n), 200); });
        }
        std::vector parameters{integers(random, convolution.channels * depth, -128, 127),
                               integers(random, inputs, 0, seed % 2 == 0 ? 255 : 0)};
        convolution.output = random_requantization(random, convolution.channels,
                                                   8000 * std::sqrt(static_cast<float>(depth)), parameters);
        check_convolution(convolution, input, parameters);
    }
}

TEST_CASE("8-bit sums neither saturate nor overflow at the extremes of codes, weights and depth") {
    for (int corner = 0; corner < 8; ++corner) {
        CAPTURE(corner);
        const bool depthwise = (corner & 1) != 0;
        const float code = (corner & 2) != 0 ? 255 : 0;
        const float weight = (corner & 4) != 0 ? 127 : -128;
        const ops::Window window{depthwise ? 64 : 4};
        const ops::IntegerConvolution convolution{
            3, window, window, depthwise, false, false, {.result = rl::DataType::float32}};
        Batch input({1, depthwise ? 3 : ops::max_integer_depth / 16, window.size, window.size + 6},
                    {static_cast<std::int32_t>(window.size + 6)});
        input.fill([&](auto... /*place*/) { return code; });
        const Index depth = window.size * window.size * (depthwise ? 1 : input.shape.c);
        const std::vector parameters{Floats(to_size(3 * depth), weight),
                                     Floats(to_size(input.shape.c), 255 - code),
                                     Floats(3, 1),
                                     Floats(3, 0),
                                     Floats(3, -3e9F),
                                     Floats(3, 3e9F)};
        REQUIRE(std::abs(convolve(convolution, input, parameters).values[0]) >=
                127 * 255 * static_cast<float>(depth) * 0.99F);
        check_convolution(convolution, input, parameters);
    }
}

TEST_CASE("8-bit pools equal the reference") {
    for (int seed = 0; seed < seeded_cases / 2; ++seed) {
        CAPTURE(seed);
        rl::Random random(to_size(seed));
        const auto window = [&] {
            const Index size = random.integer(1, 4);
            return ops::Window{size, random.integer(1, 3), random.integer(0, size - 1), random.integer(0, size - 1)};
        };
        const ops::IntegerPooling operation{{seed % 2 == 0, window(), window(), seed % 3 == 0, false}};
        const Batch input = random_codes(random, {2, one_of<Index>(random, {1, 16, 37, 64, 117}), 5, 13});
        Network network(input);
        network.add(operation, {network.codes()});
        CHECK(std::move(network).run().values == pool(operation, input).values);
    }
}

TEST_CASE("8-bit additions and concatenations equal the reference") {
    for (int seed = 0; seed < seeded_cases / 5; ++seed) {
        CAPTURE(seed);
        rl::Random random(to_size(seed));
        const auto channels = one_of<Index>(random, {1, 16, 37, 64, 150});
        const Batch input = random_codes(random, {2, channels, 2, random.integer(1, 70)});
        std::vector<Floats> parameters{seed < 2 ? Floats(to_size(2 * channels), seed == 0 ? 32767 : -32767)
                                                : integers(random, 2 * channels, -32767, 32767)};
        const ops::IntegerAddition addition{random_requantization(random, channels, 6e6F, parameters)};
        Network adding(input);
        adding.add(addition, {adding.codes(), adding.codes(-0.5F, 255)}, parameters);
        const auto other = [&](auto... place) { return to_code(255 - input.at(place...) / 2); };
        Batch sums = input;
        sums.fill([&](Index n, Index y, Index x, Index c) {
            const float sum = parameters[0][to_size(c)] * input.at(n, y, x, c) +
                              parameters[0][to_size(channels + c)] * other(n, y, x, c);
            return requantize(static_cast<Index>(sum), addition.output, &parameters[1], c);
        });
        CHECK(std::move(adding).run().values == sums.values);

        Network joining(input);
        joining.add(ops::IntegerConcatenation{}, {joining.codes(), joining.codes(-0.5F, 255)});
        Batch joined({2, 2 * channels, 2, input.shape.w}, input.widths);
        joined.fill([&](Index n, Index y, Index x, Index c) {
            return c < channels ? input.at(n, y, x, c) : other(n, y, x, c - channels);
        });
        CHECK(std::move(joining).run().values == joined.values);
    }
}

TEST_CASE("8-bit recurrent layers have the same bits everywhere, and follow the reference frame by frame") {
    for (int seed = 0; seed < seeded_cases / 7; ++seed) {
        CAPTURE(seed);
        rl::Random random(to_size(seed));
        const ops::IntegerRecurrence frames{
            {seed % 2 == 0 ? ops::Cell::lstm : ops::Cell::gru, one_of<Index>(random, {1, 7, 16, 35}), seed % 3 != 0}};
        Batch input = random_codes(random, {one_of<Index>(random, {1, 4, 30}), frames.gates(), 1, 6});
        input.fill([&](auto... /*place*/) { return random.uniform(-3, 3); });
        const std::vector parameters{integers(random, frames.gates() * frames.recurrence.hidden, -128, 127),
                                     reals(random, frames.gates(), 1e-5F, 6e-5F), reals(random, frames.gates(), -1, 1)};
        Network network(input, rl::Kind::sequence);
        network.add(frames, {0}, parameters);
        const Batch found = std::move(network).run();
        CHECK(support::largest_difference(found.values, recur(frames, input, parameters, found).values) < 3e-6);
    }
}

TEST_CASE("floats become the nearest codes, and what is not finite is refused") {
    Batch input({1, 3, 1, 3}, {3});
    input.values = {-1e30F, -0.6F, 0.5F, 1.5F, 2.5F, 254.4F, 254.6F, 256, 1e30F};
    const auto codes = [&] {
        Network network(input);
        network.codes();
        return std::move(network).run().values;
    };
    CHECK(codes() == Floats{0, 0, 0, 2, 2, 254, 255, 255, 255});
    Network rounding(input);
    rounding.add(ops::FakeQuantization{0.5F, 1}, {0});
    CHECK(std::move(rounding).run().values == Floats{-0.5F, -0.5F, 0.5F, 1.5F, 2.5F, 127, 127, 127, 127});
    for (const float value : {NAN, INFINITY, -INFINITY}) {
        input.values[8] = value;
        CHECK_THROWS_WITH_AS(codes(), doctest::Contains("was fed NaN or infinity"), rl::InvalidInput);
    }
}

}  // namespace integer_test
