// Calibrates a network, and chooses which of its layers become 8-bit.
#pragma once

#include <numeric>
#include <vector>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/import/detail/integer/lowering.hpp"
#include "runeline/models/detail/calibration.hpp"
#include "runeline/models/quantize.hpp"
#include "runeline/nn/fit_image.hpp"
#include "runeline/nn/runner.hpp"

namespace runeline {
namespace detail {

/// In row-major order, of a view of at most `max_rank` axes.
inline std::vector<float> row_major_values(const View<const float>& view) {
    std::vector<float> values(to_size(view.extents().elements()));
    std::array<Index, max_rank> position{};
    Index offset = 0;
    for (float& value : values) {
        value = view.data()[offset];
        for (int axis = view.rank() - 1; axis >= 0; --axis) {
            offset += view.strides()[axis];
            if (++position[to_size(axis)] < view.extent(axis)) {
                break;
            }
            offset -= std::exchange(position[to_size(axis)], 0) * view.strides()[axis];
        }
    }
    return values;
}

class Quantizer {
public:
    Quantizer(ImportedProgram source, std::span<const CalibrationSet::Sample> samples, const QuantizeOptions& options,
              const Cpu& cpu)
        : layers_(std::move(source)),
          program_(layers_.program()),
          samples_(samples),
          options_(options),
          cpu_(cpu),
          plan_(program_) {}

    RUNELINE_COLD Quantized run() {
        find_candidates();
        calibrate();
        for (Candidate& candidate : candidates_) {
            candidate.cost = error_of({&candidate, 1}, CalibrationPolicy::cost_samples);
        }
        std::vector<Candidate> kept = candidates_;
        std::stable_sort(kept.begin(), kept.end(), [](const Candidate& one, const Candidate& other) {
            return one.cost / one.work < other.cost / other.work;
        });
        const double error = keep_within_tolerance(kept);
        Quantized result{lowered(kept), {}, error};
        for (const Candidate& candidate : candidates_) {
            const Operation& operation = program_.operations[candidate.index];
            result.layers.push_back({operation.name, std::string(operation.rules->detailed_type(operation.descriptor)),
                                     candidate.cost, plan_.chosen[candidate.index]});
        }
        return result;
    }

private:
    struct Candidate {
        std::size_t index = 0;
        /// An estimate of the layer's time, in multiply-adds.
        double work = 0;
        double cost = 0;
    };

    using Outputs = std::vector<std::vector<float>>;

    RUNELINE_COLD void find_candidates() {
        // Moving an element takes about as long as this many multiply-adds.
        constexpr double element_work = 16;
        for (std::size_t index = 0; index < program_.operations.size(); ++index) {
            const Operation& operation = program_.operations[index];
            require(!is_integer_operation(operation.descriptor), "the network is 8-bit already");
            if (integer_form(program_, operation)) {
                const Shape input = program_.input_shape(operation);
                const Shape& output = program_.values[operation.output].shape;
                candidates_.push_back(
                    {index, operation.rules->multiply_adds(operation.descriptor, input, output) +
                                element_work * static_cast<double>(input.elements() + output.elements())});
            }
        }
        require(!candidates_.empty(), "the network has no convolution, linear or recurrent layer that could be 8-bit");
    }

    /// All that an 8-bit layer or sum could read or write.
    [[nodiscard]] RUNELINE_COLD std::vector<ValueId> values_with_grids() const {
        std::set<ValueId> values;
        for (const Operation& operation : program_.operations) {
            if (integer_form(program_, operation) || std::holds_alternative<Addition>(operation.descriptor)) {
                values.insert(operation.inputs.begin(), operation.inputs.end());
                values.insert(operation.output);
            }
        }
        std::erase_if(values, [&](ValueId value) { return !program_.values[value].fixed_channels; });
        return {values.begin(), values.end()};
    }

    RUNELINE_COLD void run_sample(Runner<>& runner, std::size_t sample) const {
        try {
            runner(samples_[sample].view());
        } catch (const InvalidInput& error) {
            throw_invalid("calibration sample ", sample, ": ", error.what());
        }
    }

