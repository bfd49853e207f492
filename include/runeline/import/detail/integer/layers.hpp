// A float program as the list of fused layers that 8-bit operations can replace, and the way back to a program.
#pragma once

#include <memory>
#include <vector>

#include "runeline/import/detail/graph/tensor.hpp"
#include "runeline/import/imported_graph.hpp"
#include "runeline/program/detail/builder.hpp"
#include "runeline/program/detail/passes/fuse.hpp"
#include "runeline/program/detail/runtime/weight_loader.hpp"

namespace runeline::detail {

inline Capabilities only_epilogues(const Descriptor& /*descriptor*/) {
    return {.epilogue = true};
}

/// The activation that fusion has moved into an operation.
inline Activation fused_activation(Descriptor descriptor) {
    const Activation* epilogue = epilogue_of(descriptor, &only_epilogues);
    return epilogue == nullptr || std::holds_alternative<Activation>(descriptor) ? Activation{} : *epilogue;
}

/// Moves each activation that follows a max pool before it, where a convolution can take it.
RUNELINE_COLD inline void activate_before_pools(Program& program) {
    const std::vector<int> readers = count_readers(program);
    for (std::size_t index = 1; index < program.operations.size(); ++index) {
        Operation& first = program.operations[index - 1];
        Operation& second = program.operations[index];
        const auto* pooling = std::get_if<Pooling>(&first.descriptor);
        const auto* activation = std::get_if<Activation>(&second.descriptor);
        if (pooling != nullptr && !pooling->average && activation != nullptr && activation->keeps_order() &&
            second.inputs[0] == first.output && readers[first.output] == 1) {
            std::swap(first.descriptor, second.descriptor);
            std::swap(first.rules, second.rules);
            first.name.swap(second.name);
            program.values[first.output] = program.values[first.inputs[0]];
        }
    }
}

/// A program with batch-norms folded and activations fused. Copies share it.
class FusedLayers {
public:
    RUNELINE_COLD explicit FusedLayers(ImportedProgram source) {
        remove_dropout(source.program);
        activate_before_pools(source.program);
        fuse(source.program, &only_epilogues);
        source_ = std::make_shared<ImportedProgram>(std::move(source));
    }

    [[nodiscard]] const Program& program() const { return source_->program; }

    /// The reader of one of an operation's parameters, which keeps the source alive.
    [[nodiscard]] RUNELINE_COLD RealReader reader(const Operation& operation, std::size_t which) const {
        return [source = source_, &operation, parameter = operation.first_parameter + which](Index first,
                                                                                             std::span<float> values) {
            if (operation.folded) {
                FoldedReader(source->program, operation, source->read)(parameter, first, values);
            } else {
                source->read(parameter, first, values);
            }
        };
    }

    [[nodiscard]] RUNELINE_COLD std::vector<float> values(const Operation& operation, std::size_t which) const {
        const Index count = program().parameters[operation.first_parameter + which].extents.elements();
        return Reals{count, reader(operation, which)}.all();
    }

private:
    std::shared_ptr<const ImportedProgram> source_;
};

/// Builds a program with the inputs and the outputs of another.
class ProgramRewrite {
public:
    explicit ProgramRewrite(const Program& original)
        : original_(original),
          builder_(rule_table<all_operations>, original.inputs, original.class_count, original.sizes) {}

    /// `parameters` are the readers of all the operation's own.
    RUNELINE_COLD ValueId add(const Descriptor& descriptor, const std::string& name, const std::vector<ValueId>& inputs,
                              const std::vector<RealReader>& parameters = {}) {
        readers_.insert(readers_.end(), parameters.begin(), parameters.end());
        return builder_.add(descriptor, name, inputs);
    }

    /// Adds a fused layer as it is. Its activation becomes an operation again, since files store no epilogue.
    RUNELINE_COLD ValueId copy(const FusedLayers& layers, const Operation& operation,
                               const std::vector<ValueId>& inputs) {
        Descriptor descriptor = operation.descriptor;
        const Activation activation = fused_activation(descriptor);
        if (!activation.does_nothing()) {
            *epilogue_of(descriptor, &only_epilogues) = {};
        }
        std::vector<RealReader> parameters;
        for (std::size_t which = 0; which < operation.parameter_count; ++which) {
            parameters.push_back(layers.reader(operation, which));
        }
        const ValueId result = add(descriptor, operation.name, inputs, parameters);
        return activation.does_nothing() ? result : add(activation, join_path(operation.name, "activation"), {result});
    }

    /// `values` gives the new value of each old one. Those in `observed` become further outputs, as their kinds lay
    /// them out.
    RUNELINE_COLD ImportedProgram finish(const std::vector<ValueId>& values, const std::vector<ValueId>& observed) && {
        std::vector<OutputPort> outputs = original_.outputs;
        for (OutputPort& output : outputs) {
            output.value = values[output.value];
        }
        for (const ValueId value : observed) {
            const ValueType& type = builder_.type(values[value]);
            outputs.push_back({values[value], type.strided ? Kind::image : type.kind});
        }
        const auto read = [readers = std::move(readers_)](std::size_t parameter, Index first, std::span<float> target) {
            readers[parameter](first, target);
        };
        return {std::move(builder_).finish(std::move(outputs), original_.divisible && observed.empty()), read};
    }

private:
    const Program& original_;
    ProgramBuilder builder_;
    std::vector<RealReader> readers_;
};

}  // namespace runeline::detail
