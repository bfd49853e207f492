// Text recognisers in ONNX files: the graph, with its alphabet and its preprocessing.
#pragma once

#include "runeline/io/json_alphabet.hpp"
#include "runeline/io/onnx_file.hpp"
#include "runeline/ops/preprocessing.hpp"

namespace runeline {

/// What an ONNX recogniser's file may leave open.
struct OnnxLineOptions {
    /// Any file that `read_any_alphabet` takes. Empty for the model's "character" metadata.
    std::filesystem::path alphabet = {};
    /// A negative one counts from the end. By default the alphabet's, or else the first or the last class.
    std::optional<Label> blank = {};
    /// By default `usual_preprocessing`.
    std::optional<Preprocessing> preprocessing = {};
    /// Of the alphabet's file.
    TextEncoding encoding = {};
};

/// A text recogniser from an ONNX file. Its graph gives [N, frames, classes] logits, whichever layout and softmax the
/// file has.
struct ImportedRecognizer {
    ImportedGraph graph;
    LineFormat lines;
    /// The other alphabet that fits, if neither the options nor the files say where the blank is. A `Recognizer` then
    /// asks the network.
    std::optional<Alphabet> with_blank_last = {};
};

namespace detail {

RUNELINE_COLD inline void check_picture_shape(const std::vector<Index>& shape) {
    require(shape.size() == 4 && (shape[1] == 0 || shape[1] == 1 || shape[1] == 3),
            "a model that takes pictures has an input of [N, 1 or 3, H, W], and this one's is ",
            open_extents_text(shape));
    require(shape[0] <= 1, "it takes batches of exactly ", shape[0], "; export it with a batch of 1, or an open one");
}

/// The shape of the only input, as [N, C, H, W] with 0 for what is open.
RUNELINE_COLD inline std::vector<Index> picture_shape(const OnnxFile& file) {
    const std::vector<OnnxInput> inputs = file.inputs();
    require(inputs.size() == 1, "a model that takes pictures has one input, and this one has ", inputs.size());
    std::vector<Index> shape = inputs[0].shape.value_or(std::vector<Index>(4, 0));
    check_picture_shape(shape);
    return shape;
}

/// Blue first, from -1 to 1, as all of PP-OCR's models take it.
inline Preprocessing paddle_preprocessing(Index height, Index pad_width, Index max_width) {
    return {height, PixelFormat::bgr, false, 0.5F, 0.5F, 1, false, max_width, pad_width, 32, Scaling::paddle};
}

}  // namespace detail

/// The preprocessing that an exported file states, or that of PP-OCR, if the file looks like one of its models.
/// Otherwise grey or RGB from -1 to 1, at the graph's height or 32.
/// @throws FileError if the graph does not take pictures.
Preprocessing usual_preprocessing(const OnnxFile& file);

/// Imports a graph that reads lines of text.
/// @throws FileError if the graph does not read lines, or the alphabet does not fit its classes.
ImportedRecognizer import_recognizer(const OnnxFile& file, const OnnxLineOptions& options = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/onnx/onnx_lines.ipp"
#endif
