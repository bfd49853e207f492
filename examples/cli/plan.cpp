// runeline plan: the memory that a network will need, layer by layer, before any of it is allocated.
#include "backend.hpp"
#include "console.hpp"
#include "output.hpp"
#include "runeline/io/file_kind.hpp"
#include "runeline/io/trace_plot.hpp"
#include "runeline/io/trace_table.hpp"
#include "runeline/text/field.hpp"
#include "shape_flag.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::bytes_text;
using rl::message;

std::string json_of(const rl::TracedStep& step, bool timed) {
    JsonObject object;
    object.text("name", step.name).text("type", step.type).text("output", to_string(step.output));
    object.text("element", to_string(step.element));
    object.integer("parameters", step.parameters).number("multiply_adds", step.multiply_adds);
    object.bytes("live_bytes", step.live_bytes);
    if (timed) {
        object.number("seconds", step.seconds);
    }
    return object.finish();
}

class PlanCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("NET-OR-FILE", job_.network,
                       "small, crnn, scene-gru, captcha, mobilenet-ssd or mlp; a model file; an ONNX file; or "
                       "MobileNet-SSD's weights",
                       Presence::required);
        arguments.text("--shape", shape_, "The batch, as NxCxHxW; by default one sample of the usual size",
                       Presence::optional);
        arguments.optional_integer("--classes", job_.classes, "Of a named network, the blank or background included",
                                   {1, 1000000});
        arguments.flag("--train", job_.trains, "Plan a training step with AdamW");
        arguments.flag("--half", job_.half, "Keep the weights in half precision");
        arguments.flag("--time", job_.times, "Also run it on random weights, and measure each layer");
        arguments.text("--plot", plot_, "Draw memory over time into this SVG file", Presence::optional);
    }

    int run(const Common& common) override {
        if (job_.half && job_.trains) {
            throw UsageError("--half is for inference; training keeps its weights in float");
        }
        std::optional<Output> plot;
        if (!plot_.empty()) {
            plot.emplace(plot_, OutputKind::memory_plot, common.given);
        }
        const PlanReport report = plan(*open_backend(common));
        if (plot) {
            plot->write(to_svg(report.trace, title_of(report)));
        }
        print_result(common.json ? json_of_report(report) : to_table(report.trace) + "\n" + summary_of(report));
        return exit_done;
    }

private:
    PlanReport plan(Backend& backend) {
        std::error_code ignored;
        if (std::filesystem::is_regular_file(job_.network, ignored) &&
            rl::identify_file(job_.network).kind == rl::FileKind::onnx) {
            return plan_graph(backend, rl::OnnxFile(job_.network));
        }
        if (!shape_.empty()) {
            job_.shape = parse_shape(shape_);
        }
        return backend.plan(job_);
    }

    PlanReport plan_graph(Backend& backend, const rl::OnnxFile& file) {
        ShapedGraph shaped = graph_of_shape(file, shape_);
        job_.graph = std::move(shaped.graph);
        job_.shape = shaped.shape;
        return backend.plan(job_);
    }

    [[nodiscard]] std::string title_of(const PlanReport& report) const {
        return message(job_.trains ? "Training " : "Running ", rl::as_field(job_.network), " on ",
                       to_string(report.shape));
    }

    [[nodiscard]] std::string summary_of(const PlanReport& report) const {
        const rl::Plan& plan = report.plan;
        return message(title_of(report), plan.parts() == 1 ? "" : message(" in ", plan.parts(), " parts"), " takes ",
                       bytes_text(plan.peak_bytes()), ": ", bytes_text(plan.weights_bytes()),
                       job_.trains ? " for weights, gradients and the optimiser" : " for weights", " and an arena of ",
                       bytes_text(plan.arena_bytes()), ", whose lower bound is ", bytes_text(plan.lower_bound_bytes()),
                       plan.parts() == 1 ? "" : ". The table is of one part", ".", graphs_text(plan.graphs()));
    }

    static std::string graphs_text(const rl::GraphBudget& budget) {
        return budget.graphs == 0
                   ? ""
                   : message(" Warm calls run as at most ", budget.graphs, " CUDA graphs, for which the ",
                             "driver is allowed a further ", bytes_text(budget.bytes), ".");
    }

    static std::string json_of_report(const PlanReport& report) {
        const rl::Plan& plan = report.plan;
        JsonObject object;
        object.text("shape", to_string(report.shape)).integer("parameters", report.parameters);
        object.bytes("weights_bytes", plan.weights_bytes()).bytes("arena_bytes", plan.arena_bytes());
        object.bytes("lower_bound_bytes", plan.lower_bound_bytes()).bytes("peak_bytes", plan.peak_bytes());
        object.integer("parts", plan.parts())
            .integer("graphs", plan.graphs().graphs)
            .bytes("graph_bytes", plan.graphs().bytes);
        if (report.trace.timed) {
            object.bytes("measured_held_bytes", report.trace.weights_bytes + report.trace.peak_held_bytes());
            object.bytes("measured_live_bytes", report.trace.peak_live_bytes());
        }
        const auto step_json = [&](const rl::TracedStep& step) { return json_of(step, report.trace.timed); };
        return object.raw("layers", json_list(report.trace.steps, step_json)).finish();
    }

    PlanJob job_;
    std::string shape_;
    std::string plot_;
};

}  // namespace

std::unique_ptr<Command> make_plan() {
    return std::make_unique<PlanCommand>();
}

}  // namespace cli
