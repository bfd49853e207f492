// Rewrites a float program with the 8-bit operations that a plan asks for.
#pragma once

#include <optional>
#include <vector>

#include "runeline/import/detail/integer/plan.hpp"

namespace runeline::detail {

class IntegerLowering {
public:
    IntegerLowering(const FusedLayers& layers, const IntegerPlan& plan)
        : layers_(layers),
          program_(layers.program()),
          plan_(plan),
          is_coded_(program_, plan),
          readers_(count_readers(program_)),
          rewrite_(program_),
          floats_(program_.values.size()),
          codes_(program_.values.size()),
          rounded_as_(program_.values.size()) {
        std::iota(floats_.begin(), floats_.end(), ValueId{0});
        std::iota(rounded_as_.begin(), rounded_as_.end(), ValueId{0});
        for (const Operation& operation : program_.operations) {
            if (std::holds_alternative<FakeQuantization>(operation.descriptor) && is_coded_[operation.output] &&
                readers_[operation.inputs[0]] == 1) {
                rounded_as_[operation.inputs[0]] = operation.output;
            }
        }
    }

    /// The values in `observed`, which must be floats, become further outputs.
    RUNELINE_COLD ImportedProgram run(const std::vector<ValueId>& observed = {}) && {
        for (std::size_t index = 0; index < program_.operations.size(); ++index) {
            add(program_.operations[index], plan_.chosen[index]);
        }
        return std::move(rewrite_).finish(floats_, observed);
    }

private:
    /// A value of the new program, with what its codes stand for.
    struct Codes {
        ValueId value = 0;
        CodeGrid grid;
    };

    /// A weight whose first axis is the outputs, with its bias.
    struct Filters {
        std::vector<float> weight;
        std::vector<float> bias;
    };

    RUNELINE_COLD void add(const Operation& operation, bool is_chosen) {
        if (is_chosen && std::holds_alternative<Recurrence>(operation.descriptor)) {
            add_recurrence(operation);
        } else if (is_chosen) {
            const std::optional<CodeGrid>& grid = output_grid(operation);
            FoldedRequantization output(fused_activation(operation.descriptor), grid);
            const ValueId result = std::holds_alternative<Addition>(operation.descriptor)
                                       ? add_addition(operation, output)
                                       : add_convolution(operation, operation.name, filters_of(operation), output);
            floats_[operation.output] = result;
            codes_[rounded_as_[operation.output]] = grid ? std::optional(Codes{result, *grid}) : std::nullopt;
        } else if (!is_coded_[operation.output]) {
            std::vector<ValueId> inputs = operation.inputs;
            std::transform(inputs.begin(), inputs.end(), inputs.begin(), [&](ValueId input) { return floats_[input]; });
            floats_[operation.output] = rewrite_.copy(layers_, operation, inputs);
        } else if (std::holds_alternative<FakeQuantization>(operation.descriptor)) {
            floats_[operation.output] = floats_[operation.inputs[0]];
            codes_of(operation.output, operation.name);
        } else {
            pass_codes(operation);
        }
    }

    /// None if it is to give floats. Where only a rounding to codes reads it, the operation does that too.
    [[nodiscard]] const std::optional<CodeGrid>& output_grid(const Operation& operation) const {
        const ValueId value = rounded_as_[operation.output];
        return is_coded_[value] ? plan_.grids[value] : no_grid_;
    }

    /// Floats are turned into codes once, before their first reader.
    RUNELINE_COLD const Codes& codes_of(ValueId value, const std::string& reader) {
        std::optional<Codes>& codes = codes_[value];
        if (!codes) {
            const CodeGrid& grid = plan_.grids[value].value();
            std::vector<float> factors = grid.scales;
            std::transform(factors.begin(), factors.end(), factors.begin(), [](float scale) { return 1 / scale; });
            codes = {rewrite_.add(Quantization{}, join_path(reader, message("codes", value)), {floats_[value]},
                                  {reader_of_values(factors), reader_of_values(grid.zeros)}),
                     grid};
        }
        return *codes;
    }

    RUNELINE_COLD void pass_codes(const Operation& operation) {
        std::vector<ValueId> inputs;
        CodeGrid joined;
        for (const ValueId input : operation.inputs) {
            inputs.push_back(codes_of(input, operation.name).value);
            joined.append(codes_of(input, operation.name).grid);
        }
        const auto* pooling = std::get_if<Pooling>(&operation.descriptor);
        const Descriptor integer = pooling != nullptr ? Descriptor(IntegerPooling{*pooling}) : IntegerConcatenation{};
        codes_[operation.output] = {rewrite_.add(integer, operation.name, inputs), joined};
    }

    [[nodiscard]] RUNELINE_COLD Filters filters_of(const Operation& operation) const {
        const Convolution& convolution = *convolution_in(operation.descriptor);
        return {layers_.values(operation, 0),
                convolution.bias ? layers_.values(operation, 1) : std::vector<float>(to_size(convolution.channels))};
    }

