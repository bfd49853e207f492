#include "import_flags.hpp"

#include "encoding_flag.hpp"

namespace cli {

namespace rl = runeline;

namespace {

rl::PerChannel per_channel(const char* flag, const std::vector<double>& given, const rl::PerChannel& usual) {
    if (given.empty()) {
        return usual;
    }
    if (given.size() == 1) {
        return static_cast<float>(given[0]);
    }
    if (given.size() != 3) {
        throw UsageError(rl::message(flag, " takes one number, or three with commas between them; got ", given.size()));
    }
    return {static_cast<float>(given[0]), static_cast<float>(given[1]), static_cast<float>(given[2])};
}

}  // namespace

void ImportFlags::declare(Arguments& arguments) {
    arguments.text("--alphabet", alphabet_, "An ONNX model's symbols; by default those in its metadata",
                   Presence::optional);
    declare_encoding(arguments, encoding_);
    declare_preprocessing(arguments);
}

void ImportFlags::declare_preprocessing(Arguments& arguments) {
    arguments.optional_integer(
        "--blank", blank_,
        "An ONNX model's blank class, -1 being the last; by default the alphabet or the network tells",
        {INT32_MIN, INT32_MAX});
    arguments.choice("--pixels", pixels_, "The channels that it takes", {"grey", "rgb", "bgr"});
    arguments.optional_integer("--height", height_, "The height that its lines are scaled to", {1, 1024});
    arguments.optional_integer("--width", width_, "Stretch or squeeze every line to this width",
                               {1, rl::max_line_width});
    arguments.optional_integer("--pad-width", pad_width_, "Follow narrower lines by zeros up to this width",
                               {0, rl::max_line_width});
    arguments.numbers("--mean", mean_, "A value v from 0 to 1 becomes (v - mean) / deviation; one, or one a channel",
                      {-1000, 1000});
    arguments.numbers("--deviation", deviation_, "See --mean", {0, 1000});
}

rl::Preprocessing ImportFlags::changed(rl::Preprocessing preprocessing) const {
    if (!pixels_.empty()) {
        preprocessing.format = pixels_ == "grey" ? rl::PixelFormat::grey
                                                 : (pixels_ == "rgb" ? rl::PixelFormat::rgb : rl::PixelFormat::bgr);
    }
    if (width_) {
        preprocessing.min_width = *width_;
        preprocessing.max_width = *width_;
        preprocessing.pad_width = 0;
    }
    if (pad_width_) {
        preprocessing.min_width = *pad_width_ == 0 ? 16 : 1;
        preprocessing.pad_width = *pad_width_;
        preprocessing.pad_step = 1;
    }
    preprocessing.height = height_.value_or(preprocessing.height);
    preprocessing.mean = per_channel("--mean", mean_, preprocessing.mean);
    preprocessing.deviation = per_channel("--deviation", deviation_, preprocessing.deviation);
    return preprocessing;
}

rl::ImportedRecognizer ImportFlags::import(const rl::OnnxFile& file) const {
    const std::optional<rl::Label> blank = blank_ ? std::optional(static_cast<rl::Label>(*blank_)) : std::nullopt;
    return rl::import_recognizer(file, {alphabet_, blank, changed(rl::usual_preprocessing(file)), encoding()});
}

rl::TextEncoding ImportFlags::encoding() const {
    return encoding_of_flag(encoding_);
}

bool ImportFlags::any() const {
    return !alphabet_.empty() || !pixels_.empty() || blank_ || height_ || width_ || pad_width_ || !mean_.empty() ||
           !deviation_.empty();
}

void ImportFlags::require_none() const {
    if (any()) {
        throw UsageError(
            "--alphabet, --blank and the preprocessing flags are for an ONNX model; a model file has its own. --allow "
            "limits the characters");
    }
}

}  // namespace cli
