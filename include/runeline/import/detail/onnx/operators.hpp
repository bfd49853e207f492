// The ONNX operators that can be imported, and the attributes that each may have.
#pragma once

#include "runeline/import/detail/onnx/einsum.hpp"
#include "runeline/import/detail/onnx/grid_sample.hpp"
#include "runeline/import/detail/onnx/indexing.hpp"
#include "runeline/import/detail/onnx/logic.hpp"
#include "runeline/import/detail/onnx/loops.hpp"
#include "runeline/import/detail/onnx/quantization.hpp"
#include "runeline/import/detail/onnx/recurrence.hpp"
#include "runeline/import/detail/onnx/shapes.hpp"
#include "runeline/import/detail/onnx/statistics.hpp"
#include "runeline/import/detail/onnx/windows.hpp"

namespace runeline::detail {

inline constexpr Index first_onnx_opset = 7;
inline constexpr Index last_onnx_opset = 29;

struct OnnxOperator {
    std::string_view type;
    GraphTensor (*import)(OnnxCall&);
    /// Separated by spaces. "name=a|b" allows only those values.
    std::string_view attributes = {};
    /// The positions, as digits, of the inputs whose numbers settle a shape or the graph itself, and so must be known.
    std::string_view known_inputs = {};
    std::size_t outputs = 1;
};

inline constexpr std::string_view reduction_attributes = "axes keepdims noop_with_empty_axes";

// NOLINTNEXTLINE(modernize-avoid-c-arrays): its length follows from its rows.
inline constexpr OnnxOperator onnx_operators[] = {
    {"Abs", import_absolute},
    {"Add", import_binary<Arithmetic::add>},
    {"And", import_binary<Arithmetic::minimum>},
    {"Cast", import_cast, "to=1|6|7|9|10|11|16 saturate round_mode"},
    {"CastLike", import_cast, "saturate round_mode"},
    {"Ceil", import_unary<Arithmetic::ceiling>},
    {"Clip", import_clip, "min max"},
    {"Cos", import_unary<Arithmetic::cosine>},
    {"DequantizeLinear", import_dequantization, "axis block_size=0"},
    {"Div", import_binary<Arithmetic::divide>},
    {"Elu", import_elu, "alpha"},
    {"Equal", import_equal},
    {"Erf", import_unary<Arithmetic::error_function>},
    {"Exp", import_unary<Arithmetic::exponential>},
    {"Floor", import_unary<Arithmetic::floor>},
    {"Gelu", import_gelu, "approximate=none|tanh"},
    {"Greater", import_order<true, false>},
    {"GreaterOrEqual", import_order<true, true>},
    {"HardSigmoid", import_hard_sigmoid, "alpha beta"},
    {"HardSwish", import_activation<Function::hard_swish>},
    {"If", import_if, "", "", SIZE_MAX},
    {"IsInf", import_is_infinite, "detect_negative detect_positive"},
    {"IsNaN", import_is_nan},
    {"LeakyRelu", import_leaky_relu, "alpha"},
    {"Less", import_order<false, false>},
    {"LessOrEqual", import_order<false, true>},
    {"Log", import_unary<Arithmetic::logarithm>},
    {"Max", import_variadic<Arithmetic::maximum>},
    {"Mean", import_mean},
    {"Min", import_variadic<Arithmetic::minimum>},
    {"Mish", import_mish},
    {"Mod", import_modulo, "fmod"},
    {"Mul", import_binary<Arithmetic::multiply>},
    {"Neg", import_negation},
    {"Not", import_not},
    {"Or", import_binary<Arithmetic::maximum>},
    {"PRelu", import_binary<Arithmetic::prelu>},
    {"Pow", import_binary<Arithmetic::power>},
    {"QuantizeLinear", import_quantization, "axis block_size=0 saturate signed"},
    {"Reciprocal", import_reciprocal},
    {"Relu", import_activation<Function::relu>},
    {"Round", import_unary<Arithmetic::round>},
    {"Selu", import_selu, "alpha gamma"},
    {"Sigmoid", import_activation<Function::sigmoid>},
    {"Sign", import_sign},
    {"Sin", import_unary<Arithmetic::sine>},
    {"Softplus", import_unary<Arithmetic::softplus>},
    {"Softsign", import_softsign},
    {"Sqrt", import_unary<Arithmetic::square_root>},
    {"Sub", import_binary<Arithmetic::subtract>},
    {"Sum", import_variadic<Arithmetic::add>},
    {"Swish", import_activation<Function::silu>, "alpha=1"},
    {"Tanh", import_activation<Function::tanh>},
    {"Where", import_where},
    {"Xor", import_xor},

    {"Concat", import_concat, "axis"},
    {"Constant", import_constant, "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", import_constant_of_shape, "value", "0"},
    {"DepthToSpace", import_depth_to_space, "blocksize mode=DCR|CRD"},
    {"Dropout", import_dropout, "ratio seed", "2"},
    {"Expand", import_expand, "", "1"},
    {"Flatten", import_flatten, "axis"},
    {"Gather", import_gather, "axis"},
    {"GatherElements", import_indexed_gather, "axis"},
    {"GatherND", import_indexed_gather, "batch_dims"},
    {"GridSample", import_grid_sample,
     "align_corners mode=linear|bilinear|nearest padding_mode=zeros|border|reflection"},
    {"Identity", import_identity},
    {"Pad", import_pad, "mode=constant|edge|reflect|wrap pads value", "13"},
    {"Range", import_range, "stash_type", "012"},
    {"Reshape", import_reshape, "allowzero", "1"},
    {"Resize", import_resize,
     "mode=nearest|linear nearest_mode axes antialias=0 keep_aspect_ratio_policy=stretch cubic_coeff_a exclude_outside "
     "extrapolation_value "
     "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric",
     "123"},
    {"ScatterElements", import_scatter, "axis reduction=none|add|mul|min|max"},
    {"ScatterND", import_scatter, "reduction=none|add|mul|min|max"},
    {"Shape", import_shape, "start end"},
    {"Size", import_size},
    {"ReverseSequence", import_reverse_sequence, "batch_axis time_axis", "1"},
    {"Slice", import_slice, "starts ends axes", "1234"},
    {"Split", import_split, "axis split num_outputs", "1", SIZE_MAX},
    {"Squeeze", import_squeeze, "axes", "1"},
    {"Tile", import_tile, "", "1"},
    {"Transpose", import_transpose, "perm"},
    {"Trilu", import_triangle, "upper"},
    {"Unsqueeze", import_unsqueeze, "axes", "1"},
    {"Upsample", import_resize, "mode=nearest|linear|bilinear scales", "1"},

    {"ArgMax", import_extreme_position<Arithmetic::maximum>, "axis keepdims select_last_index"},
    {"ArgMin", import_extreme_position<Arithmetic::minimum>, "axis keepdims select_last_index"},
    {"AveragePool", import_pool<true>,
     "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations=1 kernel_shape pads strides"},
    {"BatchNormalization", import_batch_norm, "epsilon momentum spatial=1 training_mode=0"},
    {"Conv", import_convolution,
     "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides"},
    {"ConvTranspose", import_transposed_convolution,
     "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape output_padding output_shape pads "
     "strides"},
    {"CumSum", import_running_sum, "exclusive reverse", "1"},
    {"Einsum", import_einsum, "equation"},
    {"GRU", import_recurrence,
     "activations=Sigmoid|Tanh direction=forward|reverse|bidirectional hidden_size layout linear_before_reset", "4", 2},
    {"Gemm", import_gemm, "alpha beta transA transB"},
    {"GlobalAveragePool", import_global_pool<Arithmetic::add>},
    {"GlobalMaxPool", import_global_pool<Arithmetic::maximum>},
    {"GroupNormalization", import_group_norm, "epsilon num_groups stash_type"},
    {"InstanceNormalization", import_instance_norm, "epsilon"},
    {"LSTM", import_recurrence,
     "activations=Sigmoid|Tanh direction=forward|reverse|bidirectional hidden_size input_forget=0 layout", "4", 3},
    {"LayerNormalization", import_layer_norm, "axis epsilon stash_type", "", 3},
    {"LogSoftmax", import_softmax, "axis"},
    {"Loop", import_loop, "", "01", SIZE_MAX},
    {"MatMul", import_matrix_product},
    {"MaxPool", import_pool<false>,
     "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations=1 kernel_shape pads storage_order strides"},
    {"RMSNormalization", import_root_mean_square_norm, "axis epsilon stash_type"},
    {"ReduceL1", import_sum_of<Arithmetic::absolute>, reduction_attributes, "1"},
    {"ReduceL2", import_sum_of<Arithmetic::multiply, Arithmetic::square_root>, reduction_attributes, "1"},
    {"ReduceLogSum", import_sum_of<Arithmetic::copy, Arithmetic::logarithm>, reduction_attributes, "1"},
    {"ReduceLogSumExp", import_log_sum_exp, reduction_attributes, "1"},
    {"ReduceMax", import_reduction<Arithmetic::maximum>, reduction_attributes, "1"},
    {"ReduceMean", import_reduction<Arithmetic::add, true>, reduction_attributes, "1"},
    {"ReduceMin", import_reduction<Arithmetic::minimum>, reduction_attributes, "1"},
    {"ReduceProd", import_reduction<Arithmetic::multiply>, reduction_attributes, "1"},
    {"ReduceSum", import_reduction<Arithmetic::add>, reduction_attributes, "1"},
    {"ReduceSumSquare", import_sum_of<Arithmetic::multiply>, reduction_attributes, "1"},
    {"Softmax", import_softmax, "axis"},
};

/// Null if it is not supported.
RUNELINE_COLD inline const OnnxOperator* find_operator(std::string_view type) {
    for (const OnnxOperator& candidate : onnx_operators) {
        if (candidate.type == type) {
            return &candidate;
        }
    }
    return nullptr;
}

/// The tensors whose numbers must be known at import, because a shape follows from them. The model must be supported.
RUNELINE_COLD inline std::set<std::string> tensors_that_set_shapes(const OnnxModel& model) {
    std::set<std::string> names;
    for (std::size_t left = model.nodes.size(); left > 0; --left) {
        const auto* const node = &model.nodes[left - 1];
        const std::string_view positions = find_operator(node->type)->known_inputs;
        const bool passes_on =
            !node->reads_only_shape() && std::any_of(node->outputs.begin(), node->outputs.end(),
                                                     [&](const std::string& name) { return names.count(name) == 1; });
        for (std::size_t input = 0; input < node->inputs.size(); ++input) {
            if (!node->inputs[input].empty() &&
                ((passes_on && (node->type != "CastLike" || input == 0)) ||
                 (input < 10 && positions.find(static_cast<char>('0' + input)) != std::string_view::npos))) {
                names.insert(node->inputs[input]);
            }
        }
    }
    return names;
}

}  // namespace runeline::detail
