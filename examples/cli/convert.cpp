// runeline convert: saves an ONNX recogniser, or any ONNX graph, as a model file.
#include "backend.hpp"
#include "console.hpp"
#include "import_flags.hpp"
#include "output.hpp"
#include "runeline/text/field.hpp"

namespace cli {
namespace {

class ConvertCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", model_, "An ONNX file", Presence::required);
        arguments.text("--out", out_, "The model file to write", Presence::required);
        arguments.flag("--graph", is_graph_, "Save the graph as it is, for `run`, and not as a recogniser");
        imported_.declare(arguments);
    }

    int run(const Common& common) override {
        const Output output(out_, OutputKind::model, common.given);
        const runeline::OnnxFile file(model_);
        std::optional<runeline::LineFormat> lines;
        const runeline::ImportedGraph graph = is_graph_ ? whole_graph(file) : recognizer(file, common, lines);
        output.check_replaceable();
        runeline::save_model(out_, graph, lines);
        const runeline::Index parameters = graph.blueprint().parameters();
        JsonObject object;
        object.text("path", out_).integer("parameters", parameters);
        print_result(common.json
                         ? object.finish()
                         : runeline::message("Saved ", runeline::as_field(out_), ": ", parameters, " parameters."));
        return exit_done;
    }

private:
    [[nodiscard]] runeline::ImportedGraph whole_graph(const runeline::OnnxFile& file) const {
        imported_.require_none();
        return file.graph();
    }

    /// The line format is a recogniser's own, since only running the network may tell where its blank is.
    runeline::ImportedGraph recognizer(const runeline::OnnxFile& file, const Common& common,
                                       std::optional<runeline::LineFormat>& lines) const {
        try {
            const runeline::ImportedRecognizer imported = imported_.import(file);
            lines = open_backend(common)->recognition(imported, {})->line_format();
            return imported.graph;
        } catch (const runeline::FileError& error) {
            throw runeline::FileError(
                runeline::message(error.what(), ". For a graph that does not read text, pass --graph"));
        }
    }

    std::string model_;
    std::string out_;
    bool is_graph_ = false;
    ImportFlags imported_;
};

}  // namespace

std::unique_ptr<Command> make_convert() {
    return std::make_unique<ConvertCommand>();
}

}  // namespace cli