    /// The network's input holds no surprises beyond its range, which is that of pixels, so it gets no headroom.
    RUNELINE_COLD void calibrate() {
        const std::vector<ValueId> observed = values_with_grids();
        Runner runner(ImportedGraph(IntegerLowering(layers_, plan_).run(observed)).model(cpu_));
        std::vector<ChannelRanges> ranges;
        ranges.reserve(observed.size());
        for (const ValueId value : observed) {
            ranges.emplace_back(program_.values[value].shape.c);
        }
        for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
            run_sample(runner, sample);
            for (std::size_t index = 0; index < observed.size(); ++index) {
                const View<const float> value = runner.output(program_.outputs.size() + index);
                require(ranges[index].add({value.data(), to_size(value.extents().elements())}), "calibration sample ",
                        sample, " makes NaN or infinity inside the network");
            }
            if (sample % spacing(CalibrationPolicy::error_samples) == 0) {
                references_.push_back(outputs_of(runner));
            }
        }
        for (std::size_t index = 0; index < observed.size(); ++index) {
            const bool is_picture = observed[index] == 0 && program_.input().kind == Kind::image;
            plan_.grids[observed[index]] = ranges[index].grid(is_picture ? 1 : CalibrationPolicy::headroom);
            plan_.means[observed[index]] = ranges[index].means();
        }
    }

    [[nodiscard]] std::size_t spacing(std::size_t most) const { return (samples_.size() + most - 1) / most; }

    /// What is compared of the last call.
    RUNELINE_COLD Outputs outputs_of(Runner<>& runner) const {
        if (options_.blank) {
            const View<const float> logits = runner.output(0);
            require(logits.rank() == 3 && logits.extent(0) == 1 && *options_.blank >= 0 &&
                        *options_.blank < logits.extent(2),
                    "a blank of ", *options_.blank, " does not fit an output of ", extents_text(logits.extents()),
                    "; a recogniser gives [1, frames, classes] for a sample");
            return {expected_counts(row_major_values(logits), to_size(logits.extent(2)), *options_.blank)};
        }
        Outputs outputs;
        for (std::size_t output = 0; output < program_.outputs.size(); ++output) {
            outputs.push_back(row_major_values(runner.output(output)));
        }
        return outputs;
    }

    /// A sum is 8-bit where 8-bit layers make both of its inputs.
    RUNELINE_COLD ImportedGraph lowered(std::span<const Candidate> chosen) {
        std::fill(plan_.chosen.begin(), plan_.chosen.end(), false);
        for (const Candidate& candidate : chosen) {
            plan_.chosen[candidate.index] = true;
        }
        std::vector<bool> from_integers(program_.values.size());
        for (std::size_t index = 0; index < program_.operations.size(); ++index) {
            const Operation& operation = program_.operations[index];
            const bool follows = std::all_of(operation.inputs.begin(), operation.inputs.end(),
                                             [&](ValueId input) { return from_integers[input]; });
            if (std::holds_alternative<Addition>(operation.descriptor)) {
                plan_.chosen[index] = follows;
            }
            from_integers[operation.output] = plan_.chosen[index] || (follows && passes_codes(program_, operation));
        }
        return ImportedGraph(IntegerLowering(layers_, plan_).run());
    }

    RUNELINE_COLD double error_of(std::span<const Candidate> chosen, std::size_t most_samples) {
        Runner runner(lowered(chosen).model(cpu_));
        std::vector<OutputError> errors(program_.outputs.size());
        for (std::size_t index = 0; index < references_.size();
             index += (references_.size() + most_samples - 1) / most_samples) {
            run_sample(runner, index * spacing(CalibrationPolicy::error_samples));
            const Outputs found = outputs_of(runner);
            for (std::size_t output = 0; output < found.size(); ++output) {
                errors[output].add(references_[index][output], found[output], options_.blank.has_value());
            }
        }
        double worst = 0;
        for (const OutputError& error : errors) {
            worst = (std::max)(worst, error.value());
        }
        return worst;
    }

