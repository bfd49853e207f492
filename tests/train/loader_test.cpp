#include "runeline/train/loader.hpp"

#include <atomic>
#include <optional>
#include <set>

#include "runeline/train/advice.hpp"
#include "runeline/train/batch_order.hpp"
#include "support/checks.hpp"
#include "support/child_process.hpp"

namespace loader_test {

using namespace support;

TEST_CASE("a loader hands out batches in order from any number of threads, and runs only a queue ahead") {
    std::atomic<Index> made = 0;
    const auto fill = [&](Index number, Index& batch) {
        rl::require(number != 50, "batch 50 is damaged");
        batch = number * number;
        ++made;
    };
    rl::Loader<Index> loader(fill, {.threads = 3, .queue = 4, .first = 10, .end = 200});
    for (Index number = 10; number < 200; ++number) {
        if (number == 50) {
            CHECK_REFUSED("batch 50 is damaged", loader.next());
        } else {
            CHECK(loader.next() == number * number);
        }
        CHECK(made <= number - 10 + 5);
    }
    CHECK_REFUSED("no batch past number 199", loader.next());
}

TEST_CASE("a child of fork goes on with its parent's loader, or destroys it" * doctest::skip(!can_fork) *
          doctest::test_suite("large")) {
    std::atomic<Index> begun = 0;
    std::atomic<Index> stalled_number = 2;
    const auto fill = [&](Index number, std::vector<Index>& batch) {
        batch = {-1};
        for (++begun; number == stalled_number;) {
            std::this_thread::yield();
        }
        batch = {number};
    };
    std::optional<rl::Loader<std::vector<Index>>> loader(std::in_place, fill, rl::LoaderOptions{.threads = 2});
    CHECK(loader->next()[0] == 0);
    while (begun < 5) {
        std::this_thread::yield();
    }
    const auto destroy = [&] {
        loader.reset();
        return true;
    };
    const auto use = [&] {
        stalled_number = -1;
        Index number = 1;
        while (number < 30 && loader->next()[0] == number) {
            ++number;
        }
        return number == 30 && destroy();
    };
    CHECK(holds_in_child(destroy));
    CHECK(holds_in_child(use));
    CHECK(use());
}

TEST_CASE("an epoch takes every sample once, in batches of like size and width, and depends on the seed alone") {
    std::vector<std::int32_t> widths(101);
    std::iota(widths.begin(), widths.end(), 0);
    const rl::BatchOrder order(widths, 10, 1);
    std::multiset<Index> seen;
    std::vector<Index> batch;
    Index spread = 0;
    for (Index number = 11; number < 22; ++number) {
        order.fill(number, batch);
        CHECK((batch.size() == 9 || batch.size() == 10));
        seen.insert(batch.begin(), batch.end());
        spread += batch.front() - batch.back();
    }
    CHECK(std::equal(seen.begin(), seen.end(), widths.begin(), widths.end()));
    CHECK(spread < 11 * 35);
    std::vector<Index> again;
    rl::BatchOrder(widths, 10, 1).fill(21, again);
    CHECK(again == batch);
    rl::BatchOrder(widths, 10, 2).fill(21, again);
    CHECK(again != batch);
}

TEST_CASE("very wide samples are kept apart, in batches with no more columns than the others") {
    std::vector<std::int32_t> widths(200, 150);
    std::fill_n(widths.begin() + 20, 7, 1500);
    widths[90] = 30000;
    const rl::BatchOrder order(widths, 32, 1);
    CHECK(order.steps_per_epoch() == 6 + 3 + 1);
    std::multiset<Index> seen;
    std::vector<Index> batch;
    for (Index number = 0; number < order.steps_per_epoch(); ++number) {
        order.fill(number, batch);
        seen.insert(batch.begin(), batch.end());
        CHECK((count_of(batch) * widths[to_size(batch[0])] <= Index{32} * 150 || batch == std::vector<Index>{90}));
    }
    CHECK((seen.size() == 200 && std::set(seen.begin(), seen.end()).size() == 200));
}

std::vector<rl::Symptom> symptoms_of(const std::vector<rl::TrainingReport>& history) {
    std::vector<rl::Symptom> symptoms;
    for (const rl::Advice& advice : rl::advice_on(history, 10000)) {
        symptoms.push_back(advice.symptom);
    }
    return symptoms;
}

TEST_CASE("each way of not learning is named, and a healthy run gets no advice") {
    using Found = std::vector<rl::Symptom>;
    CHECK(symptoms_of({{200, 20, 1, 0}}).empty());
    CHECK(symptoms_of(
              {{1000, 20, 0.9, 0.3}, {2000, 5, 0.2, 1, 0, 0.3}, {3000, 1, 0.03}, {4000, 0.99, 0.02, 1, 0.1, 0.03}})
              .empty());
    CHECK(symptoms_of({{2000, 20, 1, 0}}) == Found{rl::Symptom::all_blank});
    CHECK(symptoms_of({{1000, 9, 0.6}, {2000, 9.1, 0.6}, {3000, 8.9, 0.6}, {4000, 8.9, 0.6}}) ==
          Found{rl::Symptom::plateau});
    CHECK(symptoms_of({{1000, 1, 0.03, 1, 0, 0.04}, {2000, 0.1, 0.001, 1, 0, 0.07}}) ==
          Found{rl::Symptom::overfitting});
    CHECK(symptoms_of({{1000, 0.1, 0.001, 1, 0, 0.4}}) == Found{rl::Symptom::overfitting});
    CHECK(symptoms_of({{200, 9, 0.5, 1, 0.8}}) == Found{rl::Symptom::waiting_for_data});
}

}  // namespace loader_test
