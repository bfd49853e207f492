// What the training of a recogniser starts from: a new network, or a trained one.
#pragma once

#include <cstdint>
#include <functional>

#include "runeline/data/detail/classifier.hpp"
#include "runeline/data/line_options.hpp"
#include "runeline/io/model_file.hpp"

namespace runeline {

/// The network that a `LineTrainer` starts from. The alphabet is known only once the labels have been read, so this
/// holds a recipe.
template <class Device = Cpu>
struct LineNetwork {
    std::function<Blueprint<Device>(const LineFormat& lines, std::uint64_t seed)> blueprint;
    /// Replaces random weights by trained ones. If it is empty, they stay random, but for a bias towards the blank.
    std::function<void(const Alphabet& alphabet, Weights& weights)> adopt_weights = {};
    Preprocessing preprocessing = {};
    /// The symbols that it knows already.
    Alphabet alphabet = Alphabet();
    /// Whether the margins are kept, whatever `preprocessing` says, for a set that `is_in_fixed_frame`.
    bool suits_frame = false;
    /// The peak rate of AdamW that suits it.
    double learning_rate = usual_learning_rate;
};

/// A network with random weights. Its last layer must have the size `classes`.
template <class Net, class Device = Cpu>
LineNetwork<Device> from_scratch(const Preprocessing& preprocessing) {
    const auto blueprint = [](const LineFormat& lines, std::uint64_t seed) {
        return Blueprint<Device>::template of<Net>({lines.input(), lines.alphabet.classes(), seed});
    };
    return {blueprint, {}, preprocessing};
}

/// A network with random weights and the usual preprocessing, which trims margins unless the set's pictures have a
/// fixed frame.
template <class Net, class Device = Cpu>
LineNetwork<Device> from_scratch() {
    LineNetwork<Device> network = from_scratch<Net, Device>(Preprocessing{});
    network.suits_frame = true;
    return network;
}

namespace detail {

/// @param name what errors call the model.
template <class Device>
LineNetwork<Device> from_trained(const Program& program, Weights weights_so_far, const LineFormat& old,
                                 const std::string& name) {
    const auto blueprint = [program, old, name](const LineFormat& lines, std::uint64_t seed) {
        const Index classes = lines.alphabet.classes();
        return with_file_name(name, [&] {
            return Access::make_blueprint<Blueprint<Device>>(
                lines.alphabet == old.alphabet ? program : with_class_count(program, classes),
                ModelOptions{program.input(), classes, seed});
        });
    };
    const auto adopt = [program, old, trained = std::move(weights_so_far)](const Alphabet& alphabet, Weights& weights) {
        for (auto& [tensor, weight] : weights) {
            if (alphabet != old.alphabet && tensor.substr(0, tensor.rfind('.')) == classifier_of(program).name) {
                copy_shared_rows(old.alphabet, trained.at(tensor), alphabet, weight);
            } else {
                weight = trained.at(tensor);
            }
        }
    };
    return {blueprint,    adopt, old.preprocessing,
            old.alphabet, false, program.strided ? imported_learning_rate : usual_learning_rate};
}

}  // namespace detail

/// The network, weights and preprocessing of a recogniser's file. On another alphabet, the last layer keeps what it has
/// learnt of the symbols that both have. Name `Net` if the file has a user's own layer.
/// @throws FileError if the model does not read text.
template <class Net = AnyNet, class Device = Cpu>
LineNetwork<Device> from_model(const ModelFile& file) {
    if (!file.line_format()) {
        throw_file_error(file.name(), "this model has no alphabet, so it does not read text");
    }
    return detail::from_trained<Device>(detail::Access::program_of_blueprint(file.blueprint<Net, Device>()),
                                        file.weights(), *file.line_format(), file.name());
}

/// The same for the graph of an imported recogniser, with the `line_format()` of a `Recognizer` that was made of it.
/// @throws FileError if the weights cannot be read.
template <class Device = Cpu>
LineNetwork<Device> from_model(const ImportedGraph& graph, const LineFormat& lines) {
    return detail::from_trained<Device>(detail::Access::imported(graph).program, graph.weights(), lines,
                                        "the imported model");
}

}  // namespace runeline