    /// One kind of weight of all directions, with its bias.
    [[nodiscard]] RUNELINE_COLD Filters filters_of(const Operation& operation, Recurrence::Parameter weight,
                                                   Recurrence::Parameter bias) const {
        Filters all;
        for (Index direction = 0; direction < held<Recurrence>(operation.descriptor).directions(); ++direction) {
            const std::vector<float> weights = layers_.values(operation, Recurrence::position(direction, weight));
            const std::vector<float> biases = layers_.values(operation, Recurrence::position(direction, bias));
            all.weight.insert(all.weight.end(), weights.begin(), weights.end());
            all.bias.insert(all.bias.end(), biases.begin(), biases.end());
        }
        return all;
    }

    /// The scale of each input channel is moved into its weights before those are rounded.
    RUNELINE_COLD ValueId add_convolution(const Operation& operation, const std::string& name, Filters filters,
                                          FoldedRequantization& output) {
        const ValueId source = operation.inputs[0];
        IntegerConvolution convolution = integer_form(program_, operation).value();
        convolution.dynamic = !plan_.grids[source] && !codes_[source];
        convolution.output = output.form;
        const Codes input = convolution.dynamic
                                ? Codes{floats_[source], CodeGrid::uniform(program_.values[source].shape.c, 1, 0)}
                                : codes_of(source, name);
        const std::size_t depth = filters.weight.size() / filters.bias.size();
        const auto taps = to_size(convolution.plain().taps());
        const std::vector<float>& means = plan_.means[source];
        IntegerWeight weight;
        for (std::size_t channel = 0; channel < filters.bias.size(); ++channel) {
            const std::span<float> row = std::span(filters.weight).subspan(channel * depth, depth);
            const auto input_of = [&](std::size_t tap) { return convolution.depthwise ? channel : tap / taps; };
            for (std::size_t tap = 0; tap < depth; ++tap) {
                row[tap] *= input.grid.scales[input_of(tap)];
            }
            weight.add_row(row);
            double bias = filters.bias[channel];
            for (std::size_t tap = 0; tap < depth && !means.empty(); ++tap) {
                bias += row[tap] * means[input_of(tap)] / input.grid.scales[input_of(tap)];
            }
            output.add_channel(weight.scales.back(), bias);
        }
        return rewrite_.add(convolution, name, {input.value},
                            output.after({weight.reader(), reader_of_values(input.grid.zeros)}));
    }

    RUNELINE_COLD void add_recurrence(const Operation& operation) {
        FoldedRequantization output({}, no_grid_);
        const ValueId gates =
            add_convolution(operation, join_path(operation.name, "gates"),
                            filters_of(operation, Recurrence::input_weight, Recurrence::input_bias), output);
        Filters hidden = filters_of(operation, Recurrence::hidden_weight, Recurrence::hidden_bias);
        const auto& recurrence = held<Recurrence>(operation.descriptor);
        IntegerWeight weight;
        for (std::size_t first = 0; first < hidden.weight.size(); first += to_size(recurrence.hidden)) {
            weight.add_row(std::span(hidden.weight).subspan(first, to_size(recurrence.hidden)));
            weight.scales.back() /= IntegerRecurrence::state_factor;
        }
        floats_[operation.output] =
            rewrite_.add(IntegerRecurrence{recurrence}, operation.name, {gates},
                         {weight.reader(), reader_of_values(weight.scales), reader_of_values(hidden.bias)});
    }

    RUNELINE_COLD ValueId add_addition(const Operation& operation, FoldedRequantization& output) {
        const std::array inputs{codes_of(operation.inputs[0], operation.name),
                                codes_of(operation.inputs[1], operation.name)};
        const std::size_t channels = inputs[0].grid.scales.size();
        std::vector<float> weights(2 * channels);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const double unit = double{(std::max)(inputs[0].grid.scales[channel], inputs[1].grid.scales[channel])} /
                                IntegerAddition::largest_weight;
            double bias = 0;
            for (std::size_t side = 0; side < inputs.size(); ++side) {
                const double weight = std::round(inputs[side].grid.scales[channel] / unit);
                weights[side * channels + channel] = static_cast<float>(weight);
                bias -= weight * unit * inputs[side].grid.zeros[channel];
            }
            output.add_channel(unit, bias);
        }
        return rewrite_.add(IntegerAddition{output.form}, operation.name, {inputs[0].value, inputs[1].value},
                            output.after({reader_of_values(weights)}));
    }

    const FusedLayers& layers_;
    const Program& program_;
    const IntegerPlan& plan_;
    CodedValues is_coded_;
    std::vector<int> readers_;
    ProgramRewrite rewrite_;
    /// By old value, the new ones that hold it.
    std::vector<ValueId> floats_;
    std::vector<std::optional<Codes>> codes_;
    /// By value, the codes that it is only read to be rounded to, or itself.
    std::vector<ValueId> rounded_as_;
    std::optional<CodeGrid> no_grid_;
};

}  // namespace runeline::detail
