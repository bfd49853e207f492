#include <numeric>

#include "runeline/core/half.hpp"
#include "runeline/core/image.hpp"
#include "runeline/core/view.hpp"
#include "support/checks.hpp"

namespace core_test {

using namespace support;

TEST_CASE("every half survives the trip through float") {
    int changed = 0;
    for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
        const float value = to_float(rl::Half{static_cast<std::uint16_t>(bits)});
        changed += (std::isnan(value) ? (bits & 0x7FFFU) > 0x7C00U : rl::to_half(value).bits == bits) ? 0 : 1;
    }
    CHECK(changed == 0);
    CHECK(to_float(rl::Half{0x3C00}) == 1);
    CHECK(to_float(rl::Half{0x0001}) == 0x1p-24F);
    CHECK(to_float(rl::Half{0xFBFF}) == -65504);
}

TEST_CASE("narrowing rounds to nearest with ties to even") {
    CHECK(rl::to_half(1 + 0x1p-11F).bits == 0x3C00);
    CHECK(rl::to_half(1 + 0x3p-11F).bits == 0x3C02);
    CHECK(rl::to_half(0x1p-25F).bits == 0);
    CHECK(rl::to_half(0x1.01p-25F).bits == 1);
    CHECK(to_float(rl::to_half(65520)) == infinity);
    CHECK(to_float(rl::to_bfloat16(1 + 0x1p-8F)) == 1);
    CHECK(to_float(rl::to_bfloat16(-1 - 0x3p-8F)) == -1 - 0x1p-6F);
    CHECK(std::isnan(to_float(rl::to_bfloat16(not_a_number))));
    CHECK(std::isnan(to_float(rl::to_half(not_a_number))));
}

TEST_CASE("random keys are SplitMix64, so that seeds mean the same everywhere") {
    CHECK(rl::RandomKey(0).bits(0) == 0xE220A8397B1DCDAFULL);
    CHECK(rl::RandomKey(0).child(1).bits(0) != rl::RandomKey(1).child(0).bits(0));
}

TEST_CASE("normal draws have mean 0 and variance 1") {
    rl::Random random(3);
    const std::vector<float> values = normal_values(100000, random);
    CHECK(std::abs(std::accumulate(values.begin(), values.end(), 0.0)) < 1000);
    CHECK(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) ==
          doctest::Approx(100000).epsilon(0.02));
}

TEST_CASE("a view indexes by its strides") {
    std::vector<float> values{0, 1, 2, 3, 4, 5};
    CHECK(rl::View(values.data(), {2, 3})(1, 0) == 3);
    CHECK(rl::View(values.data(), {3, 2}, {1, 3})(2, 1) == 5);
    CHECK(rl::View(values.data(), {64, 32, 80, 18385}).extents().elements() == 3012198400);
}

TEST_CASE("a view that makes no sense is refused") {
    float value = 0;
    CHECK_REFUSED("negative", rl::View(&value, {2, -1}));
    CHECK_REFUSED("2 extents and 1 strides", rl::View(&value, {2, 1}, {1}));
    CHECK_REFUSED("null", rl::View<float>(nullptr, {1}));
    CHECK_REFUSED("at most 6 axes", rl::Extents{1, 1, 1, 1, 1, 1, 1});
}

TEST_CASE("messages join strings and numbers") {
    CHECK(message("a", 'b', std::string("c"), -3, UINT64_MAX, " ", 0.25F) == "abc-318446744073709551615 0.25");
    CHECK(rl::bytes_text(12) == "12 bytes");
    CHECK(rl::bytes_text(1023 << 10) == "1023 KiB");
    CHECK(rl::bytes_text(7945689498) == "7.4 GiB");
}

}  // namespace core_test
