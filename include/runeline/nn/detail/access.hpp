// The library's own way into the private parts of blueprints, models, runners and trainers.
#pragma once

#include "runeline/nn/weights.hpp"
#include "runeline/program/detail/engine.hpp"

namespace runeline::detail {

struct Access {
    template <class ModelType>
    static const std::shared_ptr<const Executable>& executable(const ModelType& model) {
        return model.executable_;
    }

    /// A model's program, after the inference passes.
    template <class ModelType>
    static const Program& program_of_model(const ModelType& model) {
        return model.executable_->program;
    }

    template <class ModelType, class Device>
    static ModelType make_model(const Program& program, const Packing& packing, const WeightReader& read,
                                Device device) {
        return ModelType(program, packing, read, std::move(device));
    }

    template <class BlueprintType, class Options>
    static BlueprintType make_blueprint(Program program, const Options& options) {
        return {std::move(program), options};
    }

    template <class BlueprintType>
    static const Program& program_of_blueprint(const BlueprintType& blueprint) {
        return blueprint.program_;
    }

    template <class Graph>
    static const auto& imported(const Graph& graph) {
        return graph.imported_;
    }

    template <class RunnerType>
    static Executor& executor(RunnerType& runner) {
        return runner.state_->executor;
    }

    template <class TrainerType>
    static auto& state(TrainerType& trainer) {
        return trainer.core();
    }
};

/// What callers may know of a program's inputs.
RUNELINE_COLD inline std::vector<ModelInput> inputs_of(const Program& program) {
    std::vector<ModelInput> inputs;
    for (const InputPort& port : program.inputs) {
        inputs.push_back({port.name, port.element, port.form, port.batch});
    }
    return inputs;
}

RUNELINE_COLD inline std::vector<std::string> output_names_of(const Program& program) {
    std::vector<std::string> names;
    for (const OutputPort& port : program.outputs) {
        names.push_back(port.name);
    }
    return names;
}

}  // namespace runeline::detail
