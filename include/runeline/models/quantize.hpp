// Makes an 8-bit network from a float one and a few of its usual inputs. docs/quantizing.md is the manual.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/import/imported_graph.hpp"
#include "runeline/ops/preprocessing.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// Copies of inputs such as a network will see. A few dozen are enough.
class CalibrationSet {
public:
    /// One input, as a batch of its own.
    struct Sample {
        Extents extents;
        std::vector<float> values;

        [[nodiscard]] View<const float> view() const { return {values.data(), extents}; }
    };

    /// Adds each sample of a batch, as a `Runner` takes one. With `whole` it stays one input, for a network whose
    /// batch size is fixed.
    /// @throws InvalidInput if it has not 2 to 4 axes, or holds NaN or infinity.
    void add(const View<const float>& batch, bool whole = false);

    /// Adds the picture of a line, as a `Recognizer` prepares it.
    /// @throws InvalidInput if it is empty or too wide.
    void add_line(const ImageView& image, const Preprocessing& preprocessing);

    /// Adds a picture, as `fit_image` squeezes it into an input of a fixed size.
    /// @throws InvalidInput if it is empty.
    void add_picture(const ImageView& image, const Preprocessing& preprocessing, const Input& input);

    [[nodiscard]] std::span<const Sample> samples() const { return samples_; }

private:
    std::vector<Sample> samples_;
};

/// The settings of `quantize`.
struct QuantizeOptions {
    /// Give it for a recogniser, whose output is [N, frames, classes] logits. Its error is then about the share of
    /// characters that change. That of any other network is the squared change of an output, as a share of its square.
    std::optional<Label> blank = {};
    /// Layers are left in float until the error is at most this. Infinity leaves none.
    double tolerance = 0.003;
};

/// A layer that has 8-bit kernels.
struct QuantizedLayer {
    std::string name;
    /// Such as "convolution".
    std::string type;
    /// The network's error when this layer alone is 8-bit.
    double cost = 0;
    /// False if it was left in float.
    bool is_integer = false;
};

/// What `quantize` gives.
struct Quantized {
    /// For `save_model`, or to make a model on a `Cpu`.
    ImportedGraph graph;
    std::vector<QuantizedLayer> layers;
    /// The network's error on calibration samples.
    double error = 0;
};

/// Makes an 8-bit network from `OnnxFile::graph`, `ModelFile::graph`, or a blueprint with its weights.
///
/// It finds each value's range on the samples, measures what each layer costs in accuracy, and makes 8-bit all but
/// those that cost most for the time that they take. The result does not depend on the thread count.
/// @throws InvalidInput if there is no sample or one does not fit, or if the network has
/// several inputs, is 8-bit already or has no layer that could be.
Quantized quantize(const ImportedGraph& network, const CalibrationSet& calibration, const QuantizeOptions& options = {},
                   const Cpu& cpu = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/quantize.ipp"
#endif
