// Reads many image files with one model, for `eval`, `quantize` and `train`.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend.hpp"
#include "console.hpp"
#include "import_flags.hpp"
#include "score.hpp"
#include "search_flags.hpp"

namespace cli {

/// The flags that choose a model and a decoder.
struct ReaderFlags {
    /// The model's path; empty for the built-in model.
    std::string model;
    ImportFlags imported = {};
    SearchFlags search = {};
    bool positions = false;
    bool half = false;

    void declare(Arguments& arguments);

    [[nodiscard]] runeline::WeightStorage storage() const;

    /// Loads the model, and gives it the scorer that the flags ask for.
    [[nodiscard]] std::unique_ptr<Recognition> open(Backend& backend) const;
};

struct LineResult {
    runeline::Reading reading;
    /// Why the image could not be read; empty if it could.
    std::string error;
};

class LineReader {
public:
    LineReader(const ReaderFlags& flags, Backend& backend);
    LineReader(std::unique_ptr<Recognition> recognition, runeline::Cpu host);

    using Report = std::function<void(runeline::Index sample, const LineResult&)>;

    /// Reports each image's result or error, in order. The labels are not used.
    void read(const runeline::LabelledSet& set, const Report& report);

    [[nodiscard]] runeline::TextScorer& scorer() { return recognition_->scorer(); }

    /// Images that cannot be read join the set's problems. A reader that was made from flags warns once of symbols that
    /// the model lacks; a validation's would only repeat that.
    Score score(const runeline::LabelledSet& set, bool ignores_case = false);

private:
    /// An image that fails is left empty, with its error in `result`.
    [[nodiscard]] runeline::Image open(const runeline::LabelledSet& set, runeline::Index sample,
                                       LineResult& result) const;
    /// A line that does not fit in memory even alone gets an error, and the others their readings.
    void read_singly(const runeline::LabelledSet& set, runeline::Index first,
                     const std::vector<runeline::Image>& images, std::vector<LineResult>& results);
    std::vector<LineResult> read_chunk(const runeline::LabelledSet& set, runeline::Index first, runeline::Index count);

    runeline::Cpu host_;
    bool lists_several_ = false;
    bool warns_ = false;
    std::unique_ptr<Recognition> recognition_;
};

}  // namespace cli
