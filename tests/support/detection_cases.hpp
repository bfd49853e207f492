// The selection of detections on any device, against its definition.
#pragma once

#include "runeline/cpu/detail/image/detection.hpp"
#include "runeline/models/mobilenet_ssd.hpp"
#include "support/device_array.hpp"

namespace support::detection_cases {

using rl::detail::Finding;
using rl::detail::Prior;

inline double intersection_over_union(const rl::detail::Corners& one, const rl::detail::Corners& other) {
    const double across = std::max(0.0F, std::min(one.right, other.right) - std::max(one.left, other.left));
    const double down = std::max(0.0F, std::min(one.bottom, other.bottom) - std::max(one.top, other.top));
    return across * down / (one.area() + other.area() - across * down);
}

inline void keep_best(std::vector<Finding>& findings, int most) {
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& one, const Finding& other) { return one.score > other.score; });
    findings.resize(std::min(findings.size(), to_size(most)));
}

inline std::vector<Finding> candidates_of(int label, const float* output, const std::vector<Prior>& priors,
                                          Index classes) {
    std::vector<Finding> candidates;
    for (const Prior& prior : priors) {
        const float* logits = output + 4 * priors.size() + count_of(candidates) * classes;
        double sum = 0;
        for (Index other = 0; other < classes; ++other) {
            sum += std::exp(double{logits[other]} - logits[label]);
        }
        const float* code = output + 4 * candidates.size();
        const float width = prior.width * std::exp(code[2] / 5);
        const float height = prior.height * std::exp(code[3] / 5);
        const float left = prior.x + prior.width * code[0] / 10 - width / 2;
        const float top = prior.y + prior.height * code[1] / 10 - height / 2;
        candidates.push_back({static_cast<float>(1 / sum), label, {left, top, left + width, top + height}});
    }
    return candidates;
}

inline std::vector<Finding> expected_findings(const float* output, const std::vector<Prior>& priors, Index classes,
                                              const rl::Selection& selection) {
    std::vector<Finding> kept;
    for (int label = 1; label < classes; ++label) {
        std::vector<Finding> candidates = candidates_of(label, output, priors, classes);
        keep_best(candidates, selection.per_class);
        for (const Finding& candidate : candidates) {
            const auto hides = [&](const Finding& better) {
                return better.label == label &&
                       intersection_over_union(better.corners, candidate.corners) > selection.overlap;
            };
            if (candidate.score > selection.threshold && std::none_of(kept.begin(), kept.end(), hides)) {
                kept.push_back(candidate);
            }
        }
    }
    keep_best(kept, selection.most);
    return kept;
}

inline std::vector<float> numbers_of(std::span<const Finding> findings) {
    std::vector<float> numbers;
    for (const auto& [score, label, corners] : findings) {
        numbers.insert(numbers.end(),
                       {score, static_cast<float>(label), corners.left, corners.top, corners.right, corners.bottom});
    }
    return numbers;
}

/// The second picture's logits are all equal, so only the order of ties decides.
template <class Device>
void check_selection(const Device& device) {
    const std::vector<Prior> all = rl::detail::ssd_priors();
    const std::vector<Prior> priors(all.end() - 234, all.end());
    constexpr Index classes = 3;
    const Index floats = count_of(priors) * (4 + classes);
    rl::Random random(5);
    std::vector<float> outputs = normal_values(2 * floats, random, 2);
    std::fill(outputs.end() - count_of(priors) * classes, outputs.end(), 0.0F);
    const DeviceArray on_device(device, outputs);
    for (const rl::Selection& selection :
         {rl::Selection{0.25F, 20, 0.45F, 100}, rl::Selection{0.9F, 300, 0.2F, 3}, rl::Selection{1, 1, 1, 1}}) {
        rl::detail::Selector<typename Device::Space> selector(device, priors, classes, selection);
        selector.select(device, on_device.data(), 2);
        CHECK(selector.findings(0).empty() == (selection.threshold == 1));
        for (Index picture = 0; picture < 2; ++picture) {
            const std::vector<Finding> expected =
                expected_findings(outputs.data() + picture * floats, priors, classes, selection);
            CHECK(largest_difference(numbers_of(selector.findings(picture)), numbers_of(expected)) < 1e-5);
        }
    }
}

}  // namespace support::detection_cases
