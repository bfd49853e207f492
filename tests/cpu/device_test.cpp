#include "runeline/cpu/device.hpp"

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>

#include "runeline/cpu/line_image.hpp"
#include "support/checks.hpp"

namespace device_test {

using namespace support;

TEST_CASE("parallel_for runs each index once, and never two tasks as one worker") {
    const rl::Cpu cpu({.threads = 4});
    for (Index count = 0; count < 300; ++count) {
        std::vector<int> runs(to_size(count));
        std::array<std::atomic<int>, 4> inside{};
        std::atomic<int> clashes = 0;
        cpu.parallel_for(count, [&](Index index, int worker) {
            clashes += inside.at(to_size(worker))++;
            ++runs[to_size(index)];
            --inside.at(to_size(worker));
        });
        REQUIRE(runs == std::vector<int>(to_size(count), 1));
        REQUIRE(clashes == 0);
    }
}

TEST_CASE("a pool ends whether its helpers are working, spinning, falling asleep or asleep") {
    std::atomic<int> runs = 0;
    constexpr int pools = 400;
    for (int pool = 0; pool < pools; ++pool) {
        const rl::Cpu cpu({.threads = 4});
        cpu.parallel_for(4, [&](Index, int) { ++runs; });
        std::this_thread::sleep_for(std::chrono::microseconds(5 * pool));
    }
    CHECK(runs == 4 * pools);
}

TEST_CASE("a task's exception reaches the caller, and the pool still works") {
    const rl::Cpu cpu({.threads = 3});
    CHECK_REFUSED("task 57",
                  cpu.parallel_for(100, [](Index index, int) { rl::detail::require(index != 57, "task ", index); }));
    std::atomic<Index> sum = 0;
    cpu.parallel_for(100, [&](Index index, int) { sum += index; });
    CHECK(sum == 4950);
}

TEST_CASE("a pool can be used from inside its tasks and from two threads at once") {
    const rl::Cpu cpu({.threads = 2});
    std::atomic<int> runs = 0;
    const auto nest = [&] {
        cpu.parallel_for(50, [&](Index, int) { cpu.parallel_for(20, [&](Index, int) { ++runs; }); });
    };
    std::thread other(nest);
    nest();
    other.join();
    CHECK(runs == 2000);
}

TEST_CASE("the caller's floating-point mode is left as it was") {
    rl::Cpu({.threads = 1}).parallel_for(1, [](Index, int) {});
    const volatile float smallest_normal = std::numeric_limits<float>::min();
    CHECK(smallest_normal / 2 > 0);
}

TEST_CASE("a thread count out of range is refused") {
    CHECK_REFUSED("from 1 to 1024", rl::Cpu({.threads = -1}));
}

std::vector<float> prepared(const rl::ImageView& image, const rl::Preprocessing& preprocessing) {
    rl::detail::LineBatch<rl::Host> batch;
    batch.fill({&image, 1}, preprocessing, rl::Cpu({.threads = 1}));
    return {batch.values().data(), batch.values().data() + batch.values().extents().elements()};
}

TEST_CASE("a line at the network's height is only normalised, in the channel order asked for") {
    const std::vector<std::uint8_t> pixels{255, 0, 51, 0, 255, 102};
    const rl::ImageView image{pixels.data(), 2, 1, rl::PixelFormat::bgr};
    const rl::Preprocessing symmetric{1, rl::PixelFormat::rgb, false, 0.5F, 0.5F, 1};
    CHECK(largest_difference(prepared(image, symmetric), std::vector{-0.6, -0.2, -1.0, 1.0, 1.0, -1.0}) < 1e-6);
}

TEST_CASE("each of the network's channels may have a mean and a deviation of its own") {
    const std::vector<std::uint8_t> pixels{255, 0, 51, 0, 255, 102};
    const rl::ImageView image{pixels.data(), 2, 1, rl::PixelFormat::bgr};
    rl::Preprocessing own{1, rl::PixelFormat::rgb, false, {0.2F, 0.5F, 1}, {0.1F, 0.25F, 2}, 1};
    CHECK(largest_difference(prepared(image, own), std::vector{0.0, 2.0, -2.0, 2.0, 0.0, -0.5}) < 1e-6);
    own.deviation = {1, 1, 0};
    CHECK_REFUSED("the deviation must be positive, got 0", rl::detail::check_preprocessing(own));
    own.format = rl::PixelFormat::grey;
    CHECK_REFUSED("a grey input has one mean and one deviation", rl::detail::check_preprocessing(own));
}

TEST_CASE("shrinking a line averages it, so a hairline is never skipped") {
    for (Index row = 8; row < 56; ++row) {
        rl::Image image = rl::Image::filled(8, 64, rl::PixelFormat::grey, 0);
        std::fill_n(image.row(row), 8, 255);
        const std::vector<float> line = prepared(image, {8, rl::PixelFormat::grey, false, 0, 1, 1});
        CHECK(std::accumulate(line.begin(), line.end(), 0.0) == doctest::Approx(0.125).epsilon(0.02));
    }
}

TEST_CASE("ink becomes 1 and background 0, whatever their shades") {
    for (const auto& [paper, ink] : {std::pair(255, 0), std::pair(0, 255), std::pair(120, 70), std::pair(140, 200)}) {
        rl::Image image = rl::Image::filled(16, 32, rl::PixelFormat::grey, static_cast<std::uint8_t>(paper));
        std::fill_n(image.row(10), 16, ink);
        std::vector<float> expected(std::size_t{16} * 32);
        std::fill_n(expected.begin() + 160, 16, 1.0F);
        CHECK(largest_difference(prepared(image, {}), expected) < 1e-5);
    }
}

}  // namespace device_test
