// Finds the weight and the insertion bonus with which a language model makes the fewest errors.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "runeline/ctc/scorers/word_model.hpp"
#include "runeline/text/error_rates.hpp"

namespace cli {

/// The error is a rough function of the two, so a coarse grid comes first, and then ever shorter steps around its best.
/// Only a gain moves the best, so a flat stretch leaves the weights as they were.
class WeightSearch {
public:
    using Weights = runeline::LanguageModelWeights;
    using Measure = std::function<runeline::ErrorRates(const Weights&)>;

    struct Trial {
        Weights weights;
        double word_error = 0;
        double character_error = 0;
    };

    /// About so many trials are made.
    static constexpr int usual_trials = 55;

    WeightSearch(const Weights& given, Measure measure)
        : measure_(std::move(measure)), first_(trial_of(given)), best_(first_) {}

    void run() {
        for (const double weight : {0.5, 0.25, 1.0, 0.0, 2.0}) {
            for (const double bonus : {1.5, 0.0, 3.0, -2.0, 6.0}) {
                consider(weight, bonus);
            }
        }
        for (const double step : {0.2, 0.1, 0.05}) {
            while (improves_nearby(step)) {
            }
        }
    }

    [[nodiscard]] const Trial& first() const { return first_; }
    [[nodiscard]] const Trial& best() const { return best_; }
    [[nodiscard]] std::size_t trials() const { return tried_.size(); }

private:
    bool improves_nearby(double step) {
        const Weights centre = best_.weights;
        bool improves = false;
        for (const int across : {0, -1, 1}) {
            for (const int along : {0, -1, 1}) {
                improves |= consider(centre.weight + across * step, centre.insertion_bonus + 5 * along * step);
            }
        }
        return improves;
    }

    /// Words count first, and characters break a tie.
    bool consider(double weight, double bonus) {
        Weights weights = first_.weights;
        weights.weight = std::round(weight * 100) / 100;
        weights.insertion_bonus = std::round(bonus * 100) / 100;
        if (weights.weight < 0 || weight > 100 || std::abs(bonus) > 100) {
            return false;
        }
        const Trial trial = trial_of(weights);
        const bool is_better =
            std::pair(trial.word_error, trial.character_error) < std::pair(best_.word_error, best_.character_error);
        best_ = is_better ? trial : best_;
        return is_better;
    }

    Trial trial_of(const Weights& weights) {
        const auto [place, is_new] = tried_.try_emplace({weights.weight, weights.insertion_bonus});
        if (is_new) {
            const runeline::ErrorRates rates = measure_(weights);
            place->second = {weights, rates.word_error(), rates.character_error()};
        }
        return place->second;
    }

    Measure measure_;
    std::map<std::pair<double, double>, Trial> tried_;
    Trial first_;
    Trial best_;
};

}  // namespace cli
