// runeline bench: the time of a network's warm calls with its own weights, or of decoding some scores.
#include "backend.hpp"
#include "console.hpp"
#include "model_argument.hpp"
#include "runeline/text/field.hpp"
#include "score_flags.hpp"
#include "search_costs.hpp"
#include "shape_flag.hpp"
#include "stopwatch.hpp"

namespace cli {
namespace {

namespace rl = runeline;

class BenchCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", model_, "A model file, an ONNX file or `builtin`; or CTC scores as .npy",
                       Presence::required);
        arguments.text("--shape", shape_, "The batch, as NxCxHxW; by default one sample of the usual size",
                       Presence::optional);
        arguments.positive("--seconds", seconds_, "How long to go on calling");
        arguments.flag("--half", half_, "Keep the weights in half precision");
        scores_.declare(arguments);
        search_.declare(arguments);
    }

    int run(const Common& common) override {
        const bool decodes = is_array_file(model_);
        check_usage(decodes);
        const std::unique_ptr<Backend> backend = open_backend(common);
        if (decodes) {
            const rl::ScoreFile scores = scores_.open(model_);
            rl::with_file_name(model_, [&] { print_search_costs(scores, search_, *backend, seconds_, common.json); });
            return exit_done;
        }
        std::visit([&](const auto& file) { time_file(file, *backend, common); }, open_model_argument(model_));
        return exit_done;
    }

private:
    void check_usage(bool decodes) const {
        if (decodes && (half_ || !shape_.empty())) {
            throw UsageError("--shape and --half are for a model, and these are scores");
        }
        if (!decodes && (search_.options().beam > 0 || !scores_.alphabet.empty())) {
            throw UsageError("--alphabet and the search flags are for scores, and " + model_ + " is no .npy file");
        }
        if (search_.has_scorer() && scores_.alphabet.empty()) {
            throw UsageError("a language model, hot words and constraints need --alphabet");
        }
    }

    void time_file(const rl::ModelFile& file, Backend& backend, const Common& common) const {
        time_network(file, file.blueprint(), shape_.empty() ? usual_shape(file.options().input) : parse_shape(shape_),
                     backend, common);
    }

    void time_file(const rl::OnnxFile& file, Backend& backend, const Common& common) const {
        const ShapedGraph shaped = graph_of_shape(file, shape_);
        time_network(shaped.graph, shaped.graph.blueprint(), shaped.shape, backend, common);
    }

    void time_network(const RunnableNetwork& network, const rl::Blueprint<>& blueprint, const rl::Shape& shape,
                      Backend& backend, const Common& common) const {
        // A shape that does not fit is refused before its noise is made.
        rl::with_file_name(model_, [&] { return blueprint.output_shape(shape); });
        const TimedNetwork timed = backend.timed(network, half_ ? rl::WeightStorage::half : rl::WeightStorage::full);
        const NoiseBatch noise(shape, blueprint.options().input.kind);
        const Timing timing = time_calls([&] { timed.call(noise.view()); }, seconds_);
        JsonObject object;
        object.text("shape", to_string(shape)).number("seconds", timing.least).number("median_seconds", timing.median);
        object.integer("calls", timing.calls).bytes("weights_bytes", timed.weights_bytes);
        print_result(common.json ? object.finish()
                                 : rl::message(rl::as_field(model_), " on ", to_string(shape), " takes ",
                                               milliseconds_text(timing.least), " at best, and ",
                                               milliseconds_text(timing.median), " as the median of ", timing.calls,
                                               " calls."));
    }

    std::string model_;
    std::string shape_;
    double seconds_ = 1;
    bool half_ = false;
    ScoreFlags scores_;
    SearchFlags search_;
};

}  // namespace

std::unique_ptr<Command> make_bench() {
    return std::make_unique<BenchCommand>();
}

}  // namespace cli
