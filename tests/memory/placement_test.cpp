#include "runeline/memory/detail/placement.hpp"
#include "runeline/memory/plan.hpp"
#include "support/files.hpp"
#include "support/lifetimes.hpp"

namespace placement_test {

using namespace support;

void check_no_overlap(const rl::Plan& plan) {
    int faults = 0;
    for (const rl::PlannedBuffer& one : plan.buffers()) {
        faults += one.offset % rl::buffer_alignment != 0 || one.offset + one.bytes > plan.arena_bytes() ? 1 : 0;
        for (const rl::PlannedBuffer& other : plan.buffers()) {
            const bool meet = std::max(one.first_step, other.first_step) <= std::min(one.last_step, other.last_step);
            const bool share =
                std::max(one.offset, other.offset) < std::min(one.offset + one.bytes, other.offset + other.bytes);
            faults += &one != &other && meet && share ? 1 : 0;
        }
    }
    CHECK(faults == 0);
}

TEST_CASE("random plans never overlap live buffers, and the search gains on largest-first placement") {
    std::size_t bounds = 0;
    std::size_t searched = 0;
    std::size_t largest_first = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        rl::Random random(seed);
        std::vector<rl::PlannedBuffer> buffers;
        for (Index count = random.integer(0, 40); count > 0; --count) {
            const auto first = to_size(random.integer(0, 20));
            const auto bytes = to_size(random.chance(0.1F) ? 0 : random.integer(1, 50000));
            buffers.push_back({"", bytes, first, first + to_size(random.integer(0, 8))});
        }
        const rl::Plan plan(buffers);
        check_no_overlap(plan);
        bounds += plan.lower_bound_bytes();
        searched += plan.arena_bytes();
        largest_first += rl::detail::place_largest_first(buffers);
    }
    CHECK(searched - bounds < bounds / 500);
    CHECK(largest_first - bounds > bounds / 100);
}

TEST_CASE("buffers that make no sense are refused") {
    CHECK_REFUSED("\"a\" ends at step 1, before it begins at step 2", rl::Plan({{"a", 1, 2, 1}}));
    CHECK_REFUSED("past the limit of 2^62", rl::Plan({{"a", SIZE_MAX, 0, 1}}));
}

TEST_CASE("minimalloc's hard cases fit in 1.1 times their capacity" * doctest::test_suite("public-data") *
          doctest::skip(public_data().empty())) {
    for (char name = 'A'; name <= 'K'; ++name) {
        const auto buffers = read_lifetimes(public_data() / "allocation" / message(name, ".1048576.csv"));
        REQUIRE(buffers.size() > 150);
        const rl::Plan plan(buffers);
        check_no_overlap(plan);
        CHECK(plan.arena_bytes() <= 1048576 * 11 / 10);
    }
}

}  // namespace placement_test
