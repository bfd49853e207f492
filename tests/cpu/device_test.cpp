#include "runeline/cpu/device.hpp"

#include <atomic>
#include <chrono>
#include <numeric>
#include <optional>
#include <thread>

#include "runeline/core/detail/memory_ceilings.hpp"
#include "runeline/cpu/detail/image/line_image.hpp"
#include "support/child_process.hpp"
#include "support/files.hpp"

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
    CHECK_REFUSED("task 57", cpu.parallel_for(100, [](Index index, int) { rl::require(index != 57, "task ", index); }));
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

/// Each task waits for the others, so this returns only if the pool has all its threads.
bool meet_on_every_thread(const rl::Cpu& cpu) {
    std::atomic<int> arrived = 0;
    cpu.parallel_for(cpu.threads(), [&](Index, int) {
        for (++arrived; arrived < cpu.threads();) {
            std::this_thread::yield();
        }
    });
    return arrived == cpu.threads();
}

TEST_CASE("a child of fork uses or destroys its parent's pool, whatever that was doing" * doctest::skip(!can_fork) *
          doctest::test_suite("large")) {
    std::optional<rl::Cpu> cpu(rl::CpuOptions{.threads = 3});
    const auto destroy = [&] {
        cpu.reset();
        return true;
    };
    const auto use = [&] { return meet_on_every_thread(*cpu) && destroy(); };
    for (const int milliseconds : {0, 20}) {
        REQUIRE(meet_on_every_thread(*cpu));
        std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
        CHECK(holds_in_child(destroy));
        CHECK(holds_in_child([&] { return meet_on_every_thread(*cpu) && holds_in_child(use) && use(); }));
    }
    std::atomic<int> stage = 0;
    std::thread other([&] {
        cpu->parallel_for(2, [&](Index, int) {
            for (stage |= 1; stage < 2;) {
                std::this_thread::yield();
            }
        });
    });
    while (stage == 0) {
        std::this_thread::yield();
    }
    CHECK(holds_in_child(use));
    stage = 2;
    other.join();
}

struct Groups : ScratchFolder {
    std::string membership = (*this / "cgroup").string();
    std::string mount = (*this / "mount").string();
    rl::detail::ControlGroupPlaces places{membership.c_str(), mount.c_str()};

    [[nodiscard]] std::pair<std::size_t, std::size_t> free_and_total() const {
        rl::MemoryState state{9000, 10000};
        rl::detail::apply_control_groups(state, places);
        return {state.free, state.total};
    }
};

TEST_CASE_FIXTURE(Groups, "the tightest limits of a version 2 group and its parents hold" * doctest::skip(on_windows)) {
    CHECK(rl::detail::cores_within_quota(64, places) == 64);
    write("cgroup", "0::/jobs/a:b/step\n");
    write("mount/jobs/a:b/step/cpu.max", "max 100000\n");
    write("mount/jobs/a:b/cpu.max", "800000 100000\n");
    write("mount/jobs/cpu.max", "125000 50000\n");
    write("mount/other/cpu.max", "1000 100000\n");
    CHECK(rl::detail::cores_within_quota(64, places) == 3);
    CHECK(rl::detail::cores_within_quota(2, places) == 2);
    write("mount/cpu.max", "5000 100000\n");
    CHECK(rl::detail::cores_within_quota(64, places) == 1);
    write("mount/jobs/a:b/step/memory.max", "max\n");
    write("mount/jobs/a:b/memory.max", "3000\n");
    write("mount/jobs/memory.max", "5000\n");
    write("mount/jobs/memory.current", "4500\n");
    write("mount/jobs/memory.stat", "anon 4200\ninactive_file 200\nactive_file 100\n");
    CHECK(free_and_total() == std::pair<std::size_t, std::size_t>(800, 3000));
}

TEST_CASE_FIXTURE(Groups, "version 1 is read where a container mounts a part of it" * doctest::skip(on_windows)) {
    write("cgroup", "5:cpuset:/other\n4:memory:/docker/box/job\n3:cpuacct,cpu:/docker/box/job/step\n0::/\n");
    write("mount/cpu/job/step/cpu.cfs_quota_us", "-1\n");
    write("mount/cpu/job/step/cpu.cfs_period_us", "100000\n");
    write("mount/cpu/job/cpu.cfs_quota_us", "400000\n");
    write("mount/cpu/job/cpu.cfs_period_us", "100000\n");
    CHECK(rl::detail::cores_within_quota(64, places) == 4);
    write("mount/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
    write("mount/memory/job/memory.usage_in_bytes", "700\n");
    write("mount/memory/job/memory.stat", "hierarchical_memory_limit 2000\ntotal_inactive_file 200\n");
    CHECK(free_and_total() == std::pair<std::size_t, std::size_t>(1500, 2000));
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
