// The shape of every value, and every sample's width in it, for one call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

/// No tensor may have more elements, which keeps every byte count and offset far from overflow.
inline constexpr double max_tensor_elements = 0x1p48;

/// Keeps its storage from call to call. It serves one program.
class CallShapes {
public:
    /// Sets the shapes alone, which is all that planning needs. `others` are those of the inputs after the first.
    /// @throws InvalidInput if the program does not take them.
    void set_shapes(const Program& program, const Shape& input, std::span<const Shape> others = {}) {
        if (!is_set_ || shapes_[0] != input || others.size() + 1 != program.inputs.size() ||
            !std::equal(others.begin(), others.end(), shapes_.begin() + 1)) {
            is_set_ = false;
            infer_shapes(program, input, others);
            is_set_ = true;
        }
    }

    /// Carries the samples' widths, which must lie within the batch, through the shapes that were last set. None mean
    /// that all fill the batch.
    void set_widths(const Program& program, std::span<const std::int32_t> widths) {
        widths_.resize(width_count());
        if (ragged_) {
            for (std::size_t sample = 0; sample < batch(); ++sample) {
                widths_[sample] = widths.empty() ? static_cast<std::int32_t>(shapes_[0].w) : widths[sample];
            }
            for (const Operation& operation : program.operations) {
                carry_widths(program, operation);
            }
        }
    }

    [[nodiscard]] const Shape& shape(ValueId value) const { return shapes_[value]; }
    /// The shapes of the first `count` values.
    [[nodiscard]] std::span<const Shape> first(std::size_t count) const { return std::span(shapes_).first(count); }
    [[nodiscard]] Shape input_shape(const Operation& operation) const {
        return operation.inputs.empty() ? Shape{} : shapes_[operation.inputs[0]];
    }

    /// The values of the program's `SizeTable`.
    [[nodiscard]] const Index* sizes() const { return sizes_.data(); }

    /// The size of the table of widths, which has one row of `n` for each value.
    [[nodiscard]] std::size_t width_count() const { return ragged_ ? shapes_.size() * batch() : 0; }
    [[nodiscard]] const std::int32_t* widths() const { return widths_.data(); }
    [[nodiscard]] std::size_t width_offset(ValueId value) const { return value * batch(); }

private:
    [[nodiscard]] std::size_t batch() const { return to_size(shapes_[0].n); }

    RUNELINE_NOINLINE void infer_shapes(const Program& program, const Shape& input, std::span<const Shape> others) {
        require(others.size() + 1 == program.inputs.size(), "the model takes ", program.inputs.size(),
                program.inputs.size() == 1 ? " input, got " : " inputs, got ", others.size() + 1);
        ragged_ = program.input().kind != Kind::vector && !program.strided;
        shapes_.resize(program.values.size());
        for (std::size_t index = 0; index < program.inputs.size(); ++index) {
            shapes_[index] = index == 0 ? input : others[index - 1];
            check_input(program, program.inputs[index], shapes_[index]);
        }
        evaluate_sizes(program);
        for (const Operation& operation : program.operations) {
            try {
                infer_shape(program, operation);
            } catch (const InvalidInput& error) {
                throw_invalid(describe(operation), ": ", error.what());
            }
        }
        for (const OutputPort& output : program.outputs) {
            check_output(output);
        }
    }

    RUNELINE_COLD static void check_input(const Program& program, const InputPort& port, const Shape& shape) {
        const auto fits = [](Index extent, Index wanted) { return extent >= 0 && (wanted == 0 || extent == wanted); };
        const Input& form = port.form;
        if (!fits(shape.c, form.channels) || !fits(shape.h, form.height) || !fits(shape.w, form.width) || shape.n < 0 ||
            shape.w > max_extent) {
            throw_invalid("the model's input ", program.inputs.size() == 1 ? "" : in_quotes(port.name) + " ",
                          "must be ", input_text(form),
                          shape.w > max_extent ? message(" with a width of at most ", max_extent) : "", ", got ",
                          to_string(shape));
        }
        require(port.batch == 0 || shape.n == port.batch, "the model takes batches of exactly ", port.batch, ", got ",
                shape.n, program.inputs.size() == 1 ? "" : " for ",
                program.inputs.size() == 1 ? "" : port.name.c_str());
        if (program.strided && is_empty(shape)) {
            throw_invalid("an imported graph takes no empty input, got ", to_string(shape));
        }
        check_size(shape);
    }

