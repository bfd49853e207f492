// A backend for any of the library's devices.
#pragma once

#include <runeline/io/onnx_export.hpp>
#include <utility>

#include "backend.hpp"
#include "builtin_model.hpp"
#include "device_planning.hpp"
#include "output_kind.hpp"

namespace cli {

template <class Device>
class DeviceRecognition final : public Recognition {
public:
    using Recognizer = runeline::Recognizer<Device, runeline::Limited<>, runeline::TextScorer>;

    explicit DeviceRecognition(Recognizer recognizer) : recognizer_(std::move(recognizer)) {}

    [[nodiscard]] const runeline::LineFormat& line_format() const override { return recognizer_.line_format(); }

    runeline::TextScorer& scorer() override { return recognizer_.scorer(); }

    runeline::Reading align(const runeline::ImageView& image, const std::string& text) override {
        return recognizer_.align(image, text);
    }

    std::vector<runeline::Reading> read(std::span<const runeline::ImageView> images) override {
        return recognizer_(images);
    }

private:
    Recognizer recognizer_;
};

template <class Device>
class DeviceDecoding final : public Decoding {
public:
    DeviceDecoding(const runeline::DecoderOptions& options, const runeline::TextScorer& scorer, const Device& device)
        : device_(device), decoder_(options, device, scorer) {}

    runeline::Decoded decode(const runeline::NpyArray& scores, std::span<const std::int32_t> lengths) override {
        if constexpr (std::is_same_v<Device, runeline::Cpu>) {
            return decoder_(scores.view(), lengths);
        } else {
            const std::size_t bytes = std::span(scores.values).size_bytes();
            const runeline::Block copy = device_.memory().allocate(bytes);
            device_.upload(copy.get(), scores.values.data(), bytes);
            const auto* values = reinterpret_cast<const float*>(copy.get());
            return decoder_(runeline::View(values, scores.extents, scores.strides, device_.space()), lengths);
        }
    }

private:
    Device device_;
    runeline::Decoder<Device, runeline::TextScorer> decoder_;
};

template <class Device>
class DeviceTraining final : public Training {
public:
    DeviceTraining(TrainingJob job, const Device& device, std::size_t limit_bytes,
                   runeline::Communicator<Device> communicator)
        : lines_(network_of(job), std::move(job.set), job.options, runeline::Limited<>(limit_bytes), device,
                 std::move(communicator)) {}

    [[nodiscard]] TrainingOutline outline() const override {
        const auto& team = lines_.trainer().communicator();
        return {lines_.samples(),
                lines_.batch(),
                lines_.epochs(),
                lines_.steps_per_epoch(),
                lines_.line_format().alphabet,
                lines_.class_counts(),
                lines_.left_out(),
                lines_.fingerprint(),
                team.rank(),
                team.ranks()};
    }

    runeline::LineStep step() override { return lines_.step(); }
    [[nodiscard]] runeline::Index steps() const override { return lines_.trainer().steps(); }
    [[nodiscard]] runeline::MemoryUse memory() const override { return lines_.trainer().memory(); }
    [[nodiscard]] bool on_any_rank(bool condition) const override { return lines_.trainer().on_any_rank(condition); }

    std::unique_ptr<Recognition> recognition(const runeline::RecognizerOptions& options) override {
        auto& trainer = lines_.trainer();
        std::size_t limit = trainer.allocator().limit_bytes();
        if (limit != runeline::no_memory_limit) {
            trainer.release_activations();
            limit -= trainer.memory().library_bytes;
        }
        try {
            return std::make_unique<DeviceRecognition<Device>>(typename DeviceRecognition<Device>::Recognizer(
                trainer.model(limit), lines_.line_format(), options, runeline::Limited<>(limit), trainer.device()));
        } catch (const runeline::OutOfMemory& error) {
            throw runeline::Error(std::string("a validation has only the memory that the trainer leaves: ") +
                                  error.what());
        }
    }

    void save_model(const std::string& path) const override {
        if (names_onnx(path)) {
            runeline::export_onnx(path, lines_.trainer(), lines_.line_format());
        } else {
            runeline::save_model(path, lines_.trainer(), lines_.line_format());
        }
    }

    void save_checkpoint(const std::string& path, const runeline::CheckpointNotes& notes) const override {
        runeline::save_checkpoint(path, lines_.trainer(), notes);
    }

    void restore(const runeline::Checkpoint& checkpoint) override { checkpoint.restore(lines_.trainer()); }

private:
    static runeline::LineNetwork<Device> network_of(const TrainingJob& job) {
        if (const auto* imported = std::get_if<runeline::ImportedRecognizer>(&job.from)) {
            return runeline::from_model<Device>(imported->graph, imported->lines);
        }
        if (const auto* file = std::get_if<runeline::ModelFile>(&job.from)) {
            runeline::LineNetwork<Device> network = runeline::from_model<runeline::AnyNet, Device>(*file);
            if (job.takes_weights_alone) {
                network.alphabet = runeline::Alphabet();
                network.preprocessing.trims_margins = job.trims_margins;
            }
            return network;
        }
        const KnownNetwork<Device> known = *find_network<Device>(job.net);
        const auto blueprint = [known](const runeline::LineFormat& lines, std::uint64_t seed) {
            return known.blueprint({lines.input(), lines.alphabet.classes(), seed});
        };
        return {blueprint, {}, {.height = known.shape.h, .trims_margins = job.trims_margins}};
    }

