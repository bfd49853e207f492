// Finds an ONNX recogniser's layout, alphabet and preprocessing.
#pragma once

#include "runeline/io/detail/model/fields.hpp"
#include "runeline/io/detail/model/metadata.hpp"
#include "runeline/io/detail/onnx/contents.hpp"
#include "runeline/io/detail/onnx/own_marks.hpp"
#include "runeline/io/onnx_lines.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline {

namespace detail {

/// The one input that a recogniser's nodes read.
struct LinePort {
    RUNELINE_COLD explicit LinePort(const OnnxModel& model) {
        std::vector<OnnxPort> used = model.inputs;
        std::erase_if(used, [&](const OnnxPort& input) {
            return std::none_of(model.nodes.begin(), model.nodes.end(), [&](const OnnxNode& node) {
                return std::count(node.inputs.begin(), node.inputs.end(), input.name) > 0;
            });
        });
        require(used.size() == 1, "a model that takes pictures has one input, and this one has ", used.size());
        port = used[0];
        shape = port.extents.value_or(std::vector<Index>(4, 0));
        const auto is_channels = [&](std::size_t axis) {
            return shape.size() == 4 && (shape[axis] == 1 || shape[axis] == 3);
        };
        if (is_channels(3) && !is_channels(1)) {
            const bool has_width_first = shape[2] != 0 && (shape[1] == 0 || shape[1] > shape[2]);
            order = has_width_first ? Axes{0, 3, 2, 1} : channels_last();
            shape = {shape[0], shape[3], shape[has_width_first ? 2 : 1], shape[has_width_first ? 1 : 2]};
        }
        check_picture_shape(shape);
    }

    /// An extent of 0 stays as the file has it.
    RUNELINE_COLD void feed(OnnxImporter& importer, const std::vector<Index>& wanted) const {
        importer.feed(port, OnnxContents::fitted_shape({port.name, port.type, shape}, wanted));
        importer.transpose_input(port.name, order);
    }

    OnnxPort port;
    /// [N, C, H, W], with 0 for what is open.
    std::vector<Index> shape;
    /// Which of those axes the graph has in each place.
    Axes order = natural_order(4);
};

struct OnnxLines {
    RUNELINE_COLD static Preprocessing usual_preprocessing(const OnnxFile& file) {
        if (const auto stated = file.metadata().find(std::string(onnx_preprocessing_key));
            stated != file.metadata().end()) {
            return from_json_value<Preprocessing>(parse_json(stated->second, "its preprocessing"), "preprocessing");
        }
        const LinePort input(file.contents_->model);
        const std::vector<Index>& shape = input.shape;
        const Index width = shape[3];
        const std::string& origin = file.contents_->model.origin;
        const bool has_paddles_input = input.port.name == "x" && !origin.starts_with("pytorch");
        const bool looks_like_paddles =
            origin.find("Paddle") != std::string::npos || file.metadata().count("character") == 1 || has_paddles_input;
        if (looks_like_paddles && shape[1] != 1) {
            return paddle_preprocessing(shape[2] == 0 ? 48 : shape[2], width == 0 ? 320 : width, width);
        }
        const PixelFormat format = shape[1] == 3 ? PixelFormat::rgb : PixelFormat::grey;
        return {shape[2] == 0 ? 32 : shape[2], format, false, 0.5F, 0.5F, width == 0 ? 16 : width, false, width};
    }

    RUNELINE_COLD static ImportedRecognizer import(const OnnxFile& file, const OnnxLineOptions& options) {
        try {
            return import_lines(file, options);
        } catch (const InvalidInput&) {
            require(!is_text_detector(file),
                    "this is a text detector, which finds lines and does not read them. Give it as --detector, or to "
                    "a TextFinder, and a recogniser as the model");
            throw;
        }
    }

private:
    /// Whether it turns a picture into a map. A line's height seldom suits one, so it gets a square.
    RUNELINE_COLD static bool is_text_detector(const OnnxFile& file) {
        try {
            const std::vector<Index> shape = picture_shape(file);
            const auto chosen = [&](std::size_t axis, Index usual) { return shape[axis] == 0 ? usual : shape[axis]; };
            OnnxImporter importer(file.contents_->model, *file.contents_->tensors);
            file.contents_->set_inputs(importer, {std::vector<Index>{1, chosen(1, 3), chosen(2, 256), chosen(3, 256)}});
            const std::vector<GraphTensor> outputs = importer.run();
            return !outputs.empty() && outputs[0].rank() == 4 && outputs[0].extents[2].example() > 1 &&
                   outputs[0].extents[1].example() <= 2;
        } catch (const InvalidInput&) {
            return false;
        }
    }

    RUNELINE_COLD static ImportedRecognizer import_lines(const OnnxFile& file, const OnnxLineOptions& options) {
        const Preprocessing preprocessing = options.preprocessing ? *options.preprocessing : usual_preprocessing(file);
        const Index width = LinePort(file.contents_->model).shape[3];
        check_preprocessing(preprocessing);
        require(width == 0 || only_width(preprocessing) == width, "it takes lines exactly ", width,
                " wide, and the preprocessing makes others");
        require(file.contents_->model.outputs.size() == 1, "a recogniser has one output, and this model has ",
                file.contents_->model.outputs.size());
        // A graph that was traced with one line may hold that batch of 1, though its input's is open.
        try {
            return import_batches(file, options, preprocessing, 0);
        } catch (const InvalidInput&) {
            return import_batches(file, options, preprocessing, 1);
        }
    }

