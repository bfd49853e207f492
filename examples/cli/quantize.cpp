// runeline quantize: makes an 8-bit model file, and reports what that gains and costs.
#include "runeline/models/quantize.hpp"

#include "calibration_data.hpp"
#include "line_reader.hpp"
#include "output.hpp"
#include "quantize_report.hpp"
#include "runeline/models/blueprint_file.hpp"
#include "score_flags.hpp"
#include "stopwatch.hpp"
#include "whole_network.hpp"

namespace cli {
namespace {

namespace rl = runeline;

bool is_mobilenet_ssd(const rl::ImportedGraph& graph) {
    return graph.input() == rl::models::MobileNetSsd::options.input &&
           graph.weights().count("conv11_mbox_conf.weight") == 1;
}

class QuantizeCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", model_, "A model file, an ONNX file, MobileNet-SSD's weights or `builtin`",
                       Presence::required);
        arguments.text("--calibrate", data_,
                       "Inputs such as the model will see: a labelled set, a folder of images or a .npy batch",
                       Presence::required);
        arguments.text("--out", out_, "The model file to write", Presence::required);
        arguments.integer("--samples", most_samples_, "Use at most so many of them", {1, 100000});
        arguments.positive("--tolerance", tolerance_, "Leave layers in float until the outputs' error is below this");
        imported_.declare(arguments);
    }

    int run(const Common& common) override {
        if (common.device != "cpu") {
            throw UsageError("8-bit models run on the CPU; on a GPU, --fp16 and --bf16 are the fast settings");
        }
        const Output output(out_, OutputKind::model, common.given);
        const std::unique_ptr<Backend> backend = open_backend(common);
        is_array_ = is_array_file(data_);
        const WholeNetwork network =
            open_whole_network(model_, imported_, *backend,
                               is_array_ ? "" : ". For a graph that does not read text, calibrate on a .npy batch");
        const CalibrationData data = calibration_for(network);
        const rl::QuantizeOptions options{network.lines ? std::optional(network.lines->alphabet.blank()) : std::nullopt,
                                          tolerance_};
        const rl::Quantized result = rl::with_file_name(rl::message(model_, ", calibrated on ", data_), [&] {
            return quantize(network.graph, data.samples, options, backend->host());
        });
        rl::require(
            std::any_of(result.layers.begin(), result.layers.end(), [](const auto& layer) { return layer.is_integer; }),
            model_, ": no layer can be 8-bit within a tolerance of ", tolerance_, "; raise --tolerance");
        output.check_replaceable();
        rl::save_model(out_, result.graph, network.lines);
        const QuantizeReport report{out_, result, static_cast<rl::Index>(data.samples.samples().size()),
                                    measure(network.graph, network, data, *backend),
                                    measure(result.graph, network, data, *backend)};
        print_result(common.json ? report.json() : report.text());
        warn_of_slow_kernels(backend->host());
        return exit_done;
    }

private:
    [[nodiscard]] CalibrationData calibration_for(const WholeNetwork& network) const {
        if (is_array_) {
            return calibration_from_array(data_, most_samples_, network.graph.batch());
        }
        const bool is_detector = is_mobilenet_ssd(network.graph);
        rl::require(network.lines || is_detector, model_,
                    ": it does not say how pictures become its input; calibrate on a .npy batch");
        return calibration_from_pictures(
            data_, imported_.encoding(), most_samples_, [&](rl::CalibrationSet& samples, const rl::ImageView& image) {
                network.lines
                    ? samples.add_line(image, network.lines->preprocessing)
                    : samples.add_picture(image, rl::models::MobileNetSsd::preprocessing, network.graph.input());
            });
    }

    /// The time is that of one sample, as the mean of the first few.
    static NetworkFigures measure(const rl::ImportedGraph& graph, const WholeNetwork& network,
                                  const CalibrationData& data, Backend& backend) {
        const TimedNetwork timed = backend.timed(graph, rl::WeightStorage::full);
        const auto samples = data.samples.samples().first(std::min<std::size_t>(data.samples.samples().size(), 4));
        const auto run_all = [&] {
            for (const rl::CalibrationSet::Sample& sample : samples) {
                timed.call(sample.view());
            }
        };
        NetworkFigures figures{timed.weights_bytes,
                               time_calls(run_all, 0.2).least / static_cast<double>(samples.size())};
        if (network.lines && data.has_labels) {
            LineReader reader(backend.recognition(rl::ImportedRecognizer{graph, *network.lines}, {}), backend.host());
            figures.character_error = reader.score(data.pictures).rates.character_error();
        }
        return figures;
    }

    static void warn_of_slow_kernels(const rl::Cpu& cpu) {
        if (!has_dot_products(cpu.integer_set())) {
            print_note(
                "This processor has no dot products of bytes. On one that has, 8-bit models run about three times as "
                "fast.");
        }
    }

    std::string model_;
    std::string data_;
    std::string out_;
    std::int64_t most_samples_ = 128;
    double tolerance_ = rl::QuantizeOptions{}.tolerance;
    ImportFlags imported_;
    bool is_array_ = false;
};

}  // namespace

std::unique_ptr<Command> make_quantize() {
    return std::make_unique<QuantizeCommand>();
}

}  // namespace cli
