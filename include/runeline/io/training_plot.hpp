// Draws a training's loss and errors.
#pragma once

#include <span>
#include <string>

#include "runeline/io/detail/plot/curve_panel.hpp"
#include "runeline/train/advice.hpp"

namespace runeline {

/// An SVG document with the loss, and the character errors in training and validation, on logarithmic scales.
/// @param reports in the order of their steps.
/// @param total_steps where the axis of steps ends.
/// @throws InvalidInput unless `total_steps` is positive.
inline std::string to_svg(std::span<const TrainingReport> reports, Index total_steps) {
    require(total_steps > 0, "a plot of a training needs at least 1 step, got ", total_steps);
    detail::Curve loss{"loss", "#10243e"};
    detail::Curve training{"character error in training", "#2f6fb5"};
    detail::Curve validation{"and in validation", "#c4571b"};
    for (const TrainingReport& report : reports) {
        loss.points.emplace_back(report.step, report.loss);
        training.points.emplace_back(report.step, 100 * report.training_error);
        if (report.validation_error) {
            validation.points.emplace_back(report.step, 100 * *report.validation_error);
        }
    }
    detail::Svg svg(1000, 360);
    detail::CurvePanel(svg, 60, total_steps, {loss}).draw("");
    detail::CurvePanel(svg, 560, total_steps, {training, validation}).draw("%");
    return svg.finish();
}

}  // namespace runeline
