// The built-in model on real lines: how many kernels it takes, and how well it reads in 16 bits.
#include "cuda/fixture.cuh"
#include "cuda/simulated/pretence.hpp"
#include "runeline/data/set_reader.hpp"
#include "runeline/io/image_file.hpp"
#include "runeline/models/recognizer.hpp"
#include "support/files.hpp"

namespace reading_test {

using namespace support;

fs::path builtin_model() {
    return in_repository("examples/data/latin.safetensors");
}

/// `Net` takes those of the built-in model's weights that it has names for.
template <class Net>
void check_kernel_counts(Index most_warm) {
    const rl::Image line = rl::read_image(in_repository("examples/data/samples/scan.png"));
    const rl::ModelFile file(builtin_model());
    const rl::LineFormat& format = *file.line_format();
    rl::Weights weights = file.weights();
    const rl::Weights wanted = rl::initial_weights<Net>(file.options());
    std::erase_if(weights, [&](const auto& named) { return !wanted.contains(named.first); });
    const std::string expected = rl::Recognizer(rl::Model<Net>(file.options(), weights), format)(line).text;
    for (const rl::Precision precision : {rl::Precision::full, rl::Precision::fp16}) {
        std::optional<rl::Recognizer<OwnGpu>> reader;
        const simt::Machine cold = traffic_of([&] {
            reader.emplace(rl::Model<Net, OwnGpu>(file.options(), weights, OwnGpu({0, precision})), format);
            CHECK((*reader)(line).text == expected);
        });
        const simt::Machine warm = traffic_of([&] { CHECK((*reader)(line).text == expected); });
        MESSAGE(warm.kernels_run, " kernels warm, and ", cold.kernels_run, " with loading");
        CHECK((warm.kernels_run <= most_warm && cold.kernels_run <= 45 && warm.graph_launches == 1));
    }
}

TEST_CASE("the small network reads a line in at most 20 kernels, and 45 with loading" * doctest::test_suite("large")) {
    check_kernel_counts<rl::models::Small>(20);
}

TEST_CASE("the built-in model, which is two layers deeper, takes at most 21" * doctest::test_suite("large")) {
    check_kernel_counts<rl::models::Medium>(21);
}

template <class Reader>
double character_error(Reader reader, const rl::LabelledSet& set, Index one_in) {
    rl::ErrorRates rates;
    for (Index sample = 0; sample < set.size(); sample += one_in) {
        rates.add(set.text(sample), reader(set.image(sample)).text);
    }
    return rates.character_error();
}

/// All the scans take minutes, so without RUNELINE_WHOLE_SUITE it reads every twentieth.
TEST_CASE("both 16-bit precisions read the scans within 0.1 points of the CPU" * doctest::test_suite("large") *
          doctest::skip(public_data().empty())) {
    const rl::LabelledSet scans = rl::read_labelled_set(public_data() / "uw3/test");
    const Index one_in = std::getenv("RUNELINE_WHOLE_SUITE") == nullptr ? 20 : 1;
    const double expected = character_error(rl::Recognizer{builtin_model()}, scans, one_in);
    for (const rl::Precision precision : {rl::Precision::fp16, rl::Precision::bf16}) {
        const double error =
            character_error(rl::Recognizer<OwnGpu>{builtin_model(), {}, {}, OwnGpu({0, precision})}, scans, one_in);
        MESSAGE(message(100 * error, "% beside the CPU's ", 100 * expected, "%"));
        CHECK(std::abs(error - expected) <= 0.001);
    }
}

}  // namespace reading_test
