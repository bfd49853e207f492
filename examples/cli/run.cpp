// runeline run: a network's outputs for inputs in .npy files.
#include <list>

#include "backend.hpp"
#include "console.hpp"
#include "graph_input.hpp"
#include "output.hpp"
#include "runeline/io/network_file.hpp"
#include "runeline/text/field.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

/// Arrays are read as floats, which hold integers exactly only below this.
constexpr float exact_integers = 0x1p24F;

/// The arrays that a call is fed, in the order of the network's inputs.
class FedArrays {
public:
    const rl::NpyArray& add(const std::string& path, rl::DataType type) {
        const rl::NpyArray& array = arrays_.emplace_back(rl::read_npy(path));
        rl::require(!array.values.empty(), path, ": the array is empty");
        for (const float value : std::span(array.values).first(is_integer(type) ? array.values.size() : 0)) {
            rl::require(std::abs(value) < exact_integers, path, ": it holds ", value,
                        ", and this command reads integers below 2^24");
        }
        feeds_.emplace_back(array.view());
        return array;
    }

    [[nodiscard]] std::span<const rl::Feed> feeds() const { return feeds_; }

private:
    std::list<rl::NpyArray> arrays_;
    std::vector<rl::Feed> feeds_;
};

class RunCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", model_, "An ONNX file or a model file", Presence::required);
        arguments.texts("INPUT", inputs_, "A .npy file for each of the network's inputs, in their order",
                        Presence::required);
        arguments.text("--out", out_, "The folder for output_0.npy, output_1.npy and so on", Presence::required);
        arguments.flag("--half", half_, "Keep the weights in half precision");
    }

    int run(const Common& common) override {
        const std::unique_ptr<Backend> backend = open_backend(common);
        FedArrays fed;
        const RunnableNetwork network =
            std::visit([&](const auto& file) { return prepare(file, fed); }, rl::open_network_file(model_));
        const std::list<Output> files = claim_files(output_count_, common);
        auto file = files.begin();
        for (const NamedOutput& output :
             backend->run(network, half_ ? rl::WeightStorage::half : rl::WeightStorage::full, fed.feeds())) {
            write(*file++, output.name, output.array, common.json);
        }
        return exit_done;
    }

private:
    template <class Input>
    void check_count(const std::vector<Input>& wanted) const {
        std::string names;
        for (const Input& input : wanted) {
            names += message(names.empty() ? ": " : ", ", rl::in_quotes(input.name));
        }
        rl::require(wanted.size() == inputs_.size(), model_, ": got ", inputs_.size(), " input files, and it takes ",
                    wanted.size(), names);
    }

    RunnableNetwork prepare(const rl::ModelFile& file, FedArrays& fed) {
        const rl::Blueprint<> blueprint = file.blueprint();
        check_count(blueprint.inputs());
        for (const rl::ModelInput& input : blueprint.inputs()) {
            fed.add(inputs_[fed.feeds().size()], input.type);
        }
        output_count_ = blueprint.output_names().size();
        return file;
    }

    /// An input whose numbers set a shape becomes a constant of the graph.
    RunnableNetwork prepare(const rl::OnnxFile& file, FedArrays& fed) {
        check_count(file.inputs());
        rl::Weights constants;
        std::vector<FedInput> inputs;
        auto path = inputs_.begin();
        for (const rl::OnnxInput& input : file.inputs()) {
            if (input.sets_shapes) {
                rl::NpyArray array = rl::read_npy(*path++, rl::NpyOrder::row_major);
                constants[input.name] = {array.extents, std::move(array.values)};
            } else {
                const rl::Extents& extents = fed.add(*path++, input.type).extents;
                inputs.push_back({input.name, {extents.begin(), extents.end()}});
            }
        }
        rl::ImportedGraph graph = graph_for(file, inputs, constants);
        output_count_ = graph.output_names().size();
        return graph;
    }

    [[nodiscard]] std::list<Output> claim_files(std::size_t count, const Common& common) const {
        std::error_code error;
        std::filesystem::create_directories(out_, error);
        if (error) {
            rl::throw_file_error(out_, "cannot make this folder: ", error.message());
        }
        std::list<Output> files;
        while (files.size() < count) {
            const std::filesystem::path path = std::filesystem::path(out_) / message("output_", files.size(), ".npy");
            files.emplace_back(rl::path_text(path), OutputKind::array, common.given);
        }
        return files;
    }

    static void write(const Output& file, const std::string& name, const rl::NpyArray& output, bool json) {
        const std::string& path = file.path();
        file.check_replaceable();
        rl::write_npy(path, output.view());
        const std::string shape = json_list(output.extents, [](rl::Index extent) { return message(extent); });
        print_result(json ? JsonObject().text("path", path).text("name", name).raw("shape", shape).finish()
                          : message(rl::as_field(path), '\t', rl::as_field(name), '\t', shape));
    }

    std::string model_;
    std::vector<std::string> inputs_;
    std::string out_;
    bool half_ = false;
    std::size_t output_count_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_run() {
    return std::make_unique<RunCommand>();
}

}  // namespace cli
