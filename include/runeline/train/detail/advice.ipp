// The rules that turn a training's reports into advice.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runeline/core/message.hpp"
#include "runeline/train/advice.hpp"

namespace runeline {
namespace detail {

inline std::string whole_percent(double fraction) {
    return message(number_text(100 * fraction, fraction < 0.1 ? 2 : 3), "%");
}

/// CTC starts out blank, so it takes a while before that is a symptom.
inline std::optional<Advice> check_blank_output(const TrainingReport& last, Index total_steps) {
    if (last.read_share >= 0.02 || (last.step < 1500 && 2 * last.step < total_steps)) {
        return std::nullopt;
    }
    return Advice{
        Symptom::all_blank,
        message("after ", last.step,
                " steps the network still reads nothing but blanks. CTC can need a thousand "
                "steps to leave that stage, and more with a large alphabet: train for longer, or start from a "
                "trained model. Otherwise check that the labels belong to their images, and try a third of the "
                "learning rate")};
}

inline std::optional<Advice> check_plateau(std::span<const TrainingReport> history) {
    if (history.size() < 4) {
        return std::nullopt;
    }
    const TrainingReport& earlier = history[history.size() - 4];
    const TrainingReport& last = history.back();
    if (last.loss < 0.97 * earlier.loss || last.training_error < 0.2 || last.read_share < 0.02) {
        return std::nullopt;
    }
    return Advice{Symptom::plateau,
                  message("the loss has stayed near ", number_text(last.loss, 3), " since step ", earlier.step,
                          ", with ", whole_percent(last.training_error),
                          " of the training symbols wrong. Look for wrong labels or "
                          "images that are not single lines, then try another learning rate, less augmentation or a "
                          "larger network")};
}

inline std::optional<Advice> check_overfitting(std::span<const TrainingReport> history) {
    const TrainingReport& last = history.back();
    if (!last.validation_error || last.training_error > 0.1) {
        return std::nullopt;
    }
    double best = *last.validation_error;
    for (const TrainingReport& report : history) {
        best = (std::min)(best, report.validation_error.value_or(best));
    }
    const double error = *last.validation_error;
    if (error < 2 * last.training_error + 0.01 ||
        (error < 1.25 * best + 0.01 && error < 4 * last.training_error + 0.1)) {
        return std::nullopt;
    }
    return Advice{Symptom::overfitting,
                  message("the network gets ", whole_percent(last.training_error),
                          " of its training symbols wrong, but ", whole_percent(error),
                          " of the validation set's: it is overfitting, or the two sets differ. Add "
                          "data or synthetic lines, augment more, or start from a trained model")};
}

inline std::optional<Advice> check_waiting(const TrainingReport& last) {
    if (last.data_share <= 0.5) {
        return std::nullopt;
    }
    return Advice{Symptom::waiting_for_data,
                  message("the device is waiting for data ", whole_percent(last.data_share),
                          " of the time. Use more loader "
                          "threads, scale large images down beforehand, or move the set to a faster disk")};
}

}  // namespace detail

RUNELINE_API std::vector<Advice> advice_on(std::span<const TrainingReport> history, Index total_steps) {
    std::vector<Advice> all;
    if (history.empty()) {
        return all;
    }
    for (const std::optional<Advice>& advice :
         {detail::check_blank_output(history.back(), total_steps), detail::check_plateau(history),
          detail::check_overfitting(history), detail::check_waiting(history.back())}) {
        if (advice) {
            all.push_back(*advice);
        }
    }
    return all;
}

}  // namespace runeline
