// Plans a network for any of the library's devices and, on request, measures it.
#pragma once

#include "backend.hpp"
#include "networks.hpp"
#include "runeline/memory/traced.hpp"
#include "runeline/train/losses.hpp"
#include "shape_flag.hpp"

namespace cli {

template <class Device>
class DevicePlanning {
public:
    DevicePlanning(const PlanJob& job, const Device& device, std::size_t limit_bytes)
        : job_(job),
          device_(device),
          limit_(limit_bytes),
          known_(find_network<Device>(job.network)),
          blueprint_(find_blueprint()),
          shape_(chosen_shape()),
          output_(blueprint_.output_shape(shape_)) {
        runeline::require(output_.w > 0, "an input ", shape_.w, " wide leaves this network no output");
    }

    [[nodiscard]] PlanReport report() const {
        if (!job_.trains) {
            const runeline::Plan plan = blueprint_.plan(shape_, device_, limit_);
            return {shape_, blueprint_.parameters(), plan, job_.times ? time_inference() : runeline::Trace(plan)};
        }
        if (blueprint_.output_kind() == runeline::Kind::sequence) {
            return report_training_on_lines();
        }
        // All the targets are one zero, by strides of 0.
        const runeline::Label label = 0;
        const float value = 0;
        if (job_.network == "captcha") {
            return report_training(runeline::CrossEntropy{{&label, {shape_.n, 4}, {0, 0}}});
        }
        return report_training(runeline::MeanSquaredError{{&value, {shape_.n, output_.c}, {0, 0}}});
    }

private:
    using Allocator = runeline::Traced<runeline::Limited<>>;

    [[nodiscard]] runeline::Blueprint<Device> find_blueprint() const {
        const auto storage = job_.half ? runeline::WeightStorage::half : runeline::WeightStorage::full;
        if (job_.classes && (!known_ || known_->classes == 0)) {
            throw UsageError("--classes is for a named network that has classes");
        }
        if (job_.graph) {
            return job_.graph->blueprint<Device>(storage);
        }
        if (!known_) {
            return blueprint_in_file<Device>(job_.network, storage);
        }
        if (job_.shape && known_->kind == runeline::Kind::image && job_.shape->h * job_.shape->w == 1) {
            throw UsageError("this network takes images; give --shape as NxCxHxW");
        }
        return known_->blueprint({known_->input_for(job_.shape.value_or(known_->shape)),
                                  job_.classes.value_or(known_->classes), 0, storage});
    }

    [[nodiscard]] runeline::Shape chosen_shape() const {
        if (job_.shape) {
            return *job_.shape;
        }
        return known_ ? known_->shape : usual_shape(blueprint_.options().input);
    }

    /// The plan is for labels as long as can fit, and so is the step that is timed.
    [[nodiscard]] PlanReport report_training_on_lines() const {
        runeline::Labels longest;
        for (runeline::Index frame = 0; frame < output_.w && job_.times; ++frame) {
            longest.push_back(static_cast<runeline::Label>(std::min(1 + frame % 2, output_.c - 1)));
        }
        const std::vector<runeline::Labels> targets(job_.times ? static_cast<std::size_t>(shape_.n) : 0, longest);
        return report_training(runeline::CtcLoss{targets});
    }

    template <class Loss>
    [[nodiscard]] PlanReport report_training(const Loss& loss) const {
        const runeline::Plan plan = plan_training(blueprint_, shape_, loss, device_, limit_);
        if (!job_.times) {
            return {shape_, blueprint_.parameters(), plan, runeline::Trace(plan)};
        }
        runeline::Trainer<runeline::AnyNet, Device, Allocator> trainer(blueprint_, {}, allocator(), device_);
        const auto step = [&](const runeline::View<const float>& batch) { trainer.compute_gradients(batch, {}, loss); };
        return {shape_, blueprint_.parameters(), plan, quickest(trainer.allocator(), step)};
    }

    [[nodiscard]] runeline::Trace time_inference() const {
        runeline::Runner runner(runeline::Model<runeline::AnyNet, Device>(blueprint_, device_), allocator(), device_);
        return quickest(runner.allocator(), [&](const runeline::View<const float>& batch) { runner(batch); });
    }

    [[nodiscard]] Allocator allocator() const { return Allocator(runeline::Timing::on, runeline::Limited<>(limit_)); }

    /// Each step's least time in five calls.
    [[nodiscard]] runeline::Trace quickest(const Allocator& traced,
                                           const std::function<void(const runeline::View<const float>&)>& call) const {
        const NoiseBatch noise(shape_, blueprint_.options().input.kind);
        runeline::Trace best;
        for (int round = 0; round < 5; ++round) {
            call(noise.view());
            best = round == 0 ? traced.trace() : best;
            for (std::size_t step = 0; step < best.steps.size(); ++step) {
                best.steps[step].seconds = std::min(best.steps[step].seconds, traced.trace().steps[step].seconds);
            }
        }
        return best;
    }

    const PlanJob& job_;
    const Device& device_;
    std::size_t limit_;
    std::optional<KnownNetwork<Device>> known_;
    runeline::Blueprint<Device> blueprint_;
    runeline::Shape shape_;
    runeline::Shape output_;
};

}  // namespace cli