    RUNELINE_COLD static ImportedRecognizer import_batches(const OnnxFile& file, const OnnxLineOptions& options,
                                                           const Preprocessing& preprocessing, Index batch) {
        OnnxImporter importer(file.contents_->model, *file.contents_->tensors);
        LinePort(file.contents_->model)
            .feed(importer,
                  {batch, channels_of(preprocessing.format), preprocessing.height, only_width(preprocessing)});
        const std::optional<GraphTensor> scores = batch_major(importer.run(true)[0], importer.batch());
        require(scores.has_value(),
                "a recogniser gives [N, frames, classes] or [frames, N, classes], and no axis of this model's is N");
        auto [logits, alphabet] = with_alphabet(scores.value(), file, options);
        std::optional<Alphabet> other = with_blank_last(alphabet, options);
        return {std::move(importer).finish({logits}), {std::move(alphabet), preprocessing}, std::move(other)};
    }

    /// None if the blank's place is known, or the file does not fit so.
    RUNELINE_COLD static std::optional<Alphabet> with_blank_last(const Alphabet& first,
                                                                 const OnnxLineOptions& options) {
        if (options.blank || options.alphabet.empty() || first.blank() != 0 || first.classes() < 2) {
            return std::nullopt;
        }
        try {
            Alphabet last = read_any_alphabet(options.alphabet, first.classes(),
                                              static_cast<Label>(first.classes() - 1), options.encoding);
            return names_blank(last.symbol(0)) ? std::nullopt : std::optional(std::move(last));
        } catch (const FileError&) {
            return std::nullopt;
        }
    }

    /// Swaps [N, classes, frames] if the alphabet fits only that way.
    RUNELINE_COLD static std::pair<GraphTensor, Alphabet> with_alphabet(const GraphTensor& scores, const OnnxFile& file,
                                                                        const OnnxLineOptions& options) {
        const auto along = [&](std::size_t axis) -> std::pair<GraphTensor, Alphabet> {
            return {axis == 2 ? scores : transposed(scores, {0, 2, 1}),
                    alphabet_of(file, options, scores.extents[axis].fixed("the number of classes"))};
        };
        const auto fits = [&](std::size_t axis) {
            try {
                return along(axis).second.classes() > 0;
            } catch (const Error&) {
                return false;
            }
        };
        const bool has_classes_first =
            scores.extents[1].is_fixed() && (!scores.extents[2].is_fixed() || (!fits(2) && fits(1)));
        return along(has_classes_first ? 1 : 2);
    }

    /// Empty if neither of the first two axes is the batch.
    RUNELINE_COLD static std::optional<GraphTensor> batch_major(const GraphTensor& scores, const Size& batch) {
        require(scores.rank() == 3,
                "a recogniser gives [N, frames, classes] or [frames, N, classes], and this model gives ",
                sizes_text(scores.extents), scores.rank() == 2 ? ", as a classifier does" : "");
        const auto is_batch = [&](const Size& extent) {
            return extent == batch || (extent.follows_batch() && extent.example() == batch.example());
        };
        if (is_batch(scores.extents[0])) {
            return scores;
        }
        return is_batch(scores.extents[1]) ? std::optional(transposed(scores, {1, 0, 2})) : std::nullopt;
    }

    RUNELINE_COLD static Alphabet alphabet_of(const OnnxFile& file, const OnnxLineOptions& options, Index class_count) {
        require_extent("the number of classes", class_count);
        std::optional<Label> blank = options.blank;
        if (blank && *blank < 0 && *blank >= -class_count) {
            *blank += static_cast<Label>(class_count);
        }
        if (!options.alphabet.empty()) {
            return read_any_alphabet(options.alphabet, class_count, blank, options.encoding);
        }
        if (const auto stated = file.metadata().find(std::string(onnx_alphabet_key));
            stated != file.metadata().end() && !blank) {
            return alphabet_from_json(parse_json(stated->second, "its alphabet"));
        }
        const auto listed = file.metadata().find("character");
        require(listed != file.metadata().end(), "it does not list the symbols of its ", class_count,
                " classes; give its alphabet file");
        std::vector<std::string> symbols = split_lines(listed->second);
        std::erase(symbols, std::string());
        return alphabet_for(std::move(symbols), class_count, blank);
    }
};

}  // namespace detail

RUNELINE_API Preprocessing usual_preprocessing(const OnnxFile& file) {
    return with_file_name(file.name(), [&] { return detail::OnnxLines::usual_preprocessing(file); });
}

RUNELINE_API ImportedRecognizer import_recognizer(const OnnxFile& file, const OnnxLineOptions& options) {
    return with_file_name(file.name(), [&] { return detail::OnnxLines::import(file, options); });
}

}  // namespace runeline
