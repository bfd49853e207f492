// runeline export: saves a model as an ONNX file.
#include <runeline/io/onnx_export.hpp>

#include "command.hpp"
#include "console.hpp"
#include "output.hpp"
#include "whole_network.hpp"

namespace cli {
namespace {

class ExportCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", model_, "A model file, an ONNX file, MobileNet-SSD's weights or `builtin`",
                       Presence::required);
        arguments.text("--out", out_, "The ONNX file to write", Presence::required);
        imported_.declare(arguments);
    }

    int run(const Common& common) override {
        const Output output(out_, OutputKind::onnx, common.given);
        const WholeNetwork network = open_whole_network(model_, imported_, *open_backend(common));
        output.check_replaceable();
        runeline::with_file_name(model_, [&] { runeline::export_onnx(out_, network.graph, network.lines); });
        const runeline::Index parameters = network.graph.blueprint().parameters();
        print_result(common.json
                         ? JsonObject().text("path", out_).integer("parameters", parameters).finish()
                         : runeline::message("Saved ", runeline::as_field(out_), ": ", parameters, " parameters."));
        return exit_done;
    }

private:
    std::string model_;
    std::string out_;
    ImportFlags imported_;
};

}  // namespace

std::unique_ptr<Command> make_export() {
    return std::make_unique<ExportCommand>();
}

}  // namespace cli
