#include "picture_reader.hpp"

#include "builtin_model.hpp"
#include "runeline/io/network_file.hpp"
#include "runeline/io/png.hpp"

namespace cli {

namespace rl = runeline;

namespace {

rl::TextFinderOptions finding_of(const PictureFlags& flags, rl::WeightStorage storage) {
    rl::TextFinderOptions finding{.storage = storage};
    finding.max_side = flags.max_side.value_or(finding.max_side);
    finding.regions.threshold = static_cast<float>(flags.threshold.value_or(finding.regions.threshold));
    finding.regions.min_score = flags.min_box_score.value_or(finding.regions.min_score);
    finding.regions.expansion = flags.expansion.value_or(finding.regions.expansion);
    return finding;
}

/// The built-in finder is loaded when a picture first needs it.
FindLines open_finder(const PictureFlags& flags, rl::WeightStorage storage, Backend& backend) {
    const std::optional<rl::NetworkFile> file =
        flags.detector.empty() ? std::nullopt : std::optional(rl::open_network_file(flags.detector));
    if (const auto* const onnx = file ? std::get_if<rl::OnnxFile>(&*file) : nullptr) {
        return backend.text_finder(rl::import_text_finder(*onnx), finding_of(flags, storage));
    }
    if (flags.max_side || flags.threshold || flags.min_box_score || flags.expansion) {
        throw UsageError("--max-side, --threshold, --min-box-score and --expansion need --detector with an ONNX file");
    }
    if (file) {
        return backend.line_finder(std::get<rl::ModelFile>(*file));
    }
    return [&backend, find = FindLines()](const rl::ImageView& picture) mutable {
        if (!find) {
            find = backend.line_finder(rl::ModelFile(builtin_finder(), "the built-in detector"));
        }
        return find(picture);
    };
}

/// A user's own model may read what the built-in finder does not know. One that was trained on a fixed frame, as
/// captchas have, reads whole pictures.
rl::PageOptions page_options_of(const PictureFlags& flags, const ReaderFlags& reader,
                                const rl::Preprocessing& preprocessing, Backend& backend) {
    rl::PageOptions options;
    const bool is_own = !reader.model.empty() && reader.model != "builtin" && flags.detector.empty();
    const bool has_frame = preprocessing.isolates_ink && !preprocessing.trims_margins;
    if (flags.layout != "auto" || (is_own && has_frame)) {
        options.layout = flags.layout == "page" ? rl::Layout::page : rl::Layout::line;
    }
    options.min_unseen_confidence = is_own ? 0 : options.min_unseen_confidence;
    options.boxes.min_confidence = flags.min_confidence.value_or(options.boxes.min_confidence);
    if (!flags.direction.empty()) {
        options.boxes.upside_down =
            backend.direction_classifier(rl::import_direction_classifier(rl::OnnxFile(flags.direction)));
    }
    return options;
}

}  // namespace

void PictureFlags::declare(Arguments& arguments) {
    arguments.choice("--layout", layout, "Whether a picture is one line or a page; auto tells by itself",
                     {"auto", "line", "page"});
    arguments.text("--detector", detector,
                   "A PP-OCR text detector in ONNX, or a line finder; by default the built-in one", Presence::optional);
    arguments.text("--direction", direction, "A PP-OCR direction classifier, for lines that are upside down",
                   Presence::optional);
    arguments.text("--draw", drawing, "Write the picture with its boxes into this PNG file", Presence::optional);
    arguments.optional_integer("--max-side", max_side, "An ONNX detector sees no longer side; 2000 by default",
                               {32, 16384});
    arguments.optional_number("--threshold", threshold, "A more probable pixel is text; 0.3 by default", {0, 1});
    arguments.optional_number("--min-box-score", min_box_score, "A box's least mean probability; 0.5 by default",
                              {0, 1});
    arguments.optional_number("--expansion", expansion, "How much a box grows; 1.6 by default", {0, 100});
    arguments.optional_number("--min-confidence", min_confidence,
                              "A line's least confidence per character; 0.5 by default", {0, 1});
}

void PictureFlags::check(bool has_several_files) const {
    if (layout == "line" && (!detector.empty() || !direction.empty() || min_confidence)) {
        throw UsageError("--layout line takes no --detector, --direction or --min-confidence");
    }
    if (!drawing.empty() && has_several_files) {
        throw UsageError("--draw takes one picture");
    }
}

PictureReader::PictureReader(const PictureFlags& flags, const ReaderFlags& reader, Backend& backend,
                             const std::vector<GivenArgument>& given)
    : gives_boxes_(!flags.detector.empty()),
      recognition_(reader.open(backend)),
      options_(page_options_of(flags, reader, recognition_->line_format().preprocessing, backend)),
      pages_(
          [recognition = recognition_.get()](std::span<const rl::ImageView> lines) { return recognition->read(lines); },
          open_finder(flags, reader.storage(), backend), options_) {
    if (!flags.drawing.empty()) {
        drawing_.emplace(flags.drawing, OutputKind::drawing, given);
    }
}

rl::Page PictureReader::read_alone(Picture& picture) const {
    try {
        rl::scaled_width(picture.image, recognition_->line_format().preprocessing);
        return pages_(picture.image);
    } catch (const rl::InvalidInput& error) {
        picture.error = rl::message(picture.name(), ": ", error.what());
    } catch (const rl::OutOfMemory& error) {
        picture.error = rl::message(picture.name(), ": ", error.what());
    }
    return {};
}

std::vector<rl::Page> PictureReader::read(std::vector<Picture>& pictures) const {
    std::vector<rl::ImageView> images;
    for (const Picture& picture : pictures) {
        rl::require(!drawing_ || picture.pages == 1, picture.path,
                    ": --draw takes one picture, and this file has several");
        images.insert(images.end(), picture.error.empty() ? 1 : 0, picture.image);
    }
    std::vector<rl::Page> together;
    try {
        together = pages_(images);
    } catch (const rl::InvalidInput&) {
        together.clear();
    } catch (const rl::OutOfMemory&) {
        together.clear();
    }
    std::vector<rl::Page> pages(pictures.size());
    for (std::size_t index = 0, next = 0; index < pictures.size(); ++index) {
        if (pictures[index].error.empty()) {
            pages[index] = together.empty() ? read_alone(pictures[index]) : std::move(together[next++]);
        }
        if (pictures[index].error.empty()) {
            std::erase_if(pages[index].lines, [&](const auto& line) {
                return gives_boxes_ && line.reading.matched && line.reading.text.empty();
            });
            note_and_draw(pictures[index], pages[index]);
        }
    }
    return pages;
}

void PictureReader::note_and_draw(const Picture& picture, const rl::Page& page) const {
    if (const rl::Index found = page.left_out + std::ssize(page.lines); page.left_out > 0) {
        const double least = options_.boxes.min_confidence;
        print_note(rl::message(picture.name(), ": ", page.left_out, " of ", found, found == 1 ? " line" : " lines",
                               " left out, for having no text",
                               least > 0 ? rl::message(" or less confidence than --min-confidence ", least) : ""));
    }
    if (page.lines.empty()) {
        print_note(picture.name() + ": no text was found");
    }
    if (drawing_) {
        std::vector<rl::TextBox> boxes(page.lines.size());
        std::ranges::transform(page.lines, boxes.begin(), &rl::FoundLine::box);
        drawing_->write(marked_as_drawing(rl::to_png(rl::draw_boxes(picture.image, boxes))));
    }
}

}  // namespace cli
