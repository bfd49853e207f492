// The descriptor behind a user's own layer.
#pragma once

#include <string_view>

#include "runeline/ops/context.hpp"

namespace runeline::detail {

/// The layer's static functions, bound to the device that the network was lowered for.
struct UserOperation {
    static constexpr std::string_view type = "user";

    std::string_view name;
    Shape (*shape)(const Shape&) = nullptr;
    std::size_t (*workspace)(const Shape&) = nullptr;
    std::vector<ParameterSpec> (*parameters)(const Shape&) = nullptr;
    /// Takes a `Forward<Device>`.
    void (*forward)(const void*) = nullptr;
    /// Takes a `Backward<Device>`. Null for a layer that cannot be trained through.
    void (*backward)(const void*) = nullptr;

    [[nodiscard]] constexpr Traits traits() const {
        return {.backward_reads_input = true, .backward_reads_output = true, .differentiable = backward != nullptr};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("layer", name);
    }
};

RUNELINE_COLD inline void check(const UserOperation& operation, InputTypes inputs) {
    const ValueType& input = inputs[0];
    const Shape output = operation.shape(input.shape);
    require(
        output.n == 1 && (input.kind == Kind::image || output.h == 1) && (input.kind != Kind::vector || output.w == 1),
        "a layer keeps the batch size and the kind of its input, but it turns ", kind_text(input.kind), " of ",
        to_string(input.shape), " into ", to_string(output));
}

inline Shape output_shape(const UserOperation& operation, const InputShapes& inputs) {
    return operation.shape(inputs[0]);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const UserOperation& operation, const Shape& input) {
    return operation.parameters == nullptr ? std::vector<ParameterSpec>{} : operation.parameters(input);
}

}  // namespace runeline::detail
