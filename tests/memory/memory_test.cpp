#include "runeline/memory/arena.hpp"
#include "runeline/memory/direct.hpp"
#include "runeline/memory/pool.hpp"
#include "support/checks.hpp"

namespace memory_test {

using namespace support;

constexpr std::size_t step_count = 30;

rl::Plan random_plan(std::uint64_t seed) {
    rl::Random random(seed);
    std::vector<rl::PlannedBuffer> buffers;
    for (Index count = random.integer(1, 40); count > 0; --count) {
        const auto first = to_size(random.integer(0, step_count - 9));
        buffers.push_back({"", to_size(random.integer(1, 5000)), first, first + to_size(random.integer(0, 8))});
    }
    return rl::Plan(buffers);
}

/// Fills each buffer with its own number when its life begins, and expects that to be whole when it ends.
template <class Strategy>
void run_plan(Strategy& strategy, const rl::Plan& plan) {
    std::vector<std::uint8_t*> held(plan.buffers().size());
    for (std::size_t event = 0; event < 2 * step_count * held.size(); ++event) {
        const std::size_t index = event % held.size();
        const std::size_t half_step = event / held.size();
        const rl::PlannedBuffer& buffer = plan.buffers()[index];
        const rl::BufferRequest request{index, buffer.offset, buffer.bytes};
        if (half_step == 2 * buffer.first_step) {
            held[index] = static_cast<std::uint8_t*>(strategy.acquire(request));
            REQUIRE(reinterpret_cast<std::uintptr_t>(held[index]) % rl::buffer_alignment == 0);
            std::fill_n(held[index], buffer.bytes, index);
        } else if (half_step == 2 * buffer.last_step + 1) {
            REQUIRE(to_size(std::count(held[index], held[index] + buffer.bytes, index)) == buffer.bytes);
            strategy.release(request, held[index]);
        }
    }
}

TEST_CASE_TEMPLATE("live buffers never overlap", Strategy, rl::Arena, rl::Pool, rl::Direct) {
    Strategy strategy;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        const rl::Plan plan = random_plan(seed);
        CHECK(plan.arena_bytes() >= plan.lower_bound_bytes());
        strategy.reserve(plan, {});
        run_plan(strategy, plan);
    }
}

TEST_CASE("a chain of buffers needs only its largest neighbours") {
    const rl::Plan plan({{"a", 1024, 0, 1}, {"b", 4096, 1, 2}, {"c", 2000, 2, 3}, {"d", 512, 3, 4}}, 100);
    CHECK(plan.lower_bound_bytes() == 6144);
    CHECK(plan.arena_bytes() == 6144);
    CHECK(plan.peak_bytes() == 6244);
}

TEST_CASE("each strategy holds what it promises between calls") {
    const rl::Plan plan = random_plan(5);
    const auto held_after_call = [&](auto strategy) {
        strategy.reserve(plan, {});
        run_plan(strategy, plan);
        return strategy.held_bytes();
    };
    CHECK(held_after_call(rl::Arena()) == plan.arena_bytes());
    CHECK(held_after_call(rl::Direct()) == 0);
    CHECK(held_after_call(rl::Pool()) > 6000);
    CHECK(held_after_call(rl::Pool(6000)) <= 6000);
}

TEST_CASE("a warm pool stops growing") {
    const rl::Plan plan = random_plan(9);
    rl::Pool pool;
    pool.reserve(plan, {});
    for (int call = 0; call < 3; ++call) {
        run_plan(pool, plan);
    }
    const std::size_t warm = pool.held_bytes();
    for (int call = 0; call < 20; ++call) {
        run_plan(pool, plan);
    }
    CHECK(pool.held_bytes() == warm);
}

TEST_CASE("the process keeps none of the sizes that a block has outgrown" *
          doctest::skip(rl::detail::process_memory().resident == 0)) {
    constexpr std::size_t mebibyte = std::size_t{1} << 20U;
    const rl::MemorySource source;
    // After this, glibc takes smaller blocks from its heap.
    source.allocate(24 * mebibyte).reset();
    const std::size_t before = rl::detail::process_memory().resident;
    rl::Block block;
    std::vector<rl::Block> neighbours;
    for (std::size_t size = 8 * mebibyte; size <= 16 * mebibyte; size += mebibyte) {
        rl::Block larger = source.allocate(size);
        std::fill_n(larger.get(), size, std::byte{1});
        block = std::move(larger);
        neighbours.push_back(source.allocate(mebibyte / 2));
    }
    block.reset();
    // Of the 108 MiB that were written, AddressSanitizer keeps an eighth as its shadow.
    CHECK(rl::detail::process_memory().resident < before + 27 * mebibyte);
}

TEST_CASE("a refused allocation says how much was asked for") {
    CHECK_FAILS(rl::OutOfMemory, "refused 4 PiB of host memory", rl::MemorySource().allocate(std::size_t{1} << 52U));
}

}  // namespace memory_test