    runeline::LineTrainer<Device, runeline::Limited<>> lines_;
};

template <class Device>
class DeviceBackend final : public Backend {
public:
    /// Gives the communicator of several ranks.
    using Connect = runeline::Communicator<Device> (*)(const Ranks&, const Device&);

    DeviceBackend(Device device, runeline::Cpu host, std::size_t limit_bytes, Connect connect)
        : device_(std::move(device)), host_(std::move(host)), limit_(limit_bytes), connect_(connect) {}

    [[nodiscard]] runeline::Cpu host() const override { return host_; }

    std::unique_ptr<Recognition> recognition(const runeline::ModelFile& file,
                                             const runeline::RecognizerOptions& options) override {
        return std::make_unique<DeviceRecognition<Device>>(
            typename DeviceRecognition<Device>::Recognizer(file, options, runeline::Limited<>(limit_), device_));
    }

    std::unique_ptr<Recognition> recognition(const runeline::ImportedRecognizer& imported,
                                             const runeline::RecognizerOptions& options) override {
        return std::make_unique<DeviceRecognition<Device>>(
            typename DeviceRecognition<Device>::Recognizer(imported, options, runeline::Limited<>(limit_), device_));
    }

    FindLines text_finder(const runeline::ImportedTextFinder& imported,
                          const runeline::TextFinderOptions& options) override {
        using Finder = runeline::TextFinder<Device, runeline::Limited<>>;
        const auto finder = std::make_shared<Finder>(imported, options, runeline::Limited<>(limit_), device_);
        return [finder](const runeline::ImageView& picture) { return (*finder)(picture); };
    }

    FindLines line_finder(const runeline::ModelFile& file) override {
        using Finder = runeline::LineFinder<Device, runeline::Limited<>>;
        const auto finder = std::make_shared<Finder>(file, runeline::Limited<>(limit_), device_);
        return [finder](const runeline::ImageView& picture) { return (*finder)(picture); };
    }

    JudgeDirection direction_classifier(const runeline::ImportedDirectionClassifier& imported) override {
        using Classifier = runeline::DirectionClassifier<Device, runeline::Limited<>>;
        const auto classifier = std::make_shared<Classifier>(imported, runeline::Limited<>(limit_), device_);
        return [classifier](const runeline::ImageView& line) { return (*classifier)(line); };
    }

    std::vector<NamedOutput> run(const RunnableNetwork& network, runeline::WeightStorage storage,
                                 std::span<const runeline::Feed> inputs) override {
        const auto model = std::visit([&](const auto& held) { return held.model(device_, storage, limit_); }, network);
        runeline::Runner runner(model, runeline::Limited<>(limit_), device_);
        runner(inputs);
        std::vector<NamedOutput> outputs;
        for (const std::string& name : model.output_names()) {
            const auto output = runner.output(outputs.size());
            std::vector<float> values(static_cast<std::size_t>(output.extents().elements()));
            device_.download(values.data(), output.data(), std::span(values).size_bytes());
            outputs.push_back({name, {std::move(values), output.extents(), output.strides()}});
        }
        return outputs;
    }

    TimedNetwork timed(const RunnableNetwork& network, runeline::WeightStorage storage) override {
        const auto model = std::visit([&](const auto& held) { return held.model(device_, storage, limit_); }, network);
        const auto runner = std::make_shared<runeline::Runner<Device, runeline::Limited<>>>(
            model, runeline::Limited<>(limit_), device_);
        return {model.weights_bytes(), [runner](const runeline::View<const float>& batch) {
                    (*runner)(batch);
                    runner->device().synchronize();
                }};
    }

    std::unique_ptr<Training> training(TrainingJob job, const Ranks& ranks) override {
        return std::make_unique<DeviceTraining<Device>>(
            std::move(job), device_, limit_,
            ranks.ranks() == 1 ? runeline::Communicator<Device>() : connect_(ranks, device_));
    }

    PlanReport plan(const PlanJob& job) override { return DevicePlanning<Device>(job, device_, limit_).report(); }

    std::unique_ptr<Decoding> decoding(const runeline::DecoderOptions& options,
                                       const runeline::TextScorer& scorer) override {
        return std::make_unique<DeviceDecoding<Device>>(options, scorer, device_);
    }

private:
    Device device_;
    runeline::Cpu host_;
    std::size_t limit_;
    Connect connect_;
};

}  // namespace cli
