// What a user's own layer must provide.
#pragma once

#include <concepts>
#include <string_view>

#include "runeline/ops/context.hpp"

namespace runeline {

/// A user's own layer, as static members:
///
/// - `name`, a constant string that model files record.
/// - `shape(input)`: the output's shape. It is also applied to each sample alone to get that sample's width.
/// - `workspace(input)`: the scratch bytes that either pass needs.
/// - `forward(context)`.
/// - To train through it, `backward(const BackwardContext<Device>&)`.
/// - To own tensors, `std::vector<ParameterSpec> parameters(input)`.
template <class Candidate, class Device>
concept Layer = requires(const Shape& input, const ForwardContext<Device>& context) {
    { Candidate::name } -> std::convertible_to<std::string_view>;
    { Candidate::shape(input) } -> std::convertible_to<Shape>;
    { Candidate::workspace(input) } -> std::convertible_to<std::size_t>;
    Candidate::forward(context);
};

}  // namespace runeline
