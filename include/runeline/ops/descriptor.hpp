// The closed set of operations that a program is made of.
#pragma once

#include <variant>

#include "runeline/ops/convolution.hpp"
#include "runeline/ops/elementwise.hpp"
#include "runeline/ops/layout.hpp"
#include "runeline/ops/normalization.hpp"
#include "runeline/ops/pooling.hpp"
#include "runeline/ops/recurrence.hpp"
#include "runeline/ops/tensor_operation.hpp"
#include "runeline/ops/user_operation.hpp"

namespace runeline::detail {

using Descriptor =
    std::variant<Convolution, Pooling, Normalization, Recurrence, Activation, SoftmaxChannels, RandomDrop, Addition,
                 Unfolding, PixelFlattening, Concatenation, UserOperation, TensorOperation>;

static_assert(std::is_trivially_copyable_v<Descriptor>, "any other variant takes seconds longer to compile");

/// `std::visit` without its tables, which cost several functions per alternative at every use.
template <class Visitor, class... Alternatives>
RUNELINE_ALWAYS_INLINE void visit_descriptor(const Visitor& visitor, const std::variant<Alternatives...>& descriptor) {
    ((std::holds_alternative<Alternatives>(descriptor) ? visitor(*std::get_if<Alternatives>(&descriptor)) : void()),
     ...);
}

inline Traits traits_of(const Descriptor& descriptor) {
    Traits traits;
    visit_descriptor([&](const auto& chosen) { traits = chosen.traits(); }, descriptor);
    return traits;
}

inline std::string_view type_of(const Descriptor& descriptor) {
    std::string_view type;
    visit_descriptor([&](const auto& chosen) { type = chosen.type; }, descriptor);
    return type;
}

/// As `type_of`, but it tells the kinds of convolution, and of tensor operation, apart.
RUNELINE_COLD inline std::string_view kind_of_layer(const Descriptor& descriptor, Index input_channels) {
    const auto* convolution = std::get_if<Convolution>(&descriptor);
    if (convolution != nullptr && (convolution->linear || convolution->is_depthwise(input_channels))) {
        return convolution->linear ? "linear" : "depthwise";
    }
    const auto* operation = std::get_if<TensorOperation>(&descriptor);
    return operation == nullptr ? type_of(descriptor) : operation->name();
}

inline Shape shape_after(const Descriptor& descriptor, const Shape& input, const Shape& second_input) {
    Shape shape;
    visit_descriptor([&](const auto& chosen) { shape = output_shape(chosen, input, second_input); }, descriptor);
    return shape;
}

inline double multiply_adds_of(const Descriptor& descriptor, const Shape& input, const Shape& output) {
    double count = 0;
    visit_descriptor([&](const auto& chosen) { count = multiply_adds(chosen, input, output); }, descriptor);
    return count;
}

}  // namespace runeline::detail
