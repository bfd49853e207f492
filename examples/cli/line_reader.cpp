#include "line_reader.hpp"

#include "model_argument.hpp"
#include "runeline/io/image_file.hpp"
#include "runeline/io/network_file.hpp"

namespace cli {

namespace rl = runeline;

void ReaderFlags::declare(Arguments& arguments) {
    arguments.text("--model", model, "A model file or an ONNX file; by default the built-in one for Latin text",
                   Presence::optional);
    arguments.flag("--half", half, "Keep the weights in half precision");
    imported.declare(arguments);
    search.declare(arguments);
}

rl::WeightStorage ReaderFlags::storage() const {
    return half ? rl::WeightStorage::half : rl::WeightStorage::full;
}

std::unique_ptr<Recognition> ReaderFlags::open(Backend& backend) const {
    const rl::DecoderOptions decoding = search.options();
    const rl::RecognizerOptions options{decoding.beam, decoding.n_best, positions, decoding.pruning, storage()};
    const rl::NetworkFile file = open_model_argument(model.empty() ? "builtin" : model);
    std::unique_ptr<Recognition> recognition;
    if (const auto* const onnx = std::get_if<rl::OnnxFile>(&file)) {
        recognition = backend.recognition(imported.import(*onnx), options);
    } else {
        imported.require_none();
        recognition = backend.recognition(std::get<rl::ModelFile>(file), options);
    }
    recognition->scorer() = search.scorer_for(recognition->line_format().alphabet);
    return recognition;
}

LineReader::LineReader(std::unique_ptr<Recognition> recognition, rl::Cpu host)
    : host_(std::move(host)), recognition_(std::move(recognition)) {}

LineReader::LineReader(const ReaderFlags& flags, Backend& backend)
    : host_(backend.host()),
      lists_several_(flags.search.options().n_best > 1),
      warns_(true),
      recognition_(flags.open(backend)) {}

rl::Image LineReader::open(const rl::LabelledSet& set, rl::Index sample, LineResult& result) const {
    try {
        rl::Image image = set.image(sample);
        rl::scaled_width(image, recognition_->line_format().preprocessing);
        return image;
    } catch (const rl::InvalidInput& error) {
        result.error = rl::message(set.name(sample), ": ", error.what());
    } catch (const rl::FileError& error) {
        result.error = error.what();
    }
    return {};
}

void LineReader::read_singly(const rl::LabelledSet& set, rl::Index first, const std::vector<rl::Image>& images,
                             std::vector<LineResult>& results) {
    for (std::size_t index = 0; index < images.size(); ++index) {
        try {
            if (const rl::ImageView image = images[index]; results[index].error.empty()) {
                results[index].reading = recognition_->read(std::span(&image, 1))[0];
            }
        } catch (const rl::OutOfMemory& error) {
            results[index].error = rl::message(set.name(first + static_cast<rl::Index>(index)), ": ", error.what());
        }
    }
}

std::vector<LineResult> LineReader::read_chunk(const rl::LabelledSet& set, rl::Index first, rl::Index count) {
    std::vector<LineResult> results(static_cast<std::size_t>(count));
    std::vector<rl::Image> images(results.size());
    host_.parallel_for(count, [&](rl::Index task, int /*worker*/) {
        const auto index = static_cast<std::size_t>(task);
        images[index] = open(set, first + task, results[index]);
    });
    std::vector<rl::ImageView> opened(images.begin(), images.end());
    std::erase_if(opened, [](const rl::ImageView& image) { return image.width == 0; });
    try {
        const std::vector<rl::Reading> readings = recognition_->read(opened);
        auto reading = readings.begin();
        for (LineResult& result : results) {
            result.reading = result.error.empty() ? *reading++ : rl::Reading{};
        }
    } catch (const rl::OutOfMemory&) {
        read_singly(set, first, images, results);
    }
    return results;
}

void LineReader::read(const rl::LabelledSet& set, const Report& report) {
    constexpr rl::Index chunk = 16;
    Progress progress("reading", set.size());
    for (rl::Index sample = 0; sample < set.size();) {
        const auto results = read_chunk(set, sample, std::min(chunk, set.size() - sample));
        for (const LineResult& result : results) {
            report(sample++, result);
        }
        progress.update(sample);
    }
}

Score LineReader::score(const rl::LabelledSet& set, bool ignores_case) {
    Score result{{}, set.problems(), 0, lists_several_ ? std::optional(rl::ErrorRates()) : std::nullopt};
    result.missing = rl::MissingSymbols(recognition_->line_format().alphabet);
    result.ignores_case = ignores_case;
    read(set, [&](rl::Index sample, const LineResult& line) {
        if (line.error.empty()) {
            result.add(sample, set.text(sample), line.reading);
        } else {
            result.problems.push_back(line.error);
        }
    });
    if (std::exchange(warns_, false) && !result.missing.counts().empty()) {
        print_warning(result.missing_text());
    }
    return result;
}

}  // namespace cli
