// What every operation's descriptor states about itself, with the defaults that most of them share.
//
// A descriptor is a trivially copyable struct with `type`, its name in model files and messages; `traits()`; and
// `fields(visit)`, which names what a model file stores of it. It overloads the rules below where it differs.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/core/data_type.hpp"
#include "runeline/core/shape.hpp"
#include "runeline/core/view.hpp"

namespace runeline {

/// One tensor that a layer owns. It starts uniformly random in [low, high].
struct ParameterSpec {
    std::string name;
    Extents extents;
    float low = 0;
    float high = 0;
    /// False for state such as running statistics, which is saved with the weights and has no gradient.
    bool trainable = true;
    /// `float32`, or `int8` for whole numbers that files and devices keep as bytes.
    DataType element = DataType::float32;

    [[nodiscard]] std::size_t bytes() const { return detail::to_size(extents.elements()) * bytes_of(element); }
};

/// The operations that networks are made of, and what a device needs to implement them.
namespace ops {

/// No channel count, height, window or stride may exceed this.
inline constexpr Index max_extent = Index{1} << 24U;

/// What the passes and the planner must know of an operation.
struct Traits {
    /// As `inputs`, it stands for any number from 1.
    static constexpr int variadic = -1;

    int inputs = 1;
    /// The output may overwrite the first input, and that input's gradient the output's.
    bool in_place = false;
    /// Whether training must keep the inputs for the backward pass.
    bool backward_reads_input = false;
    /// Whether training must keep the output for the backward pass.
    bool backward_reads_output = false;
    /// With `in_place`, the output may overwrite any of the inputs.
    bool commutes = false;
    /// The kernels read inputs of any element type. For any other operation, the precision pass converts them to float.
    bool reads_any_type = false;
    /// False if no device's backward pass covers these options.
    bool differentiable = true;
};

/// What is known of a value before any call.
struct ValueType {
    Kind kind = Kind::image;
    /// Its batch size, and each extent that is not fixed, is a stand-in of a usual size.
    Shape shape;
    bool fixed_width = false;
    bool fixed_channels = true;
    /// The value is dense memory whose axes its readers' strides define, as in an imported graph. It has no padding,
    /// and passes for any kind.
    bool strided = false;
    DataType element = DataType::float32;

    [[nodiscard]] bool is(Kind wanted) const { return strided || kind == wanted; }
};

/// The types of an operation's inputs.
using InputTypes = std::span<const ValueType>;

/// The shapes of an operation's inputs in one call.
struct InputShapes {
    std::span<const Shape> shapes;
    /// The values of the program's `SizeTable`.
    const Index* sizes = nullptr;

    const Shape& operator[](std::size_t input) const { return shapes[input]; }
};

/// "an image", "a sequence" or "a vector".
inline const char* kind_text(Kind kind) {
    if (kind == Kind::image) {
        return "an image";
    }
    return kind == Kind::sequence ? "a sequence" : "a vector";
}

/// @throws InvalidInput naming `name`, unless `value` is from `least` to `max_extent`.
RUNELINE_COLD inline void require_extent(const char* name, Index value, Index least = 1) {
    require(value >= least && value <= max_extent, name, " must be from ", least, " to ", max_extent, ", got ", value);
}

/// A parameter with PyTorch's default start: uniform within 1 / sqrt(fan_in).
RUNELINE_COLD inline ParameterSpec scaled_parameter(std::string name, const Extents& extents, Index fan_in) {
    const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
    return {std::move(name), extents, -bound, bound};
}

/// Throws `InvalidInput` if the options or the inputs' types make no sense. The other rules assume that it passed.
template <class Descriptor>
void check(const Descriptor& /*descriptor*/, InputTypes /*inputs*/) {}

/// Throws `InvalidInput` if one call's shapes do not suit the operation, where the types could not tell.
template <class Descriptor>
void check_shapes(const Descriptor& /*descriptor*/, const InputShapes& /*inputs*/) {}

/// The output's shape. Applied to one sample alone, it gives that sample's width. It never shrinks as an extent grows.
template <class Descriptor>
Shape output_shape(const Descriptor& /*descriptor*/, const InputShapes& inputs) {
    return inputs[0];
}

/// The output's kind, from the first input's.
template <class Descriptor>
Kind output_kind(const Descriptor& /*descriptor*/, Kind input) {
    return input;
}

/// The type of the output's elements.
template <class Descriptor>
DataType output_element(const Descriptor& /*descriptor*/) {
    return DataType::float32;
}

/// The multiply-adds of the forward pass. Only matrix products and convolutions with weights count.
template <class Descriptor>
double multiply_adds(const Descriptor& /*descriptor*/, const Shape& /*input*/, const Shape& /*output*/) {
    return 0;
}

/// The tensors that the operation owns, in PyTorch's names, layouts and order.
template <class Descriptor>
std::vector<ParameterSpec> parameters_of(const Descriptor& /*descriptor*/, const Shape& /*input*/) {
    return {};
}

}  // namespace ops

namespace detail {
using namespace ops;
}

}  // namespace runeline
