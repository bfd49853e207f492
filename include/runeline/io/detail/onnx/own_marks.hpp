// What the ONNX files that Runeline writes hold beside the graph.
#pragma once

#include <string_view>

namespace runeline::detail {

inline constexpr std::string_view onnx_producer = "Runeline";
/// The keys of the metadata, whose values are the JSON of a model file's.
inline constexpr std::string_view onnx_alphabet_key = "runeline.alphabet";
inline constexpr std::string_view onnx_preprocessing_key = "runeline.preprocessing";

}  // namespace runeline::detail
