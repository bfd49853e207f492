// Every kernel against its reference, once for each SIMD width. A width that the processor lacks is skipped.
#include "runeline/cpu/detail/operations.hpp"
#include "runeline/cpu/detail/simd/math.hpp"
#include "support/ctc_harness.hpp"
#include "support/image_harness.hpp"
#include "support/operation_harness.hpp"

namespace instruction_sets_test {

using namespace support;

struct Elementary {
    template <class V>
    RUNELINE_INLINE static std::array<float, 4> run(float x) {
        return {rl::detail::exponential(V(x)).largest(), rl::detail::logarithm(V(std::exp(x))).largest(),
                rl::detail::hyperbolic_tangent(V(x)).largest(), rl::detail::normal_distribution(V(x)).largest()};
    }
};

void check_elementary_functions(rl::InstructionSet set) {
    std::array<double, 4> worst{};
    for (int step = -86000; step <= 87000; step += 7) {
        const float x = static_cast<float>(step) / 1000;
        const auto [exponential, logarithm, tangent, distribution] = rl::detail::run_kernel<Elementary>(set, x);
        const std::array errors{exponential / std::exp(double{x}) - 1,
                                (logarithm - std::log(double{std::exp(x)})) / std::max(1.0F, std::abs(x)),
                                tangent - std::tanh(double{x}), distribution - std::erfc(-x / std::numbers::sqrt2) / 2};
        std::transform(errors.begin(), errors.end(), worst.begin(), worst.begin(), [](double error, double before) {
            return std::abs(error) <= before ? before : std::abs(error);
        });
    }
    CHECK(largest_difference(worst, std::array<double, 4>{}) < 5e-7);
    CHECK(rl::detail::run_kernel<Elementary>(set, -infinity)[0] == 0);
    CHECK(rl::detail::run_kernel<Elementary>(set, infinity)[2] == 1);
    CHECK(std::isnan(rl::detail::run_kernel<Elementary>(set, not_a_number)[0]));
}

/// The lengths end before, on and after the edges of vectors and of pairs of them.
void check_normalizers(rl::InstructionSet set) {
    rl::Random random(1);
    for (const Index classes : {1, 2, 7, 8, 15, 16, 17, 31, 32, 33, 48, 63, 200, 6625}) {
        for (const float spread : {0.1F, 3.0F, 200.0F}) {
            std::vector<float> logits = normal_values(classes, random, spread);
            std::transform(logits.begin(), logits.end(), logits.begin(), [](float logit) { return logit + 5000; });
            logits.back() = classes > 1 && spread == 3 ? -infinity : logits.back();
            const double largest = *std::max_element(logits.begin(), logits.end());
            double sum = 0;
            for (const float logit : logits) {
                sum += std::exp(logit - largest);
            }
            rl::detail::FrameReader reader;
            reader.restart(set, rl::ScoreKind::logits, classes);
            reader.read(logits.data(), 1, 0, 0);
            CHECK(std::abs(reader.log_scale() + std::log(sum)) < 3e-6);
        }
    }
}

void check_kernels(rl::InstructionSet set) {
    const rl::Cpu cpu({1, set});
    SUBCASE("elementary functions are accurate") {
        check_elementary_functions(set);
    }
    SUBCASE("a frame of logits is normalised accurately") {
        check_normalizers(set);
    }
    SUBCASE("operations and their gradients match the reference, with the same bits on three threads") {
        check_operations(cpu, rl::Cpu({3, set}));
    }
    SUBCASE("pictures are sampled, and turned to luma, as the formulas say") {
        check_image_kernels(set);
    }
    SUBCASE("decoding equals the textbook's") {
        check_decoding(cpu, 2000);
    }
    SUBCASE("the CTC loss and its gradient match the reference") {
        check_ctc_loss(cpu);
    }
}

TEST_CASE("every operation of a layer has a case in the table") {
    // Networks and imported graphs check these.
    rl::detail::OperationSet covered = rl::detail::set_of<ops::Conversion, ops::PixelFlattening, ops::GlobalPooling,
                                                          ops::ChannelScaling, rl::detail::UserOperation>;
    for (const OperationCase& given : operation_cases()) {
        covered |= rl::detail::OperationSet{1} << specialised(given).descriptor.index();
    }
    for (std::size_t index = 0; index < rl::detail::descriptor_count; ++index) {
        INFO(std::string(rl::detail::rule_table<rl::detail::all_operations>[index] -> type));
        CHECK((((layer_operations & ~covered) >> index) & 1U) == 0);
    }
}

TEST_CASE("the baseline kernels" * doctest::test_suite("baseline")) {
    check_kernels(rl::InstructionSet::baseline);
}

TEST_CASE("the AVX2 kernels" * doctest::test_suite("avx2") * doctest::skip(!is_supported(rl::InstructionSet::avx2))) {
    check_kernels(rl::InstructionSet::avx2);
}

TEST_CASE("the AVX-512 kernels" * doctest::test_suite("avx512") *
          doctest::skip(!is_supported(rl::InstructionSet::avx512))) {
    check_kernels(rl::InstructionSet::avx512);
}

}  // namespace instruction_sets_test
