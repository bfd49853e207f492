// Gives a state dict the names of a network type.
#pragma once

#include "runeline/nn/detail/weight_matcher.hpp"
#include "runeline/nn/model.hpp"

namespace runeline {

/// The tensors of a state dict under the names that `Net` has for them. Layers are matched in the network's order to
/// modules with the same tensors, apart from extents of 1. Of several, the choice goes to those beside the module
/// that was matched last, and then to the lowest, if their names differ only in numbers.
/// @param modules the state dict's module for any layers, by the layer's name. It settles what that rule leaves open.
/// @throws InvalidInput naming a layer that no module fits or several do, or the tensors that are left over.
template <class Net, class Device = Cpu>
Weights match_weights(const ModelOptions& options, Weights state,
                      const std::map<std::string, std::string>& modules = {}) {
    return detail::WeightMatcher(detail::lower_network<Net, Device>(options), std::move(state), modules).run();
}

}  // namespace runeline
