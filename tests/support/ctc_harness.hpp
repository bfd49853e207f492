// Checks a device's decoder and CTC loss against the references, on seeded cases.
#pragma once

#include <array>

#include "runeline/ctc/decoder.hpp"
#include "runeline/ctc/loss.hpp"
#include "support/device_array.hpp"
#include "support/reference_batch.hpp"
#include "support/reference_ctc.hpp"

namespace support {

inline rl::Labels labels_of(const rl::Hypothesis& hypothesis) {
    return {hypothesis.labels.begin(), hypothesis.labels.end()};
}

inline void check_ranking(std::span<const rl::Hypothesis> actual, const reference::Ranking& expected) {
    REQUIRE(actual.size() == expected.size());
    for (std::size_t rank = 0; rank < actual.size(); ++rank) {
        REQUIRE(labels_of(actual[rank]) == expected[rank].first);
        REQUIRE(actual[rank].score() == doctest::Approx(expected[rank].second).epsilon(1e-5));
    }
}

/// From flat to peaked, with or without a favoured blank and impossible classes, as any kind of score.
struct DecodingCase {
    DecodingCase(rl::Random& random, Index frame_count, Index class_count)
        : extents{frame_count, class_count},
          blank(static_cast<rl::Label>(random.integer(0, class_count - 1))),
          kind(static_cast<rl::ScoreKind>(random.integer(0, 2))),
          scores(normal_values(extents.elements(), random, random.pick(std::array{0.3F, 1.0F, 2.0F, 5.0F}))) {
        const float blank_bonus = random.chance(0.5F) ? 3 : 0;
        const float forbidden = random.chance(0.2F) ? 0.3F : 0;
        for (Index index = 0; index < count_of(scores); ++index) {
            scores[to_size(index)] += index % class_count == blank ? blank_bonus : 0;
            const bool spared = index % class_count == index / class_count % class_count;
            scores[to_size(index)] = !spared && random.chance(forbidden) ? -infinity : scores[to_size(index)];
        }
        frames = reference::log_softmax(scores.data(), frame_count, class_count);
        for (Index index = 0; index < count_of(scores) && kind != rl::ScoreKind::logits; ++index) {
            double& exact = frames[to_size(index / class_count)][to_size(index % class_count)];
            const bool linear = kind == rl::ScoreKind::probabilities;
            scores[to_size(index)] = static_cast<float>(linear ? std::exp(exact) : exact);
            exact = linear ? std::log(double{scores[to_size(index)]}) : scores[to_size(index)];
        }
    }

    [[nodiscard]] reference::Ranking greedy() const {
        rl::Labels path;
        double score = 0;
        for (const std::vector<double>& frame : frames) {
            path.push_back(static_cast<rl::Label>(std::max_element(frame.begin(), frame.end()) - frame.begin()));
            score += frame[to_size(path.back())];
        }
        return {{reference::collapse(path, blank), score}};
    }

    template <class Device>
    void check(const Device& device, int beam, const reference::Ranking& expected) const {
        rl::Decoder<Device> decoder({beam, std::max(beam, 1), blank, kind}, device);
        check_ranking(decoder(DeviceArray(device, scores).view(extents))[0], expected);
    }

    /// Greedily, and with a beam.
    template <class Device>
    void check_against_textbook(const Device& device, int beam) const {
        check(device, beam, reference::prefix_beam_search(frames, blank, to_size(beam)));
        check(device, 0, greedy());
    }

    rl::Extents extents;
    rl::Label blank;
    rl::ScoreKind kind;
    std::vector<float> scores;
    reference::Frames frames;
};

template <class Device>
void check_decoding(const Device& device, std::uint64_t cases) {
    for (std::uint64_t seed = 0; seed < cases / one_case_in; ++seed) {
        CAPTURE(seed);
        rl::Random random(seed);
        const Index class_count = seed % 20 == 0 ? random.integer(60, 300) : random.integer(1, 12);
        const DecodingCase given(random, random.integer(0, class_count > 12 ? 6 : 24), class_count);
        given.check_against_textbook(device, random.pick(std::array{1, 2, 3, 5, 10, 25}));
    }
}

inline rl::Labels random_target(rl::Random& random, Index length, Index class_count, rl::Label blank) {
    rl::Labels target;
    while (count_of(target) < length) {
        target.push_back(static_cast<rl::Label>((blank + random.integer(1, class_count - 1)) % class_count));
    }
    return target;
}

/// One item, padded with NaN, against the forward algorithm and its numerical gradient.
template <class Device>
void check_ctc_item(const Device& device, rl::Random& random, Index frames, Index class_count, Index length) {
    const auto blank = static_cast<rl::Label>(random.integer(0, class_count - 1));
    const std::array targets{random_target(random, length, class_count, blank)};
    std::vector<float> logits = normal_values(frames * class_count, random, 2);
    std::vector<double> exact(logits.begin(), logits.end());
    const auto objective = [&] {
        return reference::ctc_loss(reference::log_softmax(exact.data(), frames, class_count), targets[0], blank);
    };
    logits.resize(logits.size() + to_size(class_count), not_a_number);
    const DeviceArray given(device, logits);
    const DeviceArray written(device, std::vector<float>(logits.size(), not_a_number));
    const std::array lengths{static_cast<std::int32_t>(frames)};
    const rl::Ragged<const float, typename Device::Space> scores{given.view({1, frames + 1, class_count}), lengths};
    rl::CtcEvaluator<Device> evaluator(device);
    const float alone = evaluator(scores, {targets, blank})[0].loss;
    const rl::CtcItemLoss result = evaluator(scores, {targets, blank}, written.data())[0];
    const std::vector<float> gradient = written.values();
    CHECK(alone == result.loss);
    REQUIRE(result.feasible() == std::isfinite(objective()));
    const Index live = result.feasible() ? frames * class_count : 0;
    CHECK(std::count(gradient.begin() + live, gradient.end(), 0.0F) == count_of(gradient) - live);
    if (result.feasible()) {
        CHECK(result.loss == doctest::Approx(objective()).epsilon(1e-5));
        reference::check_gradient(reference::pointers_into(exact), {gradient.begin(), gradient.begin() + live},
                                  objective, random);
    }
}

template <class Device>
void check_ctc_loss(const Device& device) {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        rl::Random random(seed);
        const Index frames = random.integer(0, 40);
        const Index class_count = random.integer(2, 35);
        check_ctc_item(device, random, frames, class_count, random.integer(0, frames));
    }
}

}  // namespace support
