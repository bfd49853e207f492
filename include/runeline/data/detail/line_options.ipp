// Checks a training's settings, and makes its schedule.
#pragma once

#include <algorithm>

#include "runeline/data/line_options.hpp"

namespace runeline::detail {

RUNELINE_API const LineTrainingOptions& checked_line_options(const LineTrainingOptions& options) {
    require(options.epochs >= 0 && options.epochs <= 1000000, "the epochs must be from 1 to 1000000, got ",
            options.epochs);
    require(options.batch >= 0 && options.batch <= 65536, "the batch must be from 1 to 65536, got ", options.batch);
    require(options.synthetic_share > 0 && options.synthetic_share < 1,
            "the share of synthetic lines must be above 0 and below 1, got ", options.synthetic_share);
    require(options.synthetic_epoch >= 1 && options.synthetic_epoch <= Index{1} << 40U && options.synthetic_width >= 1,
            "an epoch of synthetic lines needs at least one, of a positive width");
    require(options.start_share >= 0 && options.start_share < 1,
            "the start's share must be at least 0 and below 1, got ", options.start_share);
    return options;
}

RUNELINE_API RateSchedule schedule_of(LineSchedule schedule, Index total_steps) {
    const WarmupCosine cosine{std::min<Index>(total_steps / 10, 200), total_steps,
                              schedule == LineSchedule::cosine ? 0.01 : 1};
    const StepDecay stairs{divide_up(2 * total_steps, 5), schedule == LineSchedule::step ? 0.1 : 1};
    return [cosine, stairs](Index step) { return cosine(step) * stairs(step); };
}

}  // namespace runeline::detail