    /// Drops layers from the end of `kept`. Errors add up only roughly, so a round drops as many as should do, up to
    /// half the cost.
    RUNELINE_COLD double keep_within_tolerance(std::vector<Candidate>& kept) {
        double error = error_of(kept, CalibrationPolicy::error_samples);
        while (error > options_.tolerance && !kept.empty()) {
            const auto cost_of_all = [&] {
                return std::accumulate(kept.begin(), kept.end(), 0.0,
                                       [](double sum, const Candidate& candidate) { return sum + candidate.cost; });
            };
            const double allowed = cost_of_all() * (std::max)(options_.tolerance / error, 0.5);
            do {
                kept.pop_back();
            } while (!kept.empty() && cost_of_all() > allowed);
            error = error_of(kept, CalibrationPolicy::error_samples);
        }
        return error;
    }

    FusedLayers layers_;
    const Program& program_;
    std::span<const CalibrationSet::Sample> samples_;
    const QuantizeOptions& options_;
    const Cpu& cpu_;
    IntegerPlan plan_;
    std::vector<Candidate> candidates_;
    /// The float network's outputs for the samples on which errors are measured.
    std::vector<Outputs> references_;
};

}  // namespace detail

RUNELINE_COLD RUNELINE_API void CalibrationSet::add(const View<const float>& batch, bool whole) {
    require(batch.rank() >= 2 && batch.rank() <= 4,
            "a calibration batch has 2 to 4 axes, the first for its samples; got ", extents_text(batch.extents()));
    Extents extents = batch.extents();
    extents[0] = whole ? extents[0] : 1;
    for (Index first = 0; first < batch.extent(0) && extents.elements() > 0; first += extents[0]) {
        std::vector<float> values =
            detail::row_major_values({batch.data() + first * batch.strides()[0], extents, batch.strides()});
        require(std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); }), "sample ",
                first, " of the calibration batch holds NaN or infinity");
        samples_.push_back({extents, std::move(values)});
    }
}

RUNELINE_COLD RUNELINE_API void CalibrationSet::add_line(const ImageView& image, const Preprocessing& preprocessing) {
    const ImageView rows = detail::text_rows(image, preprocessing);
    detail::LineBatch<Host> line;
    line.fill(std::span(&rows, 1), preprocessing, Cpu({.threads = 1}));
    add(line.values());
}

RUNELINE_COLD RUNELINE_API void CalibrationSet::add_picture(const ImageView& image, const Preprocessing& preprocessing,
                                                            const Input& input) {
    const Extents extents{1, input.channels, input.height, input.width};
    std::vector<float> values(detail::to_size(extents.elements()));
    fit_image(image, preprocessing, {values.data(), {input.channels, input.height, input.width}});
    samples_.push_back({extents, std::move(values)});
}

RUNELINE_COLD RUNELINE_API Quantized quantize(const ImportedGraph& network, const CalibrationSet& calibration,
                                              const QuantizeOptions& options, const Cpu& cpu) {
    const detail::Program& program = detail::Access::imported(network).program;
    require(program.inputs.size() == 1 && program.inputs[0].element == DataType::float32,
            "only a network of one float input can be quantised");
    require(!calibration.samples().empty(),
            "the calibration set is empty; give a few dozen inputs such as the network will see");
    const auto varies = [&](const CalibrationSet::Sample& sample) {
        return std::any_of(sample.values.begin(), sample.values.end(),
                           [&](float value) { return value != calibration.samples()[0].values[0]; });
    };
    require(std::any_of(calibration.samples().begin(), calibration.samples().end(), varies),
            "the calibration samples hold the same value throughout, which shows no layer's range");
    require(options.tolerance >= 0, "the tolerance must not be negative, got ", options.tolerance);
    // Each trial reads all the weights again.
    const detail::ImportedProgram in_memory =
        detail::Access::imported(ImportedGraph(network.blueprint(), network.weights()));
    return detail::Quantizer(in_memory, calibration.samples(), options, cpu).run();
}

}  // namespace runeline
