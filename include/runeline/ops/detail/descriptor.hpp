// The closed set of operations that a program is made of.
#pragma once

#include <variant>

#include "runeline/ops/attention.hpp"
#include "runeline/ops/convolution.hpp"
#include "runeline/ops/detail/user_operation.hpp"
#include "runeline/ops/elementwise.hpp"
#include "runeline/ops/excitation.hpp"
#include "runeline/ops/gating.hpp"
#include "runeline/ops/integer.hpp"
#include "runeline/ops/layout.hpp"
#include "runeline/ops/normalization.hpp"
#include "runeline/ops/pooling.hpp"
#include "runeline/ops/recurrence.hpp"
#include "runeline/ops/strided.hpp"
#include "runeline/ops/upsampling.hpp"

namespace runeline::detail {

using Descriptor =
    std::variant<Convolution, DepthwiseConvolution, Pooling, Normalization, LayerNormalization, Recurrence, Activation,
                 SoftmaxChannels, GatedLinearUnit, RandomDrop, Addition, Conversion, Unfolding, PixelFlattening,
                 Concatenation, Elementwise, MatrixProduct, Reduction, Resample, Quantization, FakeQuantization,
                 IntegerConvolution, IntegerRecurrence, IntegerPooling, IntegerAddition, IntegerConcatenation,
                 TransposedConvolution, Upsampling, GroupNormalization, GlobalPooling, ChannelScaling, Attention, Scan,
                 Scatter, UserOperation>;

static_assert(std::is_trivially_copyable_v<Descriptor>, "any other variant takes seconds longer to compile");

inline constexpr std::size_t descriptor_count = std::variant_size_v<Descriptor>;

/// Some of the descriptors, as one bit for each.
using OperationSet = std::uint64_t;

template <class Chosen>
inline constexpr std::size_t index_of_descriptor = Descriptor(std::in_place_type<Chosen>).index();

template <class... Chosen>
inline constexpr OperationSet set_of = ((OperationSet{1} << index_of_descriptor<Chosen>) | ... | 0);

inline constexpr OperationSet all_operations = (OperationSet{1} << descriptor_count) - 1;

inline constexpr OperationSet integer_operations =
    set_of<Quantization, FakeQuantization, IntegerConvolution, IntegerRecurrence, IntegerPooling, IntegerAddition,
           IntegerConcatenation>;

inline bool is_integer_operation(const Descriptor& descriptor) {
    return ((integer_operations >> descriptor.index()) & 1U) != 0;
}

/// `std::visit` without its tables, which cost several functions per alternative at every use.
template <class Visitor, class... Alternatives>
RUNELINE_ALWAYS_INLINE void visit_descriptor(const Visitor& visitor, const std::variant<Alternatives...>& descriptor) {
    ((std::holds_alternative<Alternatives>(descriptor) ? visitor(*std::get_if<Alternatives>(&descriptor)) : void()),
     ...);
}

/// The options of a dense or a depthwise convolution, and null for anything else.
inline const Convolution* convolution_in(const Descriptor& descriptor) {
    const auto* depthwise = std::get_if<DepthwiseConvolution>(&descriptor);
    return depthwise != nullptr ? &depthwise->convolution : std::get_if<Convolution>(&descriptor);
}

inline Convolution* convolution_in(Descriptor& descriptor) {
    auto* depthwise = std::get_if<DepthwiseConvolution>(&descriptor);
    return depthwise != nullptr ? &depthwise->convolution : std::get_if<Convolution>(&descriptor);
}

/// The `operand_type` of an operation that has one, and null for anything else.
template <class MaybeConst>
auto* operand_type_in(MaybeConst& descriptor) {
    auto* convolution = std::get_if<Convolution>(&descriptor);
    auto* recurrence = std::get_if<Recurrence>(&descriptor);
    auto* product = std::get_if<MatrixProduct>(&descriptor);
    if (convolution != nullptr) {
        return &convolution->operand_type;
    }
    return recurrence != nullptr ? &recurrence->operand_type : (product != nullptr ? &product->operand_type : nullptr);
}

/// A convolution as the operation whose kernels suit it, and any other descriptor as it is.
inline Descriptor specialised(const Descriptor& descriptor, Index input_channels) {
    const Convolution* convolution = convolution_in(descriptor);
    if (convolution == nullptr) {
        return descriptor;
    }
    return convolution->is_depthwise(input_channels) ? Descriptor(DepthwiseConvolution{*convolution}) : *convolution;
}

/// The rules of whichever operation a descriptor holds. `ops/rules.hpp` says what each means.
struct Rules {
    std::string_view type;
    Traits (*traits)(const Descriptor&);
    /// Tells apart what shares a `type`, such as "linear" and "depthwise".
    std::string_view (*detailed_type)(const Descriptor&);
    void (*check)(const Descriptor&, InputTypes);
    void (*check_shapes)(const Descriptor&, const InputShapes&);
    Shape (*output_shape)(const Descriptor&, const InputShapes&);
    Kind (*output_kind)(const Descriptor&, Kind);
    DataType (*output_element)(const Descriptor&);
    double (*multiply_adds)(const Descriptor&, const Shape& input, const Shape& output);
    std::vector<ParameterSpec> (*parameters)(const Descriptor&, const Shape& input);
    /// Of a strided operation, the formulas of the output's n, c, h and w, and then every other that it refers to.
    std::vector<SizeId> (*formulas)(const Descriptor&);
};

template <class Chosen>
const Chosen& held(const Descriptor& descriptor) {
    return *std::get_if<Chosen>(&descriptor);
}

template <class Chosen>
std::string_view detailed_type_of(const Descriptor& descriptor) {
    if constexpr (requires(const Chosen& chosen) { chosen.detailed_type(); }) {
        return held<Chosen>(descriptor).detailed_type();
    } else {
        return Chosen::type;
    }
}

template <class Chosen>
std::vector<SizeId> formulas_of([[maybe_unused]] const Descriptor& descriptor) {
    std::vector<SizeId> ids;
    if constexpr (StridedOperation<Chosen>) {
        const auto& strided = held<Chosen>(descriptor);
        ids.assign(strided.output.begin(), strided.output.end());
        ids.insert(ids.end(), strided.loops.begin(), strided.loops.end());
        for (const Operand& operand : strided.operands) {
            ids.push_back(operand.offset);
            ids.insert(ids.end(), operand.strides.begin(), operand.strides.end());
        }
    }
    return ids;
}

template <class Chosen>
inline constexpr Rules rules_for{
    Chosen::type,
    [](const Descriptor& any) { return held<Chosen>(any).traits(); },
    detailed_type_of<Chosen>,
    [](const Descriptor& any, InputTypes inputs) { check(held<Chosen>(any), inputs); },
    [](const Descriptor& any, const InputShapes& inputs) { check_shapes(held<Chosen>(any), inputs); },
    [](const Descriptor& any, const InputShapes& inputs) { return output_shape(held<Chosen>(any), inputs); },
    [](const Descriptor& any, Kind input) { return output_kind(held<Chosen>(any), input); },
    [](const Descriptor& any) { return output_element(held<Chosen>(any)); },
    [](const Descriptor& any, const Shape& input, const Shape& output) {
        return multiply_adds(held<Chosen>(any), input, output);
    },
    [](const Descriptor& any, const Shape& input) { return parameters_of(held<Chosen>(any), input); },
    formulas_of<Chosen>};

/// By the descriptors' indices. Null for those that are left out.
using RuleTable = std::array<const Rules*, descriptor_count>;

template <OperationSet Set, std::size_t Position>
constexpr const Rules* rules_if_in() {
    if constexpr (((Set >> Position) & 1U) != 0) {
        return &rules_for<std::variant_alternative_t<Position, Descriptor>>;
    } else {
        return nullptr;
    }
}

template <OperationSet Set, std::size_t... Positions>
constexpr RuleTable make_rule_table(std::index_sequence<Positions...> /*all*/) {
    return {rules_if_in<Set, Positions>()...};
}

/// The rules of the operations in `Set`, which are the only ones that it makes the compiler instantiate.
template <OperationSet Set>
inline constexpr RuleTable rule_table = make_rule_table<Set>(std::make_index_sequence<descriptor_count>());

}  // namespace runeline::detail
