// What the subcommands ask of a device. Each device is compiled in one source file, and only that one holds kernels.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "command.hpp"
#include "gpu_survey.hpp"
#include "ranks.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/data/line_trainer.hpp"
#include "runeline/io/checkpoint.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/memory/limited.hpp"
#include "runeline/memory/trace.hpp"
#include "runeline/models/direction_classifier.hpp"
#include "runeline/models/line_finder.hpp"
#include "runeline/models/recognizer.hpp"
#include "runeline/models/text_finder.hpp"

namespace cli {

class Recognition {
public:
    virtual ~Recognition() = default;
    [[nodiscard]] virtual const runeline::LineFormat& line_format() const = 0;
    virtual runeline::TextScorer& scorer() = 0;
    virtual runeline::Reading align(const runeline::ImageView& image, const std::string& text) = 0;
    virtual std::vector<runeline::Reading> read(std::span<const runeline::ImageView> images) = 0;
};

using FindLines = std::function<std::vector<runeline::TextBox>(const runeline::ImageView&)>;
using JudgeDirection = std::function<double(const runeline::ImageView&)>;

class Decoding {
public:
    virtual ~Decoding() = default;
    /// The result lasts until the next call.
    virtual runeline::Decoded decode(const runeline::NpyArray& scores, std::span<const std::int32_t> lengths) = 0;
};

struct TrainingJob {
    /// "small", "crnn" or "scene-gru", unless there is a model to start from.
    std::string net;
    /// The model to start from: a file of Runeline's own, or an ONNX recogniser whose blank is settled.
    std::variant<std::monostate, runeline::ModelFile, runeline::ImportedRecognizer> from;
    /// Whether only the weights are taken from that file, and the symbols and the margins from the set.
    bool takes_weights_alone = false;
    runeline::LabelledSet set;
    runeline::LineTrainingOptions options;
    /// Whether a new network cuts off the blank rows above and below the text.
    bool trims_margins = true;
};

/// What is settled once the samples have been checked.
struct TrainingOutline {
    runeline::Index samples = 0;
    runeline::Index batch = 0;
    runeline::Index epochs = 0;
    runeline::Index steps_per_epoch = 0;
    runeline::Alphabet alphabet;
    std::vector<runeline::Index> class_counts;
    runeline::LeftOut left_out;
    std::uint64_t fingerprint = 0;
    int rank = 0;
    int ranks = 1;
};

class Training {
public:
    virtual ~Training() = default;
    [[nodiscard]] virtual TrainingOutline outline() const = 0;
    virtual runeline::LineStep step() = 0;
    [[nodiscard]] virtual runeline::Index steps() const = 0;
    [[nodiscard]] virtual runeline::MemoryUse memory() const = 0;
    [[nodiscard]] virtual bool on_any_rank(bool condition) const = 0;
    /// A recogniser with the weights as they are now, in the memory that the limit leaves beside the trainer's.
    virtual std::unique_ptr<Recognition> recognition(const runeline::RecognizerOptions& options) = 0;
    virtual void save_model(const std::string& path) const = 0;
    virtual void save_checkpoint(const std::string& path, const runeline::CheckpointNotes& notes) const = 0;
    virtual void restore(const runeline::Checkpoint& checkpoint) = 0;
};

struct PlanJob {
    /// A name or a path.
    std::string network;
    std::optional<runeline::Shape> shape;
    std::optional<std::int64_t> classes;
    bool trains = false;
    bool half = false;
    bool times = false;
    /// The graph to plan, if the network is an ONNX file.
    std::optional<runeline::ImportedGraph> graph;
};

struct PlanReport {
    runeline::Shape shape;
    runeline::Index parameters = 0;
    runeline::Plan plan;
    /// Measured, or else what the plan expects.
    runeline::Trace trace;
};

using RunnableNetwork = std::variant<runeline::ModelFile, runeline::ImportedGraph>;

struct NamedOutput {
    std::string name;
    runeline::NpyArray array;
};

/// A loaded network that is run for its time alone.
struct TimedNetwork {
    std::size_t weights_bytes = 0;
    /// Runs a batch, and waits for the device.
    std::function<void(const runeline::View<const float>&)> call;
};

class Backend {
public:
    virtual ~Backend() = default;
    /// The CPU device for work that stays on the host, such as opening images.
    [[nodiscard]] virtual runeline::Cpu host() const = 0;
    virtual std::unique_ptr<Recognition> recognition(const runeline::ModelFile& file,
                                                     const runeline::RecognizerOptions& options) = 0;
    virtual std::unique_ptr<Recognition> recognition(const runeline::ImportedRecognizer& imported,
                                                     const runeline::RecognizerOptions& options) = 0;
    virtual FindLines text_finder(const runeline::ImportedTextFinder& imported,
                                  const runeline::TextFinderOptions& options) = 0;
    virtual FindLines line_finder(const runeline::ModelFile& file) = 0;
    virtual JudgeDirection direction_classifier(const runeline::ImportedDirectionClassifier& imported) = 0;
    virtual std::vector<NamedOutput> run(const RunnableNetwork& network, runeline::WeightStorage storage,
                                         std::span<const runeline::Feed> inputs) = 0;
    virtual TimedNetwork timed(const RunnableNetwork& network, runeline::WeightStorage storage) = 0;
    virtual std::unique_ptr<Training> training(TrainingJob job, const Ranks& ranks) = 0;
    virtual PlanReport plan(const PlanJob& job) = 0;
    virtual std::unique_ptr<Decoding> decoding(const runeline::DecoderOptions& options,
                                               const runeline::TextScorer& scorer) = 0;
};

/// The device that the flags name, and never another.
/// @throws runeline::CudaError if that is a GPU which cannot be used.
std::unique_ptr<Backend> open_backend(const Common& common);

}  // namespace cli