    void evaluate_sizes(const Program& program) {
        sizes_.clear();
        for (const SizeTerm& term : program.sizes.terms) {
            sizes_.push_back(term.evaluate(shapes_, sizes_));
        }
        for (const SizeRule& rule : program.sizes.rules) {
            const Index found = sizes_[rule.found];
            const Index wanted = sizes_[rule.wanted];
            if (found < wanted || (found > wanted && !rule.allows_more)) {
                reject_inputs(program, rule);
            }
        }
    }

    [[noreturn]] RUNELINE_COLD void reject_inputs(const Program& program, const SizeRule& rule) const {
        std::string given;
        for (std::size_t index = 0; index < program.inputs.size(); ++index) {
            const Shape& shape = shapes_[index];
            const Kind kind = program.inputs[index].form.kind;
            given += index == 0 ? "" : ", ";
            given += kind == Kind::image
                         ? to_string(shape)
                         : message(shape.n, kind == Kind::sequence ? message("x", shape.w) : "", "x", shape.c);
        }
        throw_invalid("the model cannot take ", program.inputs.size() == 1 ? "an input of " : "inputs of ", given, ": ",
                      rule.subject, " is ", sizes_[rule.found], " and must be ", rule.allows_more ? "at least " : "",
                      sizes_[rule.wanted]);
    }

    void infer_shape(const Program& program, const Operation& operation) {
        const InputShapes inputs = operand_shapes(operation);
        const Shape output = operation.rules->output_shape(operation.descriptor, inputs);
        require(!program.strided || !is_empty(output), "its output would be empty");
        check_size(output);
        operation.rules->check_shapes(operation.descriptor, inputs);
        for (std::size_t index = 0; index < operation.computed_parameters.size(); ++index) {
            const Index found = shapes_[operation.inputs[operation.operand_count() + index]].elements();
            require(found == operation.computed_parameters[index], "its parameter ", index, " has ", found,
                    " elements and needs ", operation.computed_parameters[index]);
        }
        shapes_[operation.output] = output;
    }

    InputShapes operand_shapes(const Operation& operation) {
        operands_.resize(operation.operand_count());
        for (std::size_t index = 0; index < operands_.size(); ++index) {
            operands_[index] = shapes_[operation.inputs[index]];
        }
        return {operands_, sizes_.data()};
    }

    void check_output(const OutputPort& output) const {
        AxisValues extents{{1, 1, 1, 1, 1, 1}};
        AxisValues strides{};
        for (std::size_t axis = 0; axis < output.extents.size(); ++axis) {
            extents.values[axis] = sizes_[output.extents[axis]];
            strides.values[axis] = sizes_[output.strides[axis]];
            require(extents.values[axis] > 0, "an output would be empty");
        }
        const Index elements = shapes_[output.value].elements();
        require(!output.is_view ||
                    (view_fits(extents, strides, 0, elements) && extents.product_of({0, 1, 2, 3, 4, 5}) == elements),
                "an output's axes do not cover its value");
    }

    static bool is_empty(const Shape& shape) { return (std::min)({shape.n, shape.c, shape.h, shape.w}) <= 0; }

    static void check_size(const Shape& shape) {
        const double elements = static_cast<double>(shape.n) * static_cast<double>(shape.c) *
                                static_cast<double>(shape.h) * static_cast<double>(shape.w);
        if (elements > max_tensor_elements || shape.w > INT32_MAX) {
            throw_invalid("a tensor of ", to_string(shape), " is past the limit of 2^48 elements and 2^31 columns");
        }
    }

    void carry_widths(const Program& program, const Operation& operation) {
        const InputShapes alone = operand_shapes(operation);
        for (std::size_t sample = 0; sample < batch(); ++sample) {
            for (std::size_t index = 0; index < operands_.size(); ++index) {
                operands_[index].n = 1;
                operands_[index].w = widths_[width_offset(operation.inputs[index]) + sample];
                if (operands_[index].w != alone[0].w && program.values[operation.inputs[index]].kind != Kind::vector) {
                    throw_invalid(describe(operation), ": its inputs differ in width: ", alone[0].w, " and ",
                                  operands_[index].w);
                }
            }
            const Index width = operation.rules->output_shape(operation.descriptor, alone).w;
            if (width < 0 || width > shapes_[operation.output].w) {
                throw_invalid(describe(operation), ": its shape rule makes a sample wider than the batch");
            }
            widths_[width_offset(operation.output) + sample] = static_cast<std::int32_t>(width);
        }
    }

    bool is_set_ = false;
    bool ragged_ = false;
    std::vector<Index> sizes_;
    std::vector<Shape> shapes_;
    std::vector<Shape> operands_;
    std::vector<std::int32_t> widths_;
};

}  // namespace runeline::detail
